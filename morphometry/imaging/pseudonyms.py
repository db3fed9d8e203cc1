"""Keyed hashes that keep one patient's films together without saying who the patient is."""

import hmac
import json
import re

_PLACEHOLDER = re.compile(
    r"0*|x+|n ?a|none|null|unknown|no ?id|removed|redacted|default|test|patient|(patient ?)?id"
    r"|anon(ym\w*?[a-z])?|de ?identified"
)


def is_placeholder(identifier: str) -> bool:
    """Whether this is what an anonymiser or a hurried operator writes for everyone."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]+", " ", identifier.casefold()).strip()))


def pseudonym(key: bytes, kind: str, identifier: str, issuer: str = "") -> str:
    """The hash of an identifier, ignoring case and outer spaces."""
    message = json.dumps([kind, identifier.strip().casefold(), issuer.strip().casefold()])
    return hmac.digest(key, message.encode(), "sha256")[:16].hex()
