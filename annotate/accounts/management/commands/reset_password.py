from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotate.accounts.models import User
from annotate.accounts.recovery import password_reset_path, turn_off_two_factor
from annotate.site.commands import SiteCommand
from morphometry.errors import InputError


class Command(SiteCommand):
    help = "Print a one-time link at which a user chooses a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--no-two-factor", action="store_true", help="also turn off their two-factor sign-in"
        )

    def run(self, username: str, no_two_factor: bool, **options: Any) -> None:
        user = User.objects.filter(username__iexact=username).first()
        if user is None:
            names = ", ".join(User.objects.order_by("username").values_list("username", flat=True))
            raise InputError(
                f"There is no user {username!r}. The users are: {names or 'none yet'}."
            )
        if no_two_factor:
            turn_off_two_factor(user)
        if not settings.PUBLIC_URL:
            self.stderr.write("If the site is at another address, put that at the link's start.")
        site = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        self.stdout.write(site + password_reset_path(user))
