from datetime import datetime
from typing import Literal

from pydantic import BaseModel

NAME = "manifest.json"
# The settings that hold keys, by the name of the file in the data folder that each comes from.
KEYS = {"secret_key": "SECRET_KEY", "pseudonym_key": "PSEUDONYM_KEY"}


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: Literal["fiducial-backup-1"]
    made_at: datetime
    keys: dict[str, str]
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: dict[str, str]

    @property
    def summary(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return f"{rows:,} rows and {len(self.files):,} files"
