import csv
import sys
import zipfile

import pytest

from annotate.api.tokens import create_token
from examples import run_study
from tests.factories import make_user, run_jobs


@pytest.mark.slow
def test_the_example_runs_a_whole_study(live_server, tmp_path, monkeypatch, capsys):
    secrets = [create_token(user=make_user(), name="Example")[1] for _ in range(3)]
    monkeypatch.setenv("FIDUCIAL_TOKENS", " ".join(secrets))
    monkeypatch.setattr(sys, "argv", ["run_study.py", live_server.url, str(tmp_path)])
    # The test is the worker, while the script waits for one.
    monkeypatch.setattr(run_study, "sleep", lambda seconds: run_jobs())

    run_study.main()

    # Gaps have a variance of 54 mm², and each reading's error one of 0.5 mm².
    assert "ICC of the gap: 0.9" in capsys.readouterr().out
    with (tmp_path / "measurements.csv").open() as file:
        rows = list(csv.DictReader(file))
    assisted = {row["case"]: float(row["value"]) for row in rows if row["round"] == "2"}
    assert len(rows) == 3 * run_study.CASES
    assert assisted == {f"bead_{n}": (40 + 6 * n) / 2 for n in range(run_study.CASES)}
    assert "Brightest" in (tmp_path / "report.html").read_text()
    assert zipfile.ZipFile(tmp_path / "release.zip").testzip() is None
