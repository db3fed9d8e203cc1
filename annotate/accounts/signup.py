"""Letting in someone who has a valid link."""

from allauth.account.utils import perform_login
from django.http import HttpRequest

from annotate.accounts.models import User

INVITED = "invited"


def mark_invited(request: HttpRequest) -> None:
    """Call on showing a valid invitation: single sign-on may then make the visitor an account."""
    request.session[INVITED] = True


def sign_in(request: HttpRequest, user: User) -> None:
    """Sign in the user whom `SignUpForm` has just made."""
    request.session.pop(INVITED, None)
    perform_login(request, user, signup=True)
