"""Third parties' radiographs and label files, which are not part of the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("FIDUCIAL_TEST_DATA", Path(__file__).parents[2] / "shared"))


def public(relative):
    """The path of a public test file. Without the folder the test skips, except in CI."""
    if not ROOT.is_dir():
        reason = "the public test data are absent: set FIDUCIAL_TEST_DATA"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason, allow_module_level=True)
    return ROOT / relative
