from django.urls import reverse

from annotate.learning.charts import learning_curve
from annotate.learning.corrections import recent_corrections
from annotate.learning.models import ModelVersion
from annotate.learning.versions import models_for
from tests.factories import make_member, make_reading


def page(client, lab):
    return client.get(reverse("learning:models", args=[lab.study.slug]))


def trained(lab, client):
    lab.label(2, x=20, split="train")
    lab.label(4, x=27, split="validation")
    client.post(reverse("learning:train", args=[lab.study.slug]), {"kind": "quick"})
    lab.work()


def test_a_manager_trains_and_sees_the_score_and_the_worst_cases(lab, client_of):
    client = client_of(lab.manager)
    assert "No model yet" in page(client, lab).text
    trained(lab, client)
    response = page(client, lab)
    assert "3.50 mm" in response.text
    miss = response.context["worst"][0]
    assert miss.links == "M27.0 60.0 20.0 60.0M27.0 20.0 20.0 20.0"
    assert lab.manager.sightings.filter(case=miss.trial.case).exists()
    picture = reverse("learning:picture", args=[lab.study.slug, 1, miss.trial.pk])
    assert client.get(picture)["Content-Type"] == "image/jpeg"


def test_a_manager_who_still_reads_blind_gets_neither_scores_nor_the_model(lab, client_of):
    trained(lab, client_of(lab.manager))
    both = make_member(lab.study, "manager", "reader")
    shown = page(client_of(both), lab)
    assert "3.50" not in shown.text
    assert lab.current.card["verdict"] not in shown.text
    assert "no-store" in shown["Cache-Control"]
    download = reverse("learning:download", args=[lab.study.slug, 1])
    assert client_of(both).get(download).status_code == 403
    assert models_for(both.user, lab.study.protocol) == []
    assert models_for(lab.manager.user, lab.study.protocol) == [lab.current]


def test_a_waiting_training_can_be_cancelled(lab, client_of):
    client = client_of(lab.manager)
    lab.label()
    client.post(reverse("learning:train", args=[lab.study.slug]), {"kind": "quick"})
    (job,) = page(client, lab).context["jobs"]
    client.post(reverse("learning:cancel", args=[lab.study.slug, job.pk]))
    lab.work()
    assert lab.current is None


def test_corrections_count_how_often_and_how_far(campaign):
    cases = [campaign.film(), campaign.film()]
    campaign.label(x=20)
    campaign.work()
    for case, (x, origin) in zip(cases, [(20, "accepted"), (26, "corrected")], strict=True):
        marks = {"wrist": {"points": [[x, 20]], "origin": origin}}
        suggestion = campaign.current.suggestions.get(case=case)
        make_reading(campaign.reader, case, marks, mode="assisted", suggestion=suggestion)
    corrections = recent_corrections(campaign.study)
    assert corrections.unit == "mm"
    assert [row[1:] for row in corrections.by_input] == [(2, 0.5, 3)]


def test_the_curve_labels_only_dots_that_have_room():
    scores = {"test": {"mean": 2, "unit": "mm"}}
    curve = learning_curve(ModelVersion(card={"films": n, "scores": scores}) for n in (1, 50, 52))
    assert {dot.films: dot.labelled for dot in curve.dots} == {1: True, 50: False, 52: True}
