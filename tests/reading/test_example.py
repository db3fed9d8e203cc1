import json

import pytest
from django.urls import reverse

from annotate.reading.example import example_json, set_example
from annotate.rounds.queue import next_assignment
from annotate.rounds.screening import include_cases
from morphometry.errors import InputError
from tests.factories import TPLO_MARKS, make_member, make_reading, make_study
from tests.reading.room import make_film


def tile_of(case):
    return reverse("reading:example_tile", args=[case.study.slug, case.pk, 0, 0, 0])


def test_the_example_is_shown_to_readers_and_never_given_to_read(manager, reader, client_of):
    case = make_film(manager.study)
    page = reverse("reading:example", args=[case.study.slug])
    assert client_of(reader).get(page).status_code == 403
    assert client_of(reader).get(tile_of(case)).status_code == 404

    client_of(manager).post(f"{page}?case={case.name}", {"marks": json.dumps(TPLO_MARKS)})
    assert example_json(case.study)["marks"] == TPLO_MARKS
    assert client_of(reader).get(tile_of(case)).status_code == 200
    assert client_of(make_member(make_study())).get(tile_of(case)).status_code == 404
    assert next_assignment(reader=reader) is None

    client_of(manager).post(page, {"remove": ""})
    assert example_json(case.study) is None


def test_a_case_that_is_included_again_stops_being_the_example(study):
    set_example(case=make_film(study), marks=TPLO_MARKS, actor=None)
    include_cases(study=study, cases=study.cases.all(), actor=None)
    assert example_json(study) is None


def test_a_case_with_readings_is_not_taken_out_of_the_results(reader):
    case = make_reading(reader, make_film(reader.study)).assignment.case
    with pytest.raises(InputError, match="has readings"):
        set_example(case=case, marks=TPLO_MARKS, actor=None)


def test_an_unknown_name_is_explained(manager, client_of):
    page = reverse("reading:example", args=[manager.study.slug])
    assert "no case named “nope”" in client_of(manager).get(page, {"case": "nope"}).text


def test_a_film_that_may_name_its_patient_is_no_example(study):
    case = make_film(study)
    case.burned_in = True
    with pytest.raises(InputError, match="identifying text"):
        set_example(case=case, marks=TPLO_MARKS, actor=None)


def test_a_film_that_may_name_its_patient_is_not_shown_to_readers(study):
    case = make_film(study)
    case.burned_in = True

    with pytest.raises(InputError, match="identifying text"):
        set_example(case=case, marks=TPLO_MARKS, actor=None)
