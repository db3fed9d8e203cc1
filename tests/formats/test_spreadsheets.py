import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphometry.formats import spreadsheets
from morphometry.formats.files import File
from morphometry.formats.rows import LANDMARK_COLUMNS, landmark_csv, landmark_rows
from morphometry.formats.spreadsheets import csv_chunks, guard, unguard, write_xlsx
from morphometry.formats.tables import read_table
from tests.formats.samples import films

FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "'=1", "a;=1", '"=1"', "＝1"]


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_csv_cell_starts_a_formula_wherever_a_spreadsheet_splits(separator):
    rows = [[text, text] for text in [*FORMULAS, "\t=1", "a\n=1"]]
    text = b"".join(csv_chunks(["=a", "b"], rows)).decode()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_negative_numbers_stay_numbers_in_csv():
    assert b"".join(csv_chunks(["a", "b", "c"], [[-1.5, -2, float("nan")]])) == b"a,b,c\n-1.5,-2,\n"


@given(st.text("=+-@';\t\n\" a"))
def test_unguard_undoes_guard(text):
    assert unguard(guard(text)) == text


def test_guarded_text_is_read_back_as_it_was():
    content = b"".join(csv_chunks(["case", "n"], [[text, 1] for text in FORMULAS]))
    assert read_table(File("t.csv", content)).text("case").tolist() == FORMULAS


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers():
    write_xlsx(buffer := io.BytesIO(), {"t": (["case", "n"], [[text, -1.5] for text in FORMULAS])})
    _, *rows = openpyxl.load_workbook(buffer).active.iter_rows()
    assert {(text.data_type, number.value) for text, number in rows} == {("s", -1.5)}
    assert read_table(File("t.xlsx", buffer.getvalue())).text("case").tolist() == FORMULAS


def test_rows_that_a_sheet_cannot_hold_go_on_to_the_next(monkeypatch):
    monkeypatch.setattr(spreadsheets, "XLSX_ROWS", 3)
    write_xlsx(buffer := io.BytesIO(), {"t": (["n"], [[1], [2], [3]])})
    sheets = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(buffer)}
    assert sheets == {"t": [("n",), (1,), (2,)], "t 2": [("n",), (3,)]}


def test_the_quick_landmark_writer_equals_the_plain_one():
    records = films()[0].records
    rows = [row for record in records for row in landmark_rows(record)]
    assert b"".join(landmark_csv(records)) == b"".join(csv_chunks(LANDMARK_COLUMNS, rows))
