"""A real site, started as a user starts it, for tests and benchmarks.

with Site(folder) as site:
    site.command("create_study", "knees", "--protocol", "tplo")
    owner = site.first_account()
    owner.call("GET", "/studies/knees/")
"""

import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
import psycopg
import requests

ROOT = Path(__file__).resolve().parents[1]
PASSWORD = "a throw-away password"
SITE_VARIABLES = ("FIDUCIAL_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "STORAGE_URL", "EMAIL_URL")

T = TypeVar("T")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.05)
    return result


class Client(requests.Session):
    """One browser's cookies. It takes paths, sends the CSRF token, and raises on an error."""

    def __init__(self, url: str, certificate: Path | None = None) -> None:
        super().__init__()
        self.url, self.trust_env = url, False
        self.verify = str(certificate) if certificate else True

    def call(self, method: str, path: str, timeout: float = 300, **rest: Any) -> requests.Response:
        headers = {"X-CSRFToken": self.cookies.get("csrftoken") or "", "Origin": self.url}
        headers |= rest.pop("headers", {})
        reply = self.request(method, self.url + path, timeout=timeout, headers=headers, **rest)
        reply.raise_for_status()
        return reply

    def submit(self, path: str, **fields: object) -> requests.Response:
        """Open a page and post a form to it. The redirect that follows is not fetched."""
        self.call("GET", path)
        return self.call("POST", path, data=fields, allow_redirects=False)

    def sign_up(self, path: str, username: str) -> Self:
        """Make an account at the first account's link or at an invitation's."""
        reply = self.submit(path, username=username, password1=PASSWORD, password2=PASSWORD)
        assert reply.is_redirect, reply.text
        return self

    def sign_in(self, username: str) -> Self:
        reply = self.submit("/accounts/login/", login=username, password=PASSWORD)
        assert reply.is_redirect, reply.text
        return self


class Site:
    """`fiducial start` on a free loopback port, with its data and its log under `folder`."""

    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.home, self.log = folder / "home", folder / "site.log"
        self.options, self.port = options, free_port()
        self.url = f"{'https' if '--share' in options else 'http'}://127.0.0.1:{self.port}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(SITE_VARIABLES)}
        self.env = {**inherited, "FIDUCIAL_HOME": str(self.home), **(env or {})}
        self.process: psutil.Popen | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def launch(self, *arguments: object) -> psutil.Popen:
        """Begin a command whose output goes to the log."""
        with self.log.open("ab") as log:
            return psutil.Popen(_fiducial(*arguments), env=self.env, stdout=log, stderr=log)

    def start(self) -> float:
        """Launch, and return the seconds until the sign-in page answers."""
        began = time.perf_counter()
        where = ("--host", "127.0.0.1", "--port", self.port)
        process = self.process = self.launch("start", "--no-browser", *where, *self.options)

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"The site did not start:\n{self.log.read_text()[-3000:]}")
            with suppress(OSError):
                return self.client().call("GET", "/accounts/login/", allow_redirects=False).ok
            return False

        try:
            wait_for(answers, "the site to start")
        except BaseException:
            self.stop()
            raise
        return time.perf_counter() - began

    def stop(self) -> None:
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def processes(self) -> list[psutil.Process]:
        assert self.process
        return [self.process, *self.process.children(recursive=True)]

    def workers(self) -> list[psutil.Process]:
        """The worker processes that have taken a job and are still there."""
        pids = {pid for (pid,) in self.query("SELECT DISTINCT pid FROM jobs_job")}
        return [process for process in self.processes() if process.pid in pids]

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self.processes()) / 1e6

    def command(self, *arguments: object) -> str:
        """Run a command on the site's data, and return its standard output."""
        done = subprocess.run(_fiducial(*arguments), env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{arguments[0]} ended with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def python(self, code: str) -> str:
        """Run Python on the site's data, with every model imported, and return what it prints."""
        return self.command("shell", "--verbosity", "0", "--command", code).strip()

    def query(self, sql: str) -> list[Any]:
        """Rows straight from the database, which is far quicker than starting a command."""
        if url := self.env.get("DATABASE_URL"):
            with psycopg.connect(url) as postgresql:
                return postgresql.execute(sql).fetchall()
        with closing(sqlite3.connect(self.home / "fiducial.sqlite3", timeout=30)) as sqlite:
            return sqlite.execute(sql).fetchall()

    def wait_for_jobs(self, seconds: float = 600) -> None:
        active = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"
        wait_for(lambda: not self.query(active), "the jobs to end", seconds)

    def client(self) -> Client:
        certificate = self.home / "certificate.pem"
        return Client(self.url, certificate if self.url.startswith("https") else None)

    def first_account_path(self) -> str:
        pattern = re.compile(r"/accounts/first/\w+/")
        return wait_for(lambda: pattern.search(self.log.read_text()), "the one-time link")[0]

    def first_account(self, username: str = "owner") -> Client:
        return self.client().sign_up(self.first_account_path(), username)


def _fiducial(*arguments: object) -> list[str]:
    return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
