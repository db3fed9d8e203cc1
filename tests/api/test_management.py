import pytest

from annotate.pacs import dicomweb
from annotate.pacs.models import Endpoint
from annotate.studies.models import Study
from tests.api.calling import Caller, ok, pixels, png, refusal, text_file
from tests.factories import TPLO_MARKS, make_member, make_study, run_jobs


def test_a_repeat_round_names_only_its_own_studys_round(api, study):
    made = ok(api.post("rounds/", repeats=study.rounds.get().pk, washout_days=28))
    assert (made["number"], made["washout_days"], "seed" in made) == (2, 28, False)
    assert api.post("rounds/", repeats=make_study().rounds.get().pk).status_code == 404


def test_a_withdrawn_invitation_lets_nobody_in(api):
    made = ok(api.post("invitations/", roles=["analyst"], places=2))
    assert made["link"].endswith(f"/join/{made['secret']}/")
    first, second = (Caller(make_member(make_study())) for _ in range(2))
    assert ok(first.post("/join/", secret=made["secret"]))["roles"] == ["analyst"]
    ok(api.send("delete", f"invitations/{made['invitation']['id']}/"))
    assert second.post("/join/", secret=made["secret"]).status_code == 404


def test_a_parameter_is_set_and_an_unknown_one_refused(api):
    parameters = ok(api.get("protocol/"))["protocol"]["parameters"]
    key = next(key for key, value in parameters.items() if not isinstance(value, list))
    changed = {key: parameters[key] + 1}
    assert (
        ok(api.send("put", "protocol/parameters/", parameters=changed))["own_parameters"] == changed
    )
    assert api.send("put", "protocol/parameters/", parameters={"nothing": 1}).status_code == 400


def test_a_study_is_erased_only_by_its_slug_and_then_for_good(api, study):
    assert refusal(api.post("erase/", confirm="yes")) == (400, "refused")
    job = ok(api.post("erase/", confirm=study.slug))
    assert refusal(api.post(f"/jobs/{job['id']}/cancel/")) == (400, "refused")
    run_jobs()
    assert not Study.objects.exists()


def test_a_training_can_be_cancelled(api):
    job = ok(api.post("models/train/"))
    assert ok(api.post(f"/jobs/{job['id']}/cancel/"))["state"] == "cancelled"


def test_marks_are_measured_without_a_study(api):
    def values(**scale):
        reply = ok(api.post("/measure/", protocol="tplo", marks=TPLO_MARKS, **scale))
        return {entry["key"]: entry for entry in reply["values"]}

    scaled = values(spacing_mm={"x": 0.1, "y": 0.1})
    assert scaled["tpa"]["value"] == pytest.approx(26.565, abs=1e-3)
    assert "mm" in {entry["unit"] for entry in scaled.values()}
    assert not [v for v in values().values() if v["unit"] == "mm" and v["value"] is not None]


def test_marks_must_lie_on_an_uploaded_film(api):
    film = ok(api.upload("/measure/films/", file=png("a.png", pixels())))["token"]
    reply = api.post("/measure/", protocol="tplo", marks=TPLO_MARKS, film=film)
    assert refusal(reply) == (400, "refused")


def test_agreement_in_shrout_and_fleiss_table(api):
    rows = "1,9,2,5,8\n2,6,1,3,2\n3,8,4,6,8\n4,7,1,2,6\n5,10,5,6,9\n6,6,2,4,7"
    reply = ok(api.upload("/agreement/", table=text_file("t.csv", f"case,a,b,c,d\n{rows}")))
    [result] = reply["measurements"].values()
    assert result["inter"]["icc"] == pytest.approx(0.29, abs=0.005)


def test_an_administrator_sets_a_pacs_up_and_a_manager_searches_it(api, study, monkeypatch):
    series = dicomweb.Series("1.2 1.2.3", "7", "A^B", "", "", "DX", "", "1")
    monkeypatch.setattr(dicomweb.Client, "search", lambda *_, **__: [series])
    administrator = make_member(make_study())
    administrator.user.is_superuser = True
    administrator.user.save()
    settings = {"name": "Main", "url": "https://pacs.invalid/web", "studies": [study.slug]}

    made = ok(Caller(administrator).post("/pacs/", secret="hush", **settings))
    assert "hush" not in str(made)
    assert Endpoint.objects.get().secret == "hush"

    path = f"pacs/{made['id']}/"
    assert refusal(api.post(f"{path}search/")) == (400, "invalid")
    [found] = ok(api.post(f"{path}search/", modality="dx"))["results"]
    assert "1.2.3" not in str(found)
    assert ok(api.post(f"{path}pull/", series=[found["key"]]))["state"] == "queued"
