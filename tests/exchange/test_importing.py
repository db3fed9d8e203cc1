import pytest
from django.utils import timezone

from annotate.exchange.models import Import
from annotate.learning.models import Suggestion
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from morphometry.errors import InputError
from tests.exchange.bringing import HEADER, bring, exported, rows_of, table
from tests.factories import (
    TPLO_MARKS,
    make_assignment,
    make_case,
    make_member,
    make_reading,
    make_study,
    run_jobs,
)
from tests.public_data import public

VALUES = "case,reader,measurement,value,unit"


@pytest.fixture
def case(study):
    return make_case(study, name="001")


def test_unknown_readers_become_members_who_cannot_sign_in(study, case):
    assert bring(study, table(readers="ab")).readings == 2
    assert list(study.members.values_list("name", "user")) == [("a", None), ("b", None)]
    first = Reading.objects.counted(study).get(assignment__reader__name="a")
    assert (first.marks, first.assignment.mode) == (TPLO_MARKS, "blind")


def test_importing_twice_adds_nothing(study, case):
    bring(study, table())
    again = bring(study, table())
    assert (again.readings, again.unchanged) == (0, 1)
    assert (Reading.objects.count(), Import.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("002,a,eminence,1,2", "t.csv, row 7: the study has no case “002”"),
        ("001,b,eminense,1,2", "row 7: the study has no landmark “eminense”. Is it “eminence”"),
        ("001,b,eminence,1001,2", "row 7: “eminence” on case “001”.* outside the image"),
        ("001,b,eminence,nan,2", "row 7: x is “nan”"),
        (f"001,{'b' * 200},eminence,1,2", "row 7: .* cannot be a reader's name"),
    ],
    ids=lambda value: value[:16],
)
def test_one_bad_row_is_named_and_nothing_is_stored(study, case, row, message):
    with pytest.raises(InputError, match=message):
        bring(study, f"{table()}\n{row}")
    assert (Reading.objects.count(), study.members.count(), Import.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize("spelling", ["001.JPG", "C:\\films\\001.dcm", "images/001.png", "1"])
def test_a_case_is_found_as_tools_and_spreadsheets_spell_it(study, case, spelling):
    bring(study, table([spelling]))
    assert Assignment.objects.get().case == case


def test_a_name_that_could_be_two_cases_is_not_guessed(study, case):
    make_case(study, name="01")
    with pytest.raises(InputError, match="no case “1”"):
        bring(study, table(["1"]))


def test_names_can_be_matched_or_left_out(study, case):
    member = make_member(study, name="Reader 1")
    text = f"{HEADER}\nleft,r1,E,1,2\nleft,r1,ruler,3,4\nother,r1,E,5,6"
    matches = {
        "case": {"left": "001"},
        "landmark": {"E": "eminence", "ruler": ""},
        "reader": {"r1": "Reader 1"},
    }
    summary = bring(study, text, matches=matches, skip_unknown=True)
    reading = Reading.objects.get()
    assert (reading.assignment.reader, reading.marks) == (
        member,
        {"eminence": {"points": [[1, 2]]}},
    )
    assert summary.notes == [
        "Left out, as asked: landmarks (1).",
        "Left out, as asked: readings (1).",
    ]


def test_a_reader_is_found_by_email_or_in_another_letter_case(study, case):
    member = make_member(study, name="Reader 1")
    member.user.email = "one@example.org"
    member.user.save()
    make_case(study, name="002")
    bring(study, table(readers=["reader 1"]))
    bring(study, table(["002"], readers=["One@example.org"]))
    assert member.assignments.count() == 2


def test_one_reader_can_be_named_or_renamed_but_two_cannot(study, case):
    with pytest.raises(InputError, match="does not name its reader"):
        bring(study, "case,landmark,x,y\n001,eminence,1,2")
    with pytest.raises(InputError, match="was given for several"):
        bring(study, table(readers="ab"), reader="c")
    bring(study, table(), reader="c")
    assert study.members.get().name == "c"


def test_round_mode_origin_and_visible_are_honoured(study, case):
    rows = "001,a,eminence,1,2,2,assisted,corrected,\n001,a,tuberosity,,,2,assisted,,false"
    bring(study, f"{HEADER},round,mode,origin,visible\n{rows}")
    reading = Reading.objects.get()
    assert reading.marks == {
        "eminence": {"points": [[1, 2]], "origin": "corrected"},
        "tuberosity": {"points": []},
    }
    turn = reading.assignment
    assert (turn.mode, turn.round.number, bool(turn.round.closed_at)) == ("assisted", 2, True)


def test_a_reading_with_a_suggested_point_is_not_blind(study, case):
    bring(study, f"{HEADER},origin\n001,a,eminence,1,2,accepted\n001,a,tuberosity,1,2,placed")
    assert Assignment.objects.get().mode == "assisted"


def test_a_differing_reading_replaces_the_stored_one_only_when_asked(study, case):
    bring(study, table())
    with pytest.raises(InputError, match="row 2: “a” already has case “001” in round 1"):
        bring(study, table(shift=3))
    assert bring(study, table(shift=3), replace=True).revised == 1
    assert list(Reading.objects.order_by("pk").values_list("revision", "superseded")) == [
        (1, True),
        (2, False),
    ]
    assert Reading.objects.live().get().marks["eminence"]["points"] == [[503, 300]]


def test_further_landmarks_join_the_stored_reading(study, case):
    bring(study, f"{HEADER}\n001,a,eminence,1,2")
    bring(study, f"{HEADER}\n001,a,tuberosity,3,4")
    assert set(Reading.objects.live().get().marks) == {"eminence", "tuberosity"}


def test_a_case_that_the_reader_has_open_is_finished_by_the_import(study, case):
    turn = make_assignment(make_member(study, name="a"), case)
    bring(study, table())
    reading = Reading.objects.live().get()
    assert (reading.assignment, reading.assignment.state, reading.revision) == (
        turn,
        "submitted",
        1,
    )


def test_a_models_results_are_suggestions_and_never_change(study, case):
    assert bring(study, table(), as_model="net").suggestions == 1
    assert Suggestion.objects.published().get().model_version.name == "net"
    assert bring(study, table(), as_model="net").unchanged == 1
    with pytest.raises(InputError, match="a suggestion never changes"):
        bring(study, table(shift=1), as_model="net")
    assert (Reading.objects.count(), study.members.count()) == (0, 0)


def test_the_consensus_and_a_models_rows_never_come_back_as_a_readers(study, case):
    make_reading(make_member(study), case)
    bring(study, table(), as_model="net")
    run_jobs()
    consensus, suggested = (
        exported(study, "consensus"),
        exported(study, "landmarks", content="models"),
    )
    other = make_study()
    make_case(other, name="001")
    with pytest.raises(InputError, match="The consensus was left out"):
        bring(other, consensus, reader="a")
    assert bring(other, suggested, reader="a").suggestions == 1
    assert bring(other, consensus, as_model="reference").suggestions == 1
    assert not Reading.objects.counted(other).exists()


def test_a_measurement_table_needs_no_images(study):
    bring(study, f"{VALUES}\ndog,a,TPA,26.5,°\ndog,a,saw_size,15,")
    run_jobs()
    values = {row["measurement"]: row["value"] for row in rows_of(exported(study, "measurements"))}
    assert (values["tpa"], values["saw_size"], values["rotation"]) == ("26.5", "15.0", "")
    assert study.cases.get().width == 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("dog,a,tpa,1,deg", "no case “dog”"),
        ("001,b,rotation,1,cm", "row 2: rotation is in “cm”, but the protocol has mm"),
        ("001,b,saw_size,16,mm", "not one of: 8, 10"),
        ("001,b,tpa,steep,deg", "row 2: value is “steep”"),
        ("001,a,tpa,30,deg", "whose landmarks give another value for tpa"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(study, case, row, message):
    bring(study, table())
    run_jobs()
    with pytest.raises(InputError, match=message):
        bring(study, f"{VALUES}\n{row}")


def test_a_studys_own_measurements_add_nothing(study, case):
    bring(study, table())
    assert bring(study, exported(study, "measurements")).unchanged == 1


def test_labels_for_an_image_of_another_size_are_refused(study, case):
    shape = '{"label": "eminence", "shape_type": "point", "points": [[1, 2]]}'
    with pytest.raises(InputError, match="was 500×800 pixels, but case “001” is 1000×1600"):
        bring(study, f'{{"shapes": [{shape}], "imageWidth": 500, "imageHeight": 800}}', "001.json")


def test_label_studio_brings_its_readers_and_its_predictions_as_a_model(db):
    study = make_study("cephalometric")
    for name in ("001", "002", "003"):
        make_case(study, name=name, width=1935, height=2400)
    summary = bring(
        study, public("files/labels/label_studio_keypoints.json").read_bytes(), "a.json"
    )
    assert (summary.readings, summary.suggestions, summary.models) == (6, 1, ["example-model"])
    assert list(summary.readers) == ["reader-a@example.org", "reader-b@example.org"]


def test_a_locked_study_takes_nothing(study, case):
    study.locked_at = timezone.now()
    with pytest.raises(InputError, match="locked"):
        bring(study, table())
