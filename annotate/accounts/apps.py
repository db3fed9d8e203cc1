from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


class AccountsConfig(AppConfig):
    name = "annotate.accounts"

    def ready(self) -> None:
        post_migrate.connect(create_rate_limit_table, sender=self)


def create_rate_limit_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)
