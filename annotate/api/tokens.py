"""Making tokens, and finding the one that a request brings."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotate.accounts.models import User
from annotate.api.models import Token
from morphometry.errors import InputError

PREFIX = "fid_"
"""Lets people and secret scanners tell what a leaked token is."""
MOST_PER_USER = 50
MAX_NAME_LENGTH = 100
DEFAULT_DAYS = 90
MAX_DAYS = 3650
USE_PRECISION = timedelta(minutes=5)
"""Spares most requests a write to the database."""


def create_token(*, user: User, name: str, days: int | None = DEFAULT_DAYS) -> tuple[Token, str]:
    """A token and its secret, which cannot be had again. Without `days` it never expires."""
    if not 0 < len(name := name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"A token needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise InputError(f"A token lasts 1 to {MAX_DAYS} days.")
    if user.api_tokens.count() >= MOST_PER_USER:
        raise InputError(f"An account has at most {MOST_PER_USER} tokens. Revoke one first.")
    secret = PREFIX + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = user.api_tokens.create(name=name, secret_hash=_hashed(secret), expires_at=expires_at)
    return token, secret


def use_token(secret: str) -> Token | None:
    """The token with this secret, unless it has expired or its user is suspended."""
    now = timezone.now()
    valid = Token.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), user__is_active=True)
    token = valid.select_related("user").filter(secret_hash=_hashed(secret)).first()
    if token and (token.used_at is None or now - token.used_at > USE_PRECISION):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token


def _hashed(secret: str) -> str:
    """The secret is random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
