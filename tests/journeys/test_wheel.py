"""A wheel carries the whole site: it runs with the checkout nowhere in sight."""

import os
import re
import subprocess
import sys

import pytest

from benchmarks.site import ROOT, Client, free_port, wait_for

pytestmark = pytest.mark.slow


def test_fiducial_start_serves_pages_and_their_files_from_a_wheel(tmp_path):
    installed, log, port = tmp_path / "installed", tmp_path / "log", free_port()
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", installed, ROOT], check=True)
    env = {"PYTHONPATH": str(installed), "FIDUCIAL_HOME": str(tmp_path / "home")}
    env["PATH"] = os.environ["PATH"]
    where = [sys.executable, "-c", "import annotate; print(annotate.__file__)"]
    assert str(installed) in subprocess.check_output(where, env=env, cwd=tmp_path, text=True)

    start = [installed / "bin" / "fiducial", "start", "--no-browser", "--port", str(port)]
    with log.open("w") as out:
        site = subprocess.Popen(start, env=env, cwd=tmp_path, stdout=out, stderr=out)
    try:
        link = wait_for(lambda: re.search(r"/accounts/first/\w+/", log.read_text()), "the link")
        owner = Client(f"http://127.0.0.1:{port}").sign_up(link[0], "owner")
        page = owner.call("GET", "/studies/new/").text
        assert "Lateral cephalometry" in page
        assert "--accent" in owner.call("GET", re.search(r'"([^"]*/site\.css)"', page)[1]).text
    finally:
        site.terminate()
        site.wait(30)
