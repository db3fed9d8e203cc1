import os
from contextlib import contextmanager

import pytest

from benchmarks.servers import S3, PostgreSQL, Redis


@contextmanager
def running(server, *arguments):
    if not server.executable() and not os.environ.get("CI"):
        pytest.skip(f"{server.program} is not installed")
    with server(*arguments) as started:
        yield started


@pytest.fixture(scope="module")
def postgresql():
    with running(PostgreSQL) as server:
        yield server


@pytest.fixture(scope="module")
def redis():
    with running(Redis) as server:
        yield server


@pytest.fixture(scope="module")
def s3():
    with running(S3) as server:
        yield server
