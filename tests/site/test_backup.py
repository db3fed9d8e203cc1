import json
import zipfile
from contextlib import contextmanager

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotate.site.backup import writing
from benchmarks.site import Site
from tests.site.load import Load, stored_readings

EVERYTHING = """
import hashlib, json
from django.conf import settings
from django.core.files.storage import default_storage
from annotate.site.storage import stored_files
print(settings.SECRET_KEY, settings.PSEUDONYM_KEY)
for name in sorted(stored_files()):
    print(name, hashlib.sha256(default_storage.open(name).read()).hexdigest())
for model in (User, Study, Member, Case, Round, Assignment, Reading, AuditEvent, Measurements):
    for row in model.objects.order_by("pk").values():
        print(json.dumps(row, default=str, sort_keys=True))
"""


def statistics(site, study):
    site.command("report", study, "--out", site.home.with_name("report"))
    found = json.loads((site.home.with_name("report") / "statistics.json").read_text())
    return found["measurements"], found["landmarks"]


@pytest.mark.slow
def test_a_backup_under_load_moves_to_postgresql_and_s3_and_back(tmp_path, postgresql, s3):
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    with Site(tmp_path / "laptop") as laptop, Load(laptop, cases=1000) as load:
        load.wait_for_more(48)
        before = dict(load.acknowledged)
        laptop.command("backup", first)
        load.wait_for_more()
    assert first.stat().st_mode & 0o077 == 0

    urls = {"DATABASE_URL": postgresql.new_database(), "STORAGE_URL": s3.url}
    server = Site(tmp_path / "server", env={**urls, "AWS_EC2_METADATA_DISABLED": "true"})
    server.command("restore", first)
    restored = dict(stored_readings(server))
    assert before.items() <= restored.items() < load.acknowledged.items()
    submitted = "SELECT count(*) FROM rounds_assignment WHERE state = 'submitted'"
    assert server.query(submitted) == [(len(restored),)]

    # The laptop read on after its backup: take it back to that instant to compare the two.
    laptop.python(
        f"Assignment.objects.exclude(token__in={list(restored)}).delete()\n"
        "from annotate.analysis.refresh import invalidate\n"
        "invalidate(Study.objects.get(), Case.objects.all())"
    )
    expected = statistics(laptop, load.study.slug)
    assert expected[0]["sna"]["inter"]
    assert statistics(server, load.study.slug) == expected

    with server, Load(server, cases=1000) as load:
        load.wait_for_more()
        reader = load.study.readers[0]
        tiles = load.study.next_turn(reader)["film"]["tiles"]
        assert reader.call("GET", f"{tiles}0/0/0").content
    server.command("backup", second)
    again = Site(tmp_path / "again")
    again.command("restore", second)
    assert again.python(EVERYTHING) == server.python(EVERYTHING)


@pytest.mark.slow
def test_restoring_refuses_to_overwrite_and_stores_nothing_of_a_damaged_backup(tmp_path):
    whole, damaged = tmp_path / "whole.zip", tmp_path / "damaged.zip"
    source, target = Site(tmp_path / "source"), Site(tmp_path / "target")
    source.command("create_study", "knees", "--protocol", "tplo")
    (source.home / "files").mkdir(exist_ok=True)
    (source.home / "files/film").write_bytes(b"pixels")
    source.command("backup", whole)
    with pytest.raises(RuntimeError, match="restoring never overwrites"):
        source.command("restore", whole)

    content = bytearray(whole.read_bytes())
    with zipfile.ZipFile(whole) as archive:
        entry = archive.getinfo("tables/studies_study")
    content[entry.header_offset + 30 + len(entry.filename) + 20 + entry.compress_size // 2] ^= 255
    damaged.write_bytes(content)
    target.command("migrate")
    with pytest.raises(RuntimeError, match=r"damaged\.zip: this is not a backup, or it is damaged"):
        target.command("restore", damaged)
    assert not list(target.home.glob("files/*"))
    assert target.query("SELECT count(*) FROM studies_study") == [(0,)]
    target.command("restore", whole)
    assert target.query("SELECT name FROM studies_study") == [("knees",)]


@pytest.mark.django_db(transaction=True)
def test_files_are_those_of_the_snapshot_not_of_the_long_copy_before_it(tmp_path, monkeypatch):
    for name in ("kept", "erased", "replaced"):
        default_storage.save(name, ContentFile(b"old"))
    snapshot = writing.snapshot

    @contextmanager
    def after_changes():
        for name in ("erased", "replaced", "added"):
            default_storage.delete(name)
        for name in ("replaced", "added"):
            default_storage.save(name, ContentFile(b"new"))
        with snapshot():
            yield

    monkeypatch.setattr(writing, "snapshot", after_changes)
    files = writing.write_backup(tmp_path / "backup.zip").files
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        contents = {name: archive.read(entry) for name, entry in files.items()}
    assert contents == {"kept": b"old", "replaced": b"new", "added": b"new"}


@pytest.mark.django_db(transaction=True)
def test_a_snapshot_that_may_name_a_deleted_file_is_taken_again(tmp_path, monkeypatch):
    default_storage.save("film", ContentFile(b"with a name"))
    snapshot, present = writing.snapshot, []

    @contextmanager
    def before_a_black_out():
        with snapshot():
            present.append(set(default_storage.listdir("")[1]))
            if default_storage.exists("film"):
                default_storage.save("blacked out", ContentFile(b"without"))
                default_storage.delete("film")
            yield

    monkeypatch.setattr(writing, "snapshot", before_a_black_out)
    files = writing.write_backup(tmp_path / "backup.zip").files
    assert files.keys() == present[-1] == {"blacked out"}
