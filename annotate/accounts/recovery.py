"""Getting someone back into their account without e-mail."""

import logging

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from django.urls import reverse

from annotate.accounts.models import User

logger = logging.getLogger(__name__)


def password_reset_path(user: User) -> str:
    """The path of a link that sets this user's password, once, within three days."""
    logger.warning("A link to reset the password of user %s was made.", user.pk)
    keys = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=keys)


def turn_off_two_factor(user: User) -> None:
    logger.warning("Two-factor sign-in was turned off for user %s.", user.pk)
    Authenticator.objects.filter(user=user).delete()
