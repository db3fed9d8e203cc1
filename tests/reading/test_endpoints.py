import gzip
import json
import re

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotate.reading.models import Reading
from annotate.reading.shown import DRAWN_BLIND, NO_SUGGESTION
from annotate.rounds.adjudication import start_adjudication
from annotate.rounds.models import Assignment
from annotate.rounds.turns import return_reading
from tests.factories import (
    TPLO_MARKS,
    make_assignment,
    make_case,
    make_member,
    make_reading,
    make_study,
    points,
    run_jobs,
)
from tests.reading.room import make_assisted, make_film, make_suggestion, post, url_of

ENDPOINTS = ["open", "draft", "evaluate", "submit", "skip"]


def next_turn(client, study, **body):
    url = reverse("reading:next", args=[study.slug])
    return client.post(url, body, content_type="application/json").json()["turn"]


def statuses(client, assignment):
    return {
        client.get(url_of(assignment)).status_code,
        client.get(url_of(assignment, "tile", 0, 0, 0)).status_code,
        *(post(client, assignment, name).status_code for name in ENDPOINTS),
    }


def test_only_its_reader_reaches_an_assignment(reader, manager, client_of):
    assignment = make_assignment(reader, make_film(reader.study))
    tile = client_of(reader).get(url_of(assignment, "tile", 0, 0, 0))
    assert len(gzip.decompress(tile.content)) == 512 * 512
    for other in (manager, make_member(reader.study), make_member(make_study())):
        assert statuses(client_of(other), assignment) == {404}
    assert statuses(Client(), assignment) == {302}


def test_a_closed_round_and_a_repeated_case_are_out_of_reach(reader, client_of):
    closed = make_reading(reader, make_film(reader.study), round=3).assignment
    closed.round.closed_at = timezone.now()
    closed.round.save()
    repeated = make_reading(reader, make_film(reader.study)).assignment
    make_assignment(reader, repeated.case, round=2)
    assert statuses(client_of(reader), closed) == statuses(client_of(reader), repeated) == {404}


def test_a_blind_reader_gets_nothing_of_the_case_or_of_anyone_s_marks(reader, client_of):
    case = make_case(reader.study, pk=98765432, name="secret", metadata={"breed": "secret"})
    telling = TPLO_MARKS | points(eminence=(432.125, 300))
    make_reading(make_member(reader.study, name="secret"), case, telling)
    make_reading(reader, case, telling)
    assignment = make_assignment(reader, case, round=2, suggestion=make_suggestion(case, telling))
    client = client_of(reader)
    for reply in (client.get(url_of(assignment)), post(client, assignment, "open")):
        assert reply.status_code == 200
        assert not re.search(rf"secret|98765432|432\.125|{case.patient_key}", reply.text)


def test_a_blind_reader_sees_constructions_and_an_assisted_one_values_too(reader, client_of):
    blind = make_assignment(reader, make_case(reader.study, spacing=1))
    assisted = make_assisted(reader, make_case(reader.study, spacing=1))
    hidden, shown = (
        post(client_of(reader), each, "evaluate", marks=TPLO_MARKS).json()
        for each in (blind, assisted)
    )
    assert [drawing["key"] for drawing in hidden["constructions"]] == [
        "axis",
        "plateau",
        "reference",
    ]
    assert "saw" in [drawing["key"] for drawing in shown["constructions"]]
    assert (hidden["values"], hidden["warnings"]) == ([], [])
    assert shown["values"][0]["text"] == "26.6°"
    assert [warning["key"] for warning in shown["warnings"]] == ["saw_range"]


@pytest.mark.parametrize(
    ("mode", "randomised", "notes"),
    [("blind", False, []), ("assisted", False, [NO_SUGGESTION]), ("assisted", True, [DRAWN_BLIND])],
)
def test_a_blind_case_of_an_assisted_round_says_why(reader, client_of, mode, randomised, notes):
    assignment = make_assignment(reader, make_case(reader.study), randomised=randomised)
    reader.study.rounds.update(mode=mode)
    turn = next_turn(client_of(reader), reader.study)
    assert (turn["token"], turn["notes"]) == (str(assignment.token), notes)


def test_a_preloaded_case_is_not_opened_until_it_is_shown(reader, client_of):
    client = client_of(reader)
    make_case(reader.study)
    make_case(reader.study)
    first = next_turn(client, reader.study)
    second = next_turn(client, reader.study, besides=first["token"])
    preloaded = Assignment.objects.get(opened_at=None)
    assert str(preloaded.token) == second["token"] != first["token"]
    assert post(client, preloaded, "open").json()["turn"] == second
    assert not Assignment.objects.filter(opened_at=None).exists()


def test_a_returned_reading_comes_back_with_its_marks_and_the_note(reader, client_of):
    assignment = make_reading(reader, make_case(reader.study)).assignment
    return_reading(assignment=assignment, note="The plateau is too long", actor=None)
    turn = next_turn(client_of(reader), reader.study)
    assert turn["start"]["marks"] == TPLO_MARKS
    assert turn["notes"] == ["Returned by a manager: The plateau is too long"]


def test_an_adjudicator_starts_from_the_consensus_among_unnamed_readings(study, client_of):
    case, adjudicator = make_case(study), make_member(study, "adjudicator")
    for x in (300, 310):
        assignment = make_assignment(make_member(study, name=f"secret {x}"), case)
        marks = TPLO_MARKS | points(tuberosity=(x, 420))
        post(client_of(assignment.reader), assignment, "submit", marks=marks)
    run_jobs()
    assignment = start_adjudication(adjudicator=adjudicator, case=case)
    reply = post(client_of(adjudicator), assignment, "open")
    turn = reply.json()["turn"]
    assert "secret" not in reply.text
    assert {other["marks"]["tuberosity"]["points"][0][0] for other in turn["others"]} == {300, 310}
    assert turn["start"]["marks"]["tuberosity"]["points"][0] == pytest.approx([305, 420])
    assert "differ most at “Tibial tuberosity”" in turn["notes"][0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "Invalid JSON"),
        ("[]", "should be an object"),
        ("{}", "marks: Field required"),
        ('{"marks": ' + "[" * 5000, "Invalid JSON"),
        (json.dumps({"marks": TPLO_MARKS, "seconds": "3"}), "seconds"),
        (json.dumps({"marks": TPLO_MARKS | points(eminence=("nan", 3))}), "not a finite number"),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_its_cause(reader, client_of, body, cause):
    url = url_of(make_assignment(reader, make_case(reader.study)), "submit")
    reply = client_of(reader).post(url, body, content_type="application/json")
    assert reply.status_code == 400
    assert cause in reply.json()["message"]
    assert not Reading.objects.exists()


def test_the_empty_room_leads_to_the_readings_that_can_be_revised(reader, client_of):
    mine = make_reading(reader, make_case(reader.study)).assignment
    theirs = make_reading(make_member(reader.study), mine.case).assignment
    history = reverse("reading:history", args=[reader.study.slug])
    client = client_of(reader)
    assert history in client.get(reverse("reading:room", args=[reader.study.slug])).text
    listed = client.get(history).text
    assert url_of(mine) in listed
    assert url_of(theirs) not in listed


def test_next_and_save_take_few_queries(reader, client_of, django_assert_max_num_queries):
    client = client_of(reader)
    for most in (40, 26):  # the first also finds the reader's order and starts a job
        make_case(reader.study)
        make_case(reader.study)
        with django_assert_max_num_queries(most):
            url = next_turn(client, reader.study)["url"]
            reply = client.post(f"{url}submit", {"marks": TPLO_MARKS}, "application/json")
        assert reply.json() == {"revision": 1}


def test_the_room_loads_one_script_that_a_browser_may_keep(reader, client_of):
    page = client_of(reader).get(url_of(make_assignment(reader, make_film(reader.study))))
    [address] = re.findall(r'<script[^>]* src="(.+?)"', page.text)
    script = Client().get(address)

    assert "immutable" in script["Cache-Control"]
    assert script.text.count("class Viewer ") == 1
    assert not re.search(r"^(import|export) ", script.text, re.MULTILINE)
