"""Names of columns, landmarks, readers and cases, as other people and tools spell them."""

import re
import unicodedata
from pathlib import PurePosixPath
from urllib.parse import quote

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".dcm", ".dicom", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)


def fold(name: str) -> str:
    """What is left of a name without its letter case and punctuation: `Soft-Pogonion ` and
    `soft_pogonion` fold alike."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def quoted(text: str) -> str:
    """A user's text for a message: short, and with nothing that a terminal would act on."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:80])
    return f"“{shown}{'…' if len(text) > 80 else ''}”"


def without_image_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in IMAGE_SUFFIXES else name


def file_stem(name: str) -> str:
    """A name made safe as one part of a path, on any system. `urllib.parse.unquote` undoes it."""
    safe = re.sub(r'[\x00-\x1f%/\\:*?"<>|]', lambda found: quote(found[0], safe=""), name)
    return re.sub(r"^\.|[. ]$", lambda found: f"%{ord(found[0]):02X}", safe)
