import io
import math
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphometry.errors import InputError
from morphometry.formats import landmarks, measurements
from morphometry.formats.files import File
from morphometry.formats.records import Value
from morphometry.formats.tables import read_table

HEADER = "case,reader,landmark,x,y"


def file(text):
    return File("t.csv", text.encode() if isinstance(text, str) else text)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(buffer := io.BytesIO())
    return File("t.xlsx", buffer.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n001,a,tip,1234.5,2\n",
        f"\ufeff{HEADER}\r\n001,a,tip,1234.5,2\r\n\r\n,,,,\r\n",
        f"{HEADER}\r001,a,tip,1234.5,2",
        "Case;Reader;Landmark;X;Y\n001;a;tip;1234,5;2\n",
        "sep=;\ncase;reader;landmark;x;y\n001;a;tip;1.234,5;2\n",
        "case\treader\tlandmark\tx (px)\ty (px)\n001\ta\ttip\t1\u00a0234,5\t2\n",
        f'My study, 2026\n\n{HEADER},\n  \n 001 , a , tip ,"1,234.5", 2,\n',
        ",y,x,point,rater,image,site\n0,2,1.2345e3,tip,a,001,north\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(text):
    [record] = landmarks.to_records(landmarks.read_landmarks(file(text)))
    assert (record.case, record.reader) == ("001", "a")
    assert record.marks == {"tip": {"points": [[1234.5, 2]]}}


def test_a_no_break_space_does_not_divide_a_case():
    text = f"{HEADER}\ndog 1,a,tip,1,2\ndog\u00a01,a,base,3,4"
    [record] = landmarks.to_records(landmarks.read_landmarks(file(text)))
    assert (record.case, set(record.marks)) == ("dog 1", {"tip", "base"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv: is empty"),
        (HEADER, "a header but no rows"),
        ("case,reader,landmark,x (mm),y (mm)\n1,a,tip,1,2", "no column named “x” or “y”"),
        (f"{HEADER},X\n1,a,tip,1,2,3", "two columns are named “X”"),
        (f"Title\n\n{HEADER}\n1,a,tip,1,2\n\n1,a,base,NaN,2", "row 6: x is “NaN”"),
        (f"{HEADER}\n1,a,tip,inf,2", "row 2: x is “inf”"),
        (f"{HEADER}\n1,a,tip,1e999,2", "row 2: x is “1e999”"),
        (f"{HEADER}\n1,a,tip,1", "row 2: y is “”"),
        (f"{HEADER}\n1,a,tip,1,5,2,5", "row 2: has more cells than the header"),
        (f"{HEADER}\n" + "1,a,tip,1,2\n" * 60 + "1,a,tip,1,5,2", "row 62: has more cells"),
        (f'{HEADER}\n1,a,"tip,1,2', "row 2: a quotation mark is not closed"),
        (f'{HEADER}\n1,a,tip,"1,234",2\n1,a,base,5,2', "could be thousands or decimals"),
        ("case;landmark;x;y\n1;tip;1.234;2\n1;base;5;2", "could be thousands or decimals"),
        (f"{HEADER}\n1,,tip,1,2", "row 2: “reader” is empty"),
        (f"{HEADER}\n1,a,tip,1,2\n1,A,tip,1,2", "row 3: “tip” is there twice"),
        (f"{HEADER},round\n1,a,tip,1,2,1.5", "round is “1.5”"),
        (f"{HEADER},mode\n1,a,tip,1,2,open", "not one of: blind, assisted"),
        (f"{HEADER}\n1,é,tip,1,2".encode("cp1252"), "line 2: this is not UTF-8"),
        (HEADER + "," * 2000 + "\n1", "too large"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_table_names_the_row_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        landmarks.read_landmarks(file(text))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234\n5,678", [1.234, 5.678]),
        ("1.234\n5.678", [1.234, 5.678]),
        ("1,234\n0,5", [1.234, 0.5]),
        ("1.234\n0,5", [1234, 0.5]),
        ("12.5\n12,5", [12.5, 12.5]),
        ("−3,5\n1'234", [-3.5, 1234]),
    ],
)
def test_the_rest_of_a_column_settles_its_decimal_mark(cells, expected):
    text = "case;value\n" + "\n".join(f"a;{cell}" for cell in cells.split("\n"))
    assert read_table(file(text)).numbers("value").tolist() == expected


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_keep_every_digit(values):
    table = read_table(file("case,value\n" + "\n".join(f"a,{value!r}" for value in values)))
    assert table.numbers("value").tolist() == values


def test_a_table_with_no_known_columns_finds_its_header_under_a_title():
    table = read_table(file("Angles, degrees\n\n;Reader 1;Reader 2\n001;1,5;NA\n002;2;3\n"))
    assert table.headers == {"column_1": "column 1", "reader_1": "Reader 1", "reader_2": "Reader 2"}
    assert table.text("column_1").tolist() == ["001", "002"]
    assert math.isnan(table.numbers("reader_2")[4])


def test_a_workbook_is_read_from_the_sheet_that_has_the_table():
    rows = [["Cases"], [], ["Case", "Seen", "Weight"], [7, date(2026, 2, 1), 1.234]]
    book = workbook(Notes=[["Read me", "first"]], Data=rows)
    book["Data"]["A4"].number_format = "000"
    table = read_table(saved(book), required=["case"])
    assert table.cells.loc[4].tolist() == ["007", "2026-02-01", "1.234"]
    assert table.numbers("weight")[4] == 1.234


def test_two_sheets_with_the_same_columns_are_not_half_read():
    rows = [["case", "value"], [1, 2]]
    with pytest.raises(InputError, match="“One” and “Two” have the same columns"):
        read_table(saved(workbook(One=rows, Two=rows)), required=["case"])


def test_vertices_follow_their_index_whatever_the_order_of_the_rows():
    text = f"{HEADER},index\n1,a,edge,3,3,10\n1,b,edge,9,9,\n1,a,edge,1,1,1\n1,a,Edge,2,2,2"
    first, _ = landmarks.to_records(landmarks.read_landmarks(file(text)))
    assert first.marks == {"edge": {"points": [[1, 1], [2, 2], [3, 3]]}}


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (f"{HEADER}\n1,Consensus,tip,1,2", "consensus"),
        (f"{HEADER},uncertainty\n1,a,tip,1,2,0.5", "model"),
        (f"{HEADER},source\n1,a,tip,1,2,north hospital", "reader"),
    ],
)
def test_rows_that_are_not_a_readers_are_told_apart(text, source):
    assert landmarks.read_landmarks(file(text))["source"].tolist() == [source]


def test_only_classes_may_have_text_for_a_value():
    text = "case;reader;measurement;value;note\n1;a;angle;1,5;\n1;a;length;;no scale\n1;a;type;II;"
    [record] = measurements.to_records(
        measurements.measurement_frame(read_table(file(text)), ["type"])
    )
    assert record.values == {
        "angle": Value(1.5),
        "length": Value(None, note="no scale"),
        "type": Value("II"),
    }
    with pytest.raises(InputError, match="row 4: value is “II”, which is not a number"):
        measurements.measurement_frame(read_table(file(text)))
