"""Throw-away PostgreSQL, Redis and S3 servers on loopback.

    python -m benchmarks.servers COMMAND...

runs a command, such as `pytest`, with DATABASE_URL and REDIS_URL set to servers of its own.
"""

import getpass
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Self

import boto3
import psutil
import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from benchmarks.site import free_port, wait_for


class Server:
    """A program with a folder and a port of its own, which can be killed and started again."""

    program: ClassVar[str]
    user: str | None = None

    def __init__(self, parent: Path | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"fiducial-{self.program}-", dir=parent))
        self.port = free_port()
        self.process: psutil.Popen | None = None

    @classmethod
    def executable(cls) -> str | None:
        return shutil.which(cls.program)

    def __enter__(self) -> Self:
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self) -> None:
        """Whatever comes once, before the first start."""

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def start(self) -> None:
        executable = self.executable()
        if not executable:
            raise FileNotFoundError(f"{self.program} is not installed")
        with (self.folder / "log").open("ab") as log:
            command = [executable, *self.arguments()]
            self.process = psutil.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, user=self.user
            )

        def ready() -> bool:
            if not self.is_running():
                raise RuntimeError((self.folder / "log").read_text()[-2000:])
            return self.is_ready()

        wait_for(ready, self.program)

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def kill(self) -> None:
        if self.process and self.is_running():
            self.process.suspend()
            family = [self.process, *self.process.children(recursive=True)]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(family, timeout=30)


class Redis(Server):
    program = "redis-server"

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    def arguments(self) -> list[str]:
        return ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class PostgreSQL(Server):
    program = "postgres"
    # PostgreSQL refuses to run as root.
    user = "postgres" if getpass.getuser() == "root" else None
    password = secrets.token_hex(16)

    @classmethod
    def executable(cls) -> str | None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        return super().executable() or (str(debian[-1]) if debian else None)

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://fiducial:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self) -> str:
        name = f"site_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def prepare(self) -> None:
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = Path(self.executable() or "").with_name("initdb")
        options = "--username=fiducial --pwfile=password --auth=scram-sha-256 --encoding=UTF8"
        subprocess.run(
            [initdb, *options.split(), "--no-locale", "--no-sync", "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def arguments(self) -> list[str]:
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "200"]

    def is_ready(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False


class S3(Server):
    """SeaweedFS, with one bucket."""

    program = "weed"
    key, secret = secrets.token_hex(8), secrets.token_hex(16)

    @property
    def url(self) -> str:
        endpoint = f"http://127.0.0.1:{self.port}"
        return f"s3://{self.key}:{self.secret}@films/site?endpoint={endpoint}&region=us-east-1"

    def prepare(self) -> None:
        credentials = [{"accessKey": self.key, "secretKey": self.secret}]
        identity = {"name": "site", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def arguments(self) -> list[str]:
        ports = [f"{part}.port" for part in ("master", "volume", "filer")]
        ports += [f"{part}.port.grpc" for part in ("master", "volume", "filer", "s3")]
        return [
            *("server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", "-s3.config=s3.json", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=50MiB"),
            *(f"-{name}={free_port()}" for name in ports),
        ]

    def is_ready(self) -> bool:
        if not super().is_ready():
            return False
        client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{self.port}",
            region_name="us-east-1",
            aws_access_key_id=self.key,
            aws_secret_access_key=self.secret,
        )
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket="films")
            return True
        return False


def main() -> int:
    with PostgreSQL() as postgresql, Redis() as redis:
        urls = {"DATABASE_URL": postgresql.new_database(), "REDIS_URL": redis.url}
        return subprocess.call(sys.argv[1:], env={**os.environ, **urls})


if __name__ == "__main__":
    sys.exit(main())
