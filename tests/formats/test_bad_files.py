import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphometry.errors import InputError
from morphometry.formats.rows import landmark_csv
from morphometry.formats.spreadsheets import write_xlsx
from tests.formats.samples import films, read, written


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def labelme(*shapes):
    return json.dumps({"imagePath": "001.png", "shapes": shapes})


TIP = {"label": "tip", "shape_type": "point", "points": [[1, 2]]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"shapes": [{"label": "tip", "points": [[NaN, 1]]}]}', "line 1: is not valid"),
        ("a.json", labelme(TIP | {"points": [[1]]}), r"at “shapes\[0\].points\[0\]”"),
        ("a.json", labelme(TIP, TIP), "“tip” is there twice"),
        ("002.json", labelme(TIP), "named after one case"),
        ("a.json", '{"hello": 1}', "is not a table, nor labels"),
        ("a.xml", "<annotations>" + "<a>" * 100_000, "nested more than 32"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations/>', "DOCTYPE"),
        ("a.xml", "<annotations><track/></annotations>", "video tracks"),
        ("a.xml", "<annotations><image", "not valid XML"),
        ("a.tps", "LM=999999999\n1 2\n", "the file ends after 1"),
        ("a.tps", "LM3=1\n1 2 3\n", "3D"),
        ("a.zip", zipped({"../a.json": "{}"}), "leads out of the archive"),
        ("a.zip", zipped({"b.zip": ""}), "inside an archive"),
        ("a.zip", b"PK\x03\x04 and no more", "damaged"),
        ("a.xlsx", zipped({"a.txt": ""}), "not an Excel workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_that_expands_hugely_is_refused_unread(name, monkeypatch):
    monkeypatch.setattr("morphometry.imaging.limits.FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(name, zipped({"a.csv": bytes(10**6)}))


def test_an_archive_is_read_past_what_holds_no_labels():
    files = {"a/001.json": labelme(TIP), "__MACOSX/._001.json": "\0", "a/package.json": "{}"}
    assert [record.marks for record in read("a.zip", zipped(files))] == [
        {"tip": {"points": [[1, 2]]}}
    ]


def good_files():
    formats = ["coco", "cvat", "label-studio", "labelme", "slicer", "tps"]
    write_xlsx(book := io.BytesIO(), {"a": (["case", "landmark", "x", "y"], [["1", "tip", 1, 2]])})
    return [
        *(next(iter(written(name).items())) for name in formats),
        ("a.csv", b"".join(landmark_csv(films()[0].records))),
        ("a.xlsx", book.getvalue()),
    ]


@pytest.mark.parametrize(("name", "content"), good_files(), ids=lambda value: str(value)[-16:])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, content, data):
    start = data.draw(st.integers(0, len(content)))
    stop = start + data.draw(st.integers(0, 12))
    junk = st.sampled_from([b"null", b"[]", b'"', b"-", b"1e999", b";", b",", b"\n", b"0", b"{}"])
    with suppress(InputError):
        records = read(name, content[:start] + data.draw(junk | st.binary()) + content[stop:])
        assert all(isinstance(mark["points"], list) for r in records for mark in r.marks.values())
