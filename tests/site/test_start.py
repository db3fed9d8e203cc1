"""`fiducial start` and its workers, as real processes."""

import json
import socket
import ssl
from types import SimpleNamespace

import psutil
import pytest

from annotate.site import network
from benchmarks.site import Site, wait_for

pytestmark = pytest.mark.slow
HEAVY = {
    "torch",
    "transformers",
    "pandas",
    "scipy",
    "matplotlib",
    "skimage",
    "pydicom",
    "highdicom",
}
COLUMNS = ("queue", "pid", "attempts", "result")
ENQUEUE = """
from annotate.jobs.queue import enqueue
def wait(path, queue="general", copy=0):
    enqueue("tests.jobs.handlers.wait_for_file", title="Waiting", queue=queue, path=path, copy=copy)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


def jobs(site, state, count):
    """Wait for that many jobs to be in that state, and return them."""

    def reached():
        where = f"state = '{state}' AND title = 'Waiting'"
        rows = site.query(f"SELECT {', '.join(COLUMNS)} FROM jobs_job WHERE {where} ORDER BY id")
        return len(rows) == count and [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    return wait_for(reached, f"{count} {state} jobs")


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_the_printed_link_makes_the_owner_and_no_worker_idles(site):
    assert site.client().call("GET", "/healthz").text == "ok\n"
    assert "owner" in site.first_account().call("GET", "/account/").text
    assert all(process.nice() == site.process.nice() for process in site.processes())
    assert site.home.stat().st_mode & 0o077 == 0


def test_the_web_process_and_the_commands_import_nothing_heavy(site):
    loaded = site.python(
        "import sys, annotate.site.wsgi\n"
        "from django.core.management import get_commands, load_command_class\n"
        "for name, app in get_commands().items():\n"
        "    if app.startswith('annotate'): load_command_class(app, name)\n"
        "print(*sys.modules)"
    )
    assert not HEAVY & set(loaded.split())


def test_a_port_in_use_is_refused(site):
    with pytest.raises(RuntimeError, match=f"port {site.port}: Address already in use"):
        site.command("start", "--port", site.port)


def test_a_worker_leaves_when_it_is_idle(site):
    site.python(
        f"{ENQUEUE}\nenqueue('tests.jobs.handlers.add', title='Sum', queue='training', a=1, b=2)"
    )
    wait_for(site.workers, "a worker to take the job")
    wait_for(lambda: not site.workers(), "the worker to leave")
    assert site.query("SELECT state FROM jobs_job WHERE title = 'Sum'") == [("done",)]
    assert "ended with status" not in site.log.read_text()


def test_workers_do_not_wait_for_each_other_and_outlive_nothing(site, tmp_path):
    go, never = str(tmp_path / "go"), str(tmp_path / "never")
    (site.home / "broker/messages").mkdir(parents=True, exist_ok=True)
    (site.home / "broker/messages/1_cut-short.general.msg").touch()
    site.python(
        f"{ENQUEUE}\nwait({never!r}, 'training')\n"
        f"for copy in range(9): wait({go!r}, copy=copy)\n"
        f"for copy in range(2): wait({str(tmp_path)!r}, 'suggesting', copy)\n"
        "enqueue('tests.jobs.handlers.add', title='Waiting', a=1, b=2)"
    )
    *suggestions, short = jobs(site, "done", 3)
    first, second = (json.loads(job["result"]) for job in suggestions)
    assert short["queue"] == "general"
    assert first["pid"] == second["pid"]
    assert first["niceness"] >= 10

    assert "Traceback" not in site.log.read_text()
    assert "CRITICAL" not in site.log.read_text()

    training, general, _ = jobs(site, "running", 3)
    psutil.Process(general["pid"]).kill()
    (tmp_path / "go").touch()
    assert [job["attempts"] for job in jobs(site, "done", 12)][:3] == [2, 2, 1]

    family = site.processes()
    assert training["pid"] in [process.pid for process in family]
    site.process.kill()
    wait_for(lambda: all(map(is_gone, family)), "the workers to end with the site")

    site.start()
    wait_for(lambda: jobs(site, "running", 1)[0]["attempts"] == 2, "the training to resume")
    site.stop()
    assert jobs(site, "queued", 1)[0]["attempts"] == 1


def test_commands_that_start_at_once_share_one_new_site(tmp_path):
    site = Site(tmp_path)
    launched = [site.launch("create_study", name, "--protocol", "tplo") for name in "abc"]
    assert [process.wait() for process in launched] == [0, 0, 0], site.log.read_text()


def test_sharing_serves_https_with_a_certificate_that_is_kept(tmp_path):
    with Site(tmp_path, "--share") as site:
        owner = site.first_account()
        assert all(cookie.secure for cookie in owner.cookies)
        assert owner.call("GET", "/account/").url.startswith("https://")
        certificate = site.home / "certificate.pem"
        assert network.fingerprint(certificate) in site.log.read_text()
    made = certificate.read_bytes()
    assert network.own_certificate(site.home, ["127.0.0.1"]).read_bytes() == made
    assert network.own_certificate(site.home, ["moved.example"]).read_bytes() != made
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate)


def test_the_shared_address_is_that_of_a_real_adapter(monkeypatch):
    adapters = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.9", "wlan0": "10.1.1.7"}
    entries = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in adapters.items()
    }
    states = {name: SimpleNamespace(isup=name != "eth0") for name in adapters}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    assert network.network_addresses() == ["10.1.1.7", "172.17.0.1"]


def test_behind_a_proxy_the_deployment_checks_pass_and_https_is_required(tmp_path):
    public = {"FIDUCIAL_PUBLIC_URL": "https://fiducial.example"}
    with pytest.raises(RuntimeError, match="Set FIDUCIAL_PROXIES=1"):
        Site(tmp_path, env=public).command("start", "--no-browser")
    site = Site(tmp_path, env={**public, "FIDUCIAL_PROXIES": "1"})
    assert "no issues" in site.command("check", "--deploy", "--fail-level", "WARNING")
    with site:
        client, host = site.client(), {"Host": "fiducial.example"}
        plain = client.call("GET", "/accounts/login/", headers=host, allow_redirects=False)
        assert plain.headers["Location"] == "https://fiducial.example/accounts/login/"
        forwarded = {**host, "X-Forwarded-Proto": "https"}
        secure = client.call("GET", "/accounts/login/", headers=forwarded, allow_redirects=False)
        assert "max-age" in secure.headers["Strict-Transport-Security"]
