"""Where this site departs from django-allauth's defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from annotate.accounts.models import User
from annotate.accounts.signup import is_invited

UNSAID = {"account/messages/logged_in.txt", "account/messages/logged_out.txt"}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_reauthentication_required(self, **_: object) -> bool:
        """Before any change of how an account is reached, which a borrowed browser must not make.

        One who signs in only through their institution has nothing that we could ask for.
        """
        return bool(self.get_reauthentication_methods(self.request.user))

    @transaction.atomic
    def set_password(self, user: User, password: str) -> None:
        """Whoever knew the old password may have made a token, which would outlast it."""
        super().set_password(user, password)
        revoked, _ = user.api_tokens.all().delete()
        if revoked:
            messages.warning(self.request, "Your API tokens were revoked with the old password.")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("accounts:account")

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **rest: Any
    ) -> None:
        if message_template not in UNSAID:
            super().add_message(request, level, message_template or None, *args, **rest)


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: object) -> bool:
        """The institution says who someone is. Whether they get an account is for a manager."""
        return is_invited(request)
