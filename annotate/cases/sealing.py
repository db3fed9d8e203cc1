"""Encryption for the few identifiers that must be read again, which a hash does not allow."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


def seal(purpose: str, text: str) -> str:
    """A token that is safe in a URL, a log or a database dump."""
    return _fernet(purpose).encrypt(text.encode()).decode()


def unseal(purpose: str, token: str) -> str:
    """The text in a token; nothing, unless this site sealed it for the same purpose."""
    try:
        return _fernet(purpose).decrypt(token.encode()).decode()
    except InvalidToken:
        return ""


def _fernet(purpose: str) -> Fernet:
    key = salted_hmac(__name__, purpose, settings.PSEUDONYM_KEY, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))
