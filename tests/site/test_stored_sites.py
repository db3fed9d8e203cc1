import json
import shutil

import pytest

from benchmarks.site import Site
from tests.site.stored_site import STORED, what_it_holds

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("version", ["0.1"])]


def assert_opens(site, version):
    with site:
        assert what_it_holds(site) == json.loads((STORED / version / "expected.json").read_text())


def test_an_earlier_versions_data_folder_opens(version, tmp_path):
    site = Site(tmp_path)
    shutil.unpack_archive(STORED / version / "home.zip", site.home)
    assert_opens(site, version)


def test_an_earlier_versions_backup_restores_on_postgresql(version, tmp_path, postgresql):
    site = Site(tmp_path, env={"DATABASE_URL": postgresql.new_database()})
    site.command("restore", STORED / version / "backup.zip")
    assert_opens(site, version)
