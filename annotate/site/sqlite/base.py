"""Django's SQLite backend, in which a process's threads take turns to write.

A connection that finds SQLite's one write lock taken sleeps and tries again, ever more seldom, so
under load the longest waiter is the least likely to win. Waiting on a lock instead is fair, and
leaves no gap between one transaction and the next.
"""

import threading
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        connection: Connection = super().get_new_connection(conn_params)
        # The files hold sessions and names, and a folder that the user made may be open to all.
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.settings_dict['NAME']}{suffix}").chmod(0o600)
        return connection

    def _start_transaction_under_autocommit(self) -> None:
        if not _turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self.has_turn = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def commit(self) -> None:
        # A commit that fails is followed by a rollback, which ends the turn.
        super().commit()
        self._end_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            _turn.release()
