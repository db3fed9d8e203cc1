import io

import numpy as np
import pytest
from PIL import Image

from tests.api.calling import Caller, ok, pixels, png, refusal, text_file
from tests.factories import make_case, make_member, make_study


def test_an_upload_has_an_outcome_for_each_file_and_can_be_repeated(api):
    def upload():
        files = [png("a.png", pixels()), text_file("b.png", "not an image")]
        return ok(api.upload("cases/", files=files, spacing="0.1,0.2"))["results"]

    first = upload()
    assert [outcome["status"] for outcome in first] == ["added", "refused"]
    assert first[0]["case"]["spacing_mm"] == {"x": 0.1, "y": 0.2}
    assert [outcome["status"] for outcome in upload()] == ["present", "refused"]


def test_pixels_come_back_exactly_at_sixteen_bits(api):
    original = pixels(dtype=np.uint16)
    case = ok(api.upload("cases/", files=[png("a.png", original)]))["results"][0]["case"]
    reply = api.get(f"cases/{case['id']}/pixels/")
    assert np.array_equal(Image.open(io.BytesIO(reply.content)), original)
    assert api.get(f"cases/{case['id']}/pixels/", level=40).status_code == 404


def test_a_film_that_may_show_a_name_reaches_only_a_manager_until_it_is_cleared(api, study):
    ok(api.upload("cases/", files=[png("a.png", pixels())]))
    study.cases.update(burned_in=True)
    case, analyst = study.cases.get(), Caller(make_member(study, "analyst"))
    assert refusal(analyst.get(f"cases/{case.pk}/pixels/")) == (403, "forbidden")
    ok(api.post("cases/clear-burned-in/", cases=[case.pk]))
    assert analyst.get(f"cases/{case.pk}/pixels/").status_code == 200


def test_a_table_describes_cases_and_a_search_finds_them(api, study):
    make_case(study, name="a"), make_case(study, name="b")
    table = text_file("cases.csv", "case,breed\na,Boxer\nb,Collie\n")
    assert ok(api.upload("cases/table/", table=table))["cases"] == 2
    assert [c["name"] for c in ok(api.post("cases/search/", text="breed=collie"))["results"]] == [
        "b"
    ]


def test_a_ruler_gives_the_scale_until_it_is_reset(api, study):
    path = f"cases/{make_case(study, spacing=None).pk}/"
    ruler = {"points": [[0, 0], [300, 400]]}
    ok(api.send("put", f"{path}calibration/", method="ruler", mark=ruler, length_mm=100))
    assert ok(api.get(path))["spacing_mm"] == pytest.approx({"x": 0.2, "y": 0.2})
    ok(api.send("delete", f"{path}calibration/"))
    assert ok(api.get(path))["spacing_mm"] is None


def test_another_studys_case_in_a_list_changes_nothing(api, study):
    own, foreign = make_case(study), make_case(make_study())
    reply = api.post("cases/exclude/", cases=[own.pk, foreign.pk], reason="Rotated")
    assert refusal(reply) == (400, "refused")
    assert ok(api.get("cases/", show="excluded"))["results"] == []

    ok(api.post("cases/exclude/", cases=[own.pk], reason="Rotated"))
    assert ok(api.get("cases/", show="excluded"))["results"][0]["exclusion_reason"] == "Rotated"


def test_erasing_a_patient_takes_all_their_cases(api, study):
    first, _ = (make_case(study, patient_key="one") for _ in range(2))
    other = make_case(study)
    assert ok(api.post(f"cases/{first.pk}/erase-patient/")) == {"cases": 2}
    assert list(study.cases.all()) == [other]
