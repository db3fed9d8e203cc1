import io
import zipfile

import numpy as np
import openpyxl
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from annotate.analysis.models import Consensus, Measurements
from annotate.cases.adding import add_image
from annotate.exchange.exporting import Exporter
from morphometry.formats.registry import FORMATS
from morphometry.imaging import Radiograph
from tests.exchange.bringing import bring, exported, rows_of, table
from tests.factories import TPLO_MARKS, make_case, make_reading, make_study

CASES = ["001", "=cmd|' /C calc'!A0", "../up/IM1"]


def with_cases(study):
    for name in CASES:
        make_case(study, name=name)
    return study


@pytest.fixture
def read(study):
    """Sub-pixel points, a landmark that is not visible, and an assisted repeat."""
    bring(with_cases(study), table(CASES, ["a", "@b"], shift=0.125))
    marks = TPLO_MARKS | {
        "eminence": {"points": [[1.5, 2.25]], "origin": "accepted"},
        "tuberosity": {"points": []},
    }
    make_reading(
        study.members.get(name="a"), study.cases.get(name="001"), marks, round=2, mode="assisted"
    )
    return study


@pytest.mark.parametrize(
    "format", ["landmarks", "xlsx", *(name for name in FORMATS if name != "yolo")]
)
def test_an_export_imports_as_the_same_readings_and_adds_nothing_to_its_own_study(read, format):
    name, content = Exporter(read, format, None).file_name, exported(read, format)
    other = with_cases(make_study())
    assert bring(other, content, name).readings == 7
    assert exported(other, "landmarks") == exported(read, "landmarks")
    assert bring(read, content, name).unchanged == 7


def test_measurements_are_up_to_date_and_say_why_a_value_is_undefined(read):
    rows = rows_of(exported(read, "measurements"))
    by_key = {(r["case"], r["reader"], r["round"], r["measurement"]): r for r in rows}
    assert float(by_key["001", "a", "1", "tpa"]["value"]) == pytest.approx(26.565, abs=0.001)
    undefined = by_key["001", "a", "2", "saw_size"]
    assert undefined["value"] == ""
    assert "not visible" in undefined["note"]


def test_the_consensus_says_how_each_point_was_agreed(read):
    row = next(r for r in rows_of(exported(read, "consensus")) if r["landmark"] == "eminence")
    assert (row["reader"], row["x"], row["y"], row["basis"]) == (
        "consensus",
        "500.625",
        "300.0",
        "blind",
    )
    assert (row["readers"], row["spread_unit"]) == ("'@b | a", "mm")


def test_no_cell_of_the_workbook_is_a_formula(read):
    book = openpyxl.load_workbook(io.BytesIO(exported(read, "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert CASES[1] in {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}


def test_excluded_cases_are_left_out_and_the_export_says_so(read):
    read.cases.exclude(name="001").update(exclusion_reason="Poor exposure")
    assert {row["case"] for row in rows_of(exported(read, "landmarks"))} == {"001"}
    assert "left out (2)" in Exporter(read, "landmarks", None).notes()[0]


def test_queries_grow_with_pages_of_cases_not_with_readings(read, django_assert_num_queries):
    with django_assert_num_queries(4):
        exported(read, "landmarks")


def test_images_go_where_the_format_expects_them_unless_they_may_show_text(study):
    for number, name in enumerate(["clean", "marked"]):
        image = Radiograph(
            np.full((1600, 1000), 1000 + number, np.uint16), (0, 2000), burned_in=bool(number)
        )
        add_image(study=study, name=name, image=image)
    study.cases.update(split="validation")
    bring(study, table(["clean", "marked"]))
    archive = zipfile.ZipFile(io.BytesIO(exported(study, "yolo", images=True)))
    assert {"images/val/clean.png", "labels/val/clean.txt"} < set(archive.namelist())
    assert "images/val/marked.png" not in archive.namelist()
    assert b"identifying text are left out (1)" in archive.read("NOTES.md")
    assert Image.open(archive.open("images/val/clean.png")).getpixel((0, 0)) in (127, 128)


@pytest.mark.django_db(transaction=True)
def test_the_commands_return_with_derived_values_and_keep_inside_the_folder(tmp_path, capsys):
    study = with_cases(make_study())
    (tmp_path / "t.csv").write_text(table(CASES).replace("eminence", "E"))
    with pytest.raises(CommandError, match="row 3: the study has no landmark “E”"):
        call_command("import_readings", study.slug, tmp_path / "t.csv")
    call_command("import_readings", study.slug, tmp_path / "t.csv", "--match=landmark:E=eminence")
    assert (Measurements.objects.count(), Consensus.objects.count()) == (3, 3)

    call_command("export", study.slug, "--format=labelme", "--out", tmp_path / "out")
    assert len(list((tmp_path / "out" / "a").glob("*.json"))) == 3
    out, err = capsys.readouterr()
    assert out == f"Readings added: 3.\n{tmp_path / 'out'}\n"
    assert "Measurements and answers to questions are left out" in err
