"""Asking for the password again before what a borrowed browser must not do."""

from allauth.account.adapter import get_adapter
from django.http import HttpRequest


def can_reauthenticate(request: HttpRequest) -> bool:
    """One who signs in only through their institution has nothing that we could ask for."""
    return bool(get_adapter().get_reauthentication_methods(request.user))
