"""The first account, which is made through a link that only the server's terminal shows."""

from django.utils.crypto import constant_time_compare, salted_hmac

from annotate.accounts.models import User

PREFIX = "accounts/first"


def first_account_path() -> str | None:
    """The path of the one-time link; None once it has been used."""
    token = _token()
    # Not by `reverse`, which would load every view into the supervisor.
    return token and f"/{PREFIX}/{token}/"


def is_first_account_token(token: str) -> bool:
    expected = _token()
    return expected is not None and constant_time_compare(token, expected)


def _token() -> str | None:
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]
