import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.db.models import F
from django.urls import reverse

from annotate.learning.models import ModelVersion
from annotate.protocols.chores import do_chores
from annotate.protocols.loose import MOST_PER_USER
from annotate.protocols.models import LooseFilm
from morphometry.protocols import builtin_source
from tests.factories import make_case, make_member, make_study, run_jobs
from tests.protocols.bench import post, upload
from tests.protocols.readings import TPLO

TENTH = {"method": "typed", "millimetres": 0.1}


@pytest.fixture
def client(client_of, manager):
    return client_of(manager)


@pytest.fixture
def url(client):
    return upload(client).json()["url"]


def sheet(**changes):
    return {"source": builtin_source("tplo"), "marks": TPLO, "scale": TENTH} | changes


def rows(client, url, **changes):
    return {
        row["key"]: row
        for row in post(client, f"{url}values/", **sheet(**changes)).json()["values"]
    }


def test_values_come_with_their_spread_and_the_marks_that_move_them(client, url):
    found = rows(client, url, error_mm=2)
    assert [row["text"] for row in found.values()] == ["26.6°", "15 mm", "5.6 mm"]
    assert found["tpa"]["spread"].startswith("95%: ")
    assert found["tpa"]["rates"][0][1] == "2.85° per mm"
    assert "% chance of 12 mm" in found["saw_size"]["spread"]


@pytest.mark.parametrize(
    ("scale", "saw"),
    [
        ({"method": "ball", "millimetres": 25, "points": [[50, 50]], "radius": 125}, 15),
        ({"method": "ruler", "millimetres": 100, "points": [[0, 0], [300, 400]]}, 30),
        ({"method": "ruler", "millimetres": 100}, None),
        ({"method": "file"}, None),
    ],
)
def test_calibration(client, url, scale, saw):
    assert rows(client, url, scale=scale)["saw_size"]["value"] == saw


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"marks": {"eminence": {"points": [[1001, 1]]}}}, "outside the image"),
        ({"source": "name: ["}, "Line 2"),
        ({"parameters": {"saw_sizes": "8, ten", "target_tpa": "5"}}, "Available saw radii"),
        ({"scale": {"method": "typed", "millimetres": -1}}, "scale millimetres"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, url, changes, cause):
    reply = post(client, f"{url}values/", **sheet(**changes))
    assert reply.status_code == 400
    assert cause in reply.json()["message"]


def test_a_film_is_its_owners_alone(client, url, client_of, reader):
    other = client_of(reader)
    assert client.get(f"{url}tiles/0/0/0").status_code == 200
    assert other.get(f"{url}tiles/0/0/0").status_code == 404
    for ending in ("", "values/", "plan/", "discard/", "suggestions/", "suggestions/1/"):
        assert post(other, url + ending).status_code == 404


def test_a_saved_plan_is_one_file_and_says_whether_it_was_reviewed(client, url):
    def plan(**changes):
        return client.post(f"{url}plan/", {"sheet": json.dumps(sheet(**changes)), "save": ""})

    reply = plan()
    assert "attachment" in reply["Content-Disposition"]
    assert "/static/" not in reply.text
    assert reply.text.count("data:image/png") == 2, "the whole tibia, and the saw close up"
    assert "Unreviewed" in reply.text
    assert "Unreviewed" not in plan(confirmed=True).text
    assert plan(confirmed=True, marks={}).status_code == 400
    assert plan(marks={}).status_code == 200


def test_films_go_when_they_are_old_or_too_many(client, url):
    first = LooseFilm.objects.get()
    LooseFilm.objects.bulk_create(
        LooseFilm(owner=first.owner, picture={}) for _ in range(MOST_PER_USER - 1)
    )
    upload(client)
    assert not default_storage.exists(first.file_name)
    do_chores()
    assert LooseFilm.objects.count() == MOST_PER_USER
    last = LooseFilm.objects.latest("created_at")
    LooseFilm.objects.update(created_at=F("created_at") - timedelta(days=1))
    do_chores()
    assert not LooseFilm.objects.exists()
    assert not default_storage.exists(last.file_name)


@pytest.fixture
def model(study):
    make_case(study)
    return ModelVersion.objects.create(
        study=study, number=1, name="v1", kind="quick", is_current=True, weights="w"
    )


def test_a_studys_model_suggests_through_a_job(client, url, model, monkeypatch):
    def predict(pixels, spacing):
        assert pixels.shape == (1600, 1000)
        return SimpleNamespace(marks=TPLO)

    monkeypatch.setattr(
        "annotate.learning.loading.model_of", lambda _: SimpleNamespace(predict=predict)
    )
    offered = post(client, reverse("protocols:choose"), protocol="tplo").json()["models"]
    job = post(client, f"{url}suggestions/", protocol="tplo", model=offered[0]["id"]).json()
    assert post(client, job["result"]).status_code == 404
    run_jobs("suggesting")
    assert post(client, job["result"]).json() == {"marks": TPLO}


def test_neither_a_blind_reader_nor_an_outsider_gets_the_model(client_of, reader, model):
    for member in (reader, make_member(make_study(), "manager")):
        client = client_of(member)
        assert post(client, reverse("protocols:choose"), protocol="tplo").json()["models"] == []
        url = upload(client).json()["url"]
        assert (
            post(client, f"{url}suggestions/", protocol="tplo", model=model.pk).status_code == 400
        )
