"""Letting in someone who has a valid link."""

from allauth.account.utils import perform_login
from django.http import HttpRequest

from annotate.accounts.models import User
from annotate.studies.models import Invitation

_INVITATION = "invitation"


def mark_invited(request: HttpRequest, invitation: Invitation) -> None:
    """Call on showing a valid invitation: single sign-on may then make the visitor an account."""
    request.session[_INVITATION] = invitation.pk


def is_invited(request: HttpRequest) -> bool:
    """Whether the invitation that this browser opened last still works."""
    pk = request.session.get(_INVITATION)
    return pk is not None and Invitation.objects.usable().filter(pk=pk).exists()


def sign_in(request: HttpRequest, user: User) -> None:
    """Sign in the user whom `SignUpForm` has just made."""
    request.session.pop(_INVITATION, None)
    perform_login(request, user, signup=True)
