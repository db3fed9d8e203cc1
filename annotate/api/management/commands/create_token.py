from argparse import ArgumentParser
from typing import Any

from annotate.accounts.models import User
from annotate.api.tokens import DEFAULT_DAYS, create_token
from annotate.site.commands import SiteCommand
from morphometry.errors import InputError


class Command(SiteCommand):
    help = "Print a new API token that acts as a user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="as the user's page lists it")
        parser.add_argument("--days", type=int, default=DEFAULT_DAYS, help="0 for no expiry")

    def run(self, **options: Any) -> None:
        if not (user := User.objects.filter(username__iexact=options["username"]).first()):
            raise InputError(f"There is no user {options['username']!r}.")
        _, secret = create_token(user=user, name=options["name"], days=options["days"] or None)
        self.stdout.write(secret)
