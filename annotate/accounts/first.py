"""The first account, which is made through a link that only the server's terminal shows."""

from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from annotate.accounts.models import User


def first_account_path() -> str | None:
    """The path of the one-time link; None once it has been used."""
    token = _token()
    # The accounts' URLs alone, as `start` has no other use for the views of the whole site.
    return token and reverse("first", urlconf="annotate.accounts.urls", args=[token])


def is_first_account_token(token: str) -> bool:
    expected = _token()
    return expected is not None and constant_time_compare(token, expected)


def _token() -> str | None:
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]
