import os

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.utils import ConnectionHandler

from annotate.site import services
from annotate.site.storage import stored_files


def test_a_write_that_breaks_off_leaves_no_file(settings):
    class Breaking(ContentFile):
        def chunks(self, chunk_size=None):
            yield b"half"
            assert list(stored_files()) == []
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        default_storage.save("studies/1/tiles", Breaking(b""))
    assert list((settings.MEDIA_ROOT / "studies/1").iterdir()) == []


def test_saving_never_replaces_a_file():
    names = [default_storage.save("a/b/c.txt", ContentFile(text)) for text in ("one", b"two")]
    assert sorted(stored_files()) == sorted(names)
    assert [default_storage.open(name).read() for name in names] == [b"one", b"two"]


def test_the_name_of_a_file_and_of_its_new_folders_reach_the_disk(settings, monkeypatch):
    (settings.MEDIA_ROOT / "a").mkdir(parents=True)
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))

    default_storage.save("a/b/c.txt", ContentFile("one"))

    assert synced == [(settings.MEDIA_ROOT / n).stat().st_ino for n in ("a/b/c.txt", "a/b", "a")]


def test_the_database_is_private_and_overwrites_what_is_deleted(tmp_path, django_db_blocker):
    database = ConnectionHandler({"default": services.database("", tmp_path)})["default"]
    with django_db_blocker.unblock(), database.cursor() as cursor:
        cursor.execute("CREATE TABLE patients (name)")
        assert cursor.execute("PRAGMA secure_delete").fetchone() == (1,)
        modes = [file.stat().st_mode & 0o777 for file in tmp_path.glob("fiducial.sqlite3*")]
    database.close()
    assert modes == [0o600] * 3
