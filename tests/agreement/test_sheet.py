import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphometry.agreement.measurement import agreement_of
from morphometry.agreement.sheet import read_sheet
from morphometry.errors import InputError
from morphometry.formats.files import File

VALUES = [[1.5, 2.0], [3.0, np.nan], [5.0, 4.5]]
LONG = "case,reader,value\nc1,a,1.5\nc1,b,2\nc2,a,3\nc3,a,5\nc3,b,4.5\n"


def sheet(text, **options):
    return read_sheet(File("t.csv", text.encode()), **options)


def only(text, **options):
    [ratings] = sheet(text, **options).measurements.values()
    return ratings


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Subject;Rater;TPA\nc1;a;1,5\nc1;b;2\nc2;a;3\nc2;b;NA\nc3;a;5\nc3;b;4,5\n",
        "case,a,b\nc1,1.5,2\nc2,3,\nc3,5,4.5\n",
        "My study\n\nDog,a,b,Mean\nRex,1.5,2,1.75\nSam,3,,3\nTom,5,4.5,4.75\nMean,3.2,3.3,3.2\n",
        "No.,a,b\n1,1.5,2\n2,3,\n3,5,4.5\n",
        "a,b\n1.5,2\n3,\n5,4.5\n",
    ],
    ids=["long", "other words", "wide", "with summaries", "numbered", "no case column"],
)
def test_each_layout_gives_the_same_ratings(text):
    ratings = only(text)
    assert ratings.readers == ["a", "b"]
    np.testing.assert_array_equal(ratings.first, VALUES)


def test_rounds_are_repeats_in_their_own_order():
    ratings = only("case,round,a\nc1,2,9\nc1,1,8\n")
    assert ratings.values.tolist() == [[[8, 9]]]


def test_numbered_columns_of_the_same_readers_are_repeats():
    ratings = only("case,A_T1,A_T2,B_T1,B_T2,Remarks\nc1,1,2,3,4,checked\n")
    assert (ratings.readers, ratings.values.tolist()) == (["A", "B"], [[[1, 2], [3, 4]]])
    assert only("case,Reader 1,Reader 2\nc1,1,2\n").readers == ["Reader 1", "Reader 2"]


def test_a_reader_of_one_case_is_queried():
    text = "case,reader,value\n" + "".join(f"c{at},ana,{at}\n" for at in range(5)) + "c0,anna,1\n"
    assert "misspelt" in sheet(text).notes[0]


def test_a_patient_column_clusters_the_cases():
    assert only("case,patient,a\nl,p,1\nr,p,2\nx,q,3\n").patients.tolist() == [0, 0, 1]


def test_an_export_keeps_only_blind_readers_and_says_so():
    text = "case,reader,round,mode,measurement,value\n" + "".join(
        f"c1,{who},{number},{mode},tpa,{number}\nc1,{who},{number},{mode},class,II\n"
        for who, number, mode in [
            ("a", 1, "blind"),
            ("a", 2, "assisted"),
            ("consensus", 1, "blind"),
        ]
    )
    found = sheet(text)
    assert found.measurements["tpa"].values.tolist() == [[[1]]]
    assert len(found.notes) == 3


def test_classes_take_their_declared_positions():
    assert only("case,a,b\nc1,iii,I\n", classes=["I", "II", "III"]).first.tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "c3,b,7\n", "row 7: case “c3” is there twice"),
        (LONG + "c4,b,seven\n", "row 7: value is “seven”"),
        ("MRN,a,b\n512,1,2\n87,3,4\n", "could be case numbers"),
        ("case,reader,value,unit\nc1,a,1,mm\nc2,a,9,px\n", "cannot be pooled"),
        ("case,patient,reader,value\nc1,p,a,1\nc1,q,b,2\n", "another patient"),
        ("1.5,2.5\n3.5,4.5\n5.5,6.5\n", "needs a name"),
        ("case,a\nc1,\n", "no reader's values"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        sheet(text)


HEADERS = st.sampled_from(
    ["case", "reader", "value", "round", "measurement", "patient", "a", "b", ""]
)
CELLS = st.sampled_from(["1", "2", "3", "2.5", "", "x", "mean", "1e300", "-0", "consensus", "{}"])


@given(st.lists(HEADERS, min_size=1, max_size=4), st.lists(st.lists(CELLS, min_size=4, max_size=4)))
@pytest.mark.filterwarnings("error")
def test_any_table_gives_statistics_or_a_message(header, rows):
    text = "\n".join(",".join(row[: len(header)]) for row in [header, *rows])
    try:
        found = sheet(text)
    except InputError as error:
        message = str(error)
    else:
        assert all(agreement_of(r).cases == len(r.cases) for r in found.measurements.values())
        return
    assert message.startswith("t.csv")
