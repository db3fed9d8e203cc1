import json
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from django.urls import reverse

from annotate.cases.sealing import seal
from benchmarks.site import free_port
from tests.factories import run_jobs

PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
ACCOUNT = ("fiducial", "test-password")


@pytest.fixture(scope="module")
def orthanc(tmp_path_factory):
    """A real PACS, which refuses HTTP from anywhere but this machine."""
    program = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
    if not program or not PLUGIN.exists():
        pytest.skip("Orthanc and its DICOMweb plugin are not installed")
    home, port = tmp_path_factory.mktemp("orthanc"), free_port()
    settings = {
        "StorageDirectory": str(home),
        "IndexDirectory": str(home),
        "Plugins": [str(PLUGIN)],
        "HttpPort": port,
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "AuthenticationEnabled": True,
        "RegisteredUsers": dict([ACCOUNT]),
        "DicomWeb": {"Enable": True},
    }
    (home / "orthanc.json").write_text(json.dumps(settings))
    url = f"http://127.0.0.1:{port}"

    def call(method, path, **options):
        return requests.request(method, url + path, auth=ACCOUNT, timeout=20, **options)

    with subprocess.Popen([program, home / "orthanc.json"], stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                with suppress(requests.ConnectionError):
                    if call("GET", "/system").ok:
                        break
                time.sleep(0.1)
            yield SimpleNamespace(url=f"{url}/dicom-web", call=call)
        finally:
            process.terminate()


@pytest.fixture
def connect(study):
    """`connect(url)` is an endpoint that the study may use."""

    def connect(url, username=ACCOUNT[0], secret=ACCOUNT[1], name="Archive"):
        return study.pacs_endpoints.create(
            name=name, url=url, username=username, sealed_secret=seal("secret", secret)
        )

    return connect


@pytest.fixture
def scripted():
    """`scripted(reply)` is the URL of a server that answers by calling `reply(handler)`."""
    servers = []

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with suppress(ConnectionError):
                    reply(self)

            do_POST = do_GET  # noqa: N815

            def answer(self, body=b"", status=200, kind="application/dicom+json", **headers):
                self.send_response(status)
                for name, value in {"Content-Type": kind, **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def pages(study, manager, client_of):
    """What a manager does on the PACS page."""
    client = client_of(manager)

    def search(**query):
        return client.post(reverse("pacs:search", args=[study.slug]), query)

    def transfer(direction, endpoint, **data):
        client.post(reverse(f"pacs:{direction}", args=[study.slug, endpoint.pk]), data)
        run_jobs(may_fail=True)
        return study.jobs.filter(handler__endswith=direction).latest("pk")

    def pull(endpoint, frame="", **query):
        tokens = [token for token, _ in search(**query).context["results"]]
        return transfer("pull", endpoint, series=tokens, frame=frame)

    return SimpleNamespace(
        search=search, pull=pull, send=lambda endpoint: transfer("send", endpoint)
    )
