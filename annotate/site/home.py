"""The data folder and the secrets that are made once in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    named = os.environ.get("FIDUCIAL_HOME")
    home = Path(named).expanduser() if named else user_data_path("fiducial", appauthor=False)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot keep data in {home}: {error.strerror}. Set FIDUCIAL_HOME to a folder."
        raise SystemExit(message) from error
    return home.resolve()


def stored_secret(path: Path) -> str:
    """Read a secret, making it first if there is none. Processes that race agree on one."""
    if not path.exists():
        with FileLock(path.with_name("secrets.lock")):
            if not path.exists():
                store_secret(path, secrets.token_urlsafe(50))
    return path.read_text().strip()


def store_secret(path: Path, secret: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(secret)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
