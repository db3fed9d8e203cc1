"""From the URLs in the environment to Django's settings."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from environ import Env


def public_host(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.path:
        raise SystemExit("FIDUCIAL_PUBLIC_URL must be like https://fiducial.example.org, no path.")
    return f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname


def database(url: str, home: Path) -> dict[str, Any]:
    if not url:
        return {
            "ENGINE": "annotate.site.sqlite",
            "NAME": home / "fiducial.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Mapping the file spares a system call for each page of a large study that is read.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                "PRAGMA journal_size_limit=67108864; PRAGMA mmap_size=2147418112;"
                # Or an erased patient's rows would stay in the file's free pages.
                "PRAGMA secure_delete=ON",
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
            },
        }
    if not url.startswith(("postgres:", "postgresql:")):
        raise SystemExit("DATABASE_URL must be like postgresql://user:password@host/name.")
    config: dict[str, Any] = Env.db_url_config(url)
    config["OPTIONS"] = {"connect_timeout": 5, **config.get("OPTIONS", {})}
    return {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True, **config}


def storage(url: str) -> dict[str, Any]:
    if not url:
        return {"BACKEND": "annotate.site.storage.FolderStorage"}
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if parts.scheme != "s3" or not parts.hostname or set(query) - {"endpoint", "region"}:
        raise SystemExit(
            "STORAGE_URL must be like s3://[key:secret@]bucket[/prefix][?endpoint=URL&region=NAME]."
        )
    options = {
        "bucket_name": parts.hostname,
        "location": parts.path.strip("/"),
        "access_key": parts.username and unquote(parts.username),
        "secret_key": parts.password and unquote(parts.password),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
        # As in the data folder, saving never replaces a file.
        "file_overwrite": False,
        "max_memory_size": 32 * 2**20,
    }
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {name: value for name, value in options.items() if value is not None},
    }
