import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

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
