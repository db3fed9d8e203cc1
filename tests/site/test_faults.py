"""Kills and a full disk under load. FIDUCIAL_TEST_KILLS=100 makes the long run."""

import os
import random
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import pytest

from benchmarks.servers import PostgreSQL, Redis
from benchmarks.site import Site, wait_for
from tests.site.conftest import running
from tests.site.load import Load, stored_readings

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("FIDUCIAL_TEST_KILLS", "0"))
SET_UPS = ["one machine", "many machines"]


class OneMachine:
    def __init__(self, folder, stack, disk=None):
        self.site = Site(folder, env={"FIDUCIAL_HOME": str(disk)} if disk else None)
        self.site.home = disk or self.site.home
        stack.enter_context(self.site)
        self.faults = [self.kill_web, self.kill_worker, self.kill_everything]

    def supervisor(self):
        return self.site.process

    def kill_web(self, load):
        def listening():
            with suppress(psutil.NoSuchProcess):
                return [
                    process
                    for process in self.site.processes()[1:]
                    if any(c.status == psutil.CONN_LISTEN for c in process.net_connections())
                ]

        wait_for(listening, "a web process")[0].kill()

    def kill_worker(self, load):
        """In the middle of a job."""

        def busy():
            pids = {
                pid
                for (pid,) in self.site.query("SELECT pid FROM jobs_job WHERE state = 'running'")
            }
            return [child for child in self.supervisor().children() if child.pid in pids]

        wait_for(busy, "a worker to be busy")[0].kill()

    def kill_everything(self, load):
        for process in self.site.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.site.process.wait()
        self.site.start()

    def recover(self):
        """What an administrator does once there is room on the disk again."""


class ManyMachines(OneMachine):
    """The processes of docker-compose.yml."""

    def __init__(self, folder, stack, disk=None):
        self.postgresql = stack.enter_context(running(PostgreSQL, disk))
        self.redis = stack.enter_context(running(Redis))
        urls = {"DATABASE_URL": self.postgresql.new_database(), "REDIS_URL": self.redis.url}
        self.site = Site(folder, "--no-workers", "--processes", "2", env=urls)
        self.worker = self.site.launch("worker", "--queue", "general", "--queue", "suggesting")
        stack.callback(lambda: (self.worker.terminate(), self.worker.wait()))
        stack.enter_context(self.site)
        self.faults = [self.kill_web, self.kill_worker, self.kill_redis, self.kill_postgresql]

    def supervisor(self):
        return self.worker

    def kill_redis(self, load):
        self.redis.kill()
        load.wait_for_more()
        self.redis.start()

    def kill_postgresql(self, load):
        self.postgresql.kill()
        time.sleep(0.5)
        self.postgresql.start()

    def recover(self):
        # PostgreSQL shuts down if it cannot write its log.
        self.kill_postgresql(None)


def set_up(name, folder, stack, disk=None):
    return {"one machine": OneMachine, "many machines": ManyMachines}[name](folder, stack, disk)


def assert_nothing_is_lost(site, load):
    stored = stored_readings(site)
    assert len(stored) == len(load.acknowledged)
    assert dict(stored) == load.acknowledged
    site.wait_for_jobs(180)
    for (message,) in site.query("SELECT message FROM jobs_job WHERE state <> 'done'"):
        assert "It was tried 5 times" in message
    assert site.query("SELECT count(*) FROM analysis_measurements") == [(len(stored),)]
    if "DATABASE_URL" not in site.env:
        assert site.query("PRAGMA integrity_check") == [("ok",)]


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=160m,mode=755", "tmpfs", folder]
        if os.name != "posix" or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("only root can mount a small disk")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))


@pytest.mark.parametrize("name", SET_UPS)
def test_no_acknowledged_reading_is_lost_or_doubled(name, tmp_path):
    moments = random.Random(0)
    with ExitStack() as stack:
        machines = set_up(name, tmp_path, stack)
        kills = KILLS or len(machines.faults)
        with Load(machines.site, cases=1000 + 200 * kills) as load:
            load.wait_for_more()
            for fault in islice(cycle(machines.faults), kills):
                time.sleep(moments.random() / 2)
                fault(load)
                load.wait_for_more()
        assert_nothing_is_lost(machines.site, load)
        print(
            f"{name}: {kills} kills, {len(load.acknowledged)} readings, jobs by state and attempts:"
        )
        print(machines.site.query("SELECT state, attempts, count(*) FROM jobs_job GROUP BY 1, 2"))


@pytest.mark.parametrize("name", SET_UPS)
def test_a_full_disk_refuses_readings_and_loses_none(name, tmp_path):
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk())
        machines = set_up(name, tmp_path, stack, disk)
        with Load(machines.site, cases=2000) as load:
            load.wait_for_more()
            fill(disk / "filler")
            wait_for(
                lambda: any("disk is full" in text for text in set(load.refusals)), "a refusal"
            )
            time.sleep(3)
            (disk / "filler").unlink()
            machines.recover()
            load.wait_for_more()
        assert_nothing_is_lost(machines.site, load)
