import struct
import zipfile
from contextlib import ExitStack

import pytest

from morphometry.errors import InputError
from morphometry.imaging import limits
from morphometry.imaging.sources import find_sources
from tests.imaging.files import archive


def found(*paths):
    """Each file's content, or why there is none."""
    results = {}
    with ExitStack() as archives:
        for source in find_sources(paths, archives):
            try:
                results[source.path] = "companion" if source.companion else source.read()
            except InputError as error:
                results[source.path] = str(error)
    return results


@pytest.fixture
def unzip(tmp_path):
    def unzip(content):
        (tmp_path / "films.zip").write_bytes(content)
        return found(tmp_path / "films.zip")

    return unzip


def test_folders_and_archives_are_searched(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/IM1").write_bytes(b"1")
    (tmp_path / "a/IM1.json").write_bytes(b"{}")
    (tmp_path / "a/more.ZIP").write_bytes(archive({"b\\IM1": "2", "__MACOSX/b/._IM1": ""}))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "DICOMDIR").write_bytes(b"")

    assert found(tmp_path) == {
        "DICOMDIR": "companion",
        "a/IM1": b"1",
        "a/IM1.json": "companion",
        "a/b/IM1": b"2",
        "a/__MACOSX/b/._IM1": "companion",
    }


def test_a_file_that_is_named_is_always_tried(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"1")
    assert found(tmp_path / "notes.txt") == {"notes.txt": b"1"}


@pytest.mark.parametrize("name", ["../out.png", "/etc/out.png", "a/../../out", "C:\\out.png"])
def test_a_path_out_of_the_archive_is_refused_and_the_rest_is_not(unzip, name):
    results = unzip(archive({name: "1", "good.png": "2"}))
    assert results.pop("good.png") == b"2"
    assert list(results.values()) == ["its path leads out of the archive"]


def test_huge_expansion_is_refused_before_unpacking(unzip, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1_500_000)
    results = unzip(archive({"a": bytes(1_000_000), "b": bytes(1_000_000)}))
    assert "unpacks to more than 200 times" in results["films.zip"]


def test_an_entry_that_understates_its_size_is_refused(unzip):
    data = archive({"a": bytes(1_000_000)})
    assert "damaged" in unzip(data.replace(struct.pack("<I", 1_000_000), b"\x09\0\0\0"))["a"]


def test_too_many_entries_are_refused(unzip, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_ENTRIES", 2)
    assert "more than 2 files" in unzip(archive(dict.fromkeys("abc", "1")))["films.zip"]


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 512 MB" in found(tmp_path / "big")["big"]


def test_odd_archives_say_what_to_do(unzip):
    assert "unpack" in unzip(archive({"inner.zip": archive({"a": "1"})}))["inner.zip"]
    assert "unpack" in unzip(archive({"a": "1"}, zipfile.ZIP_BZIP2))["a"]
    assert "truncated" in unzip(archive({"a": "1"})[:-9])["films.zip"]
