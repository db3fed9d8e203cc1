"""The data folder and the secrets that are made once in it."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    home = Path(os.environ.get("FIDUCIAL_HOME") or user_data_path("fiducial", appauthor=False))
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.resolve()


def stored_secret(path: Path) -> str:
    """Read a secret, making it first if there is none. Processes that race agree on one."""
    if not path.exists():
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text()
