"""The front end's version, which is part of its URLs so that browsers may keep it for good."""

import hashlib
from pathlib import Path


def folder_version(folder: Path) -> str:
    """A digest of every file. One prefix for all lets modules import each other by plain names."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:10]
