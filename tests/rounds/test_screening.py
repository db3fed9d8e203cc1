import pytest
from django.urls import reverse

from annotate.analysis.refresh import schedule_refresh
from annotate.reading.models import Reading
from annotate.rounds.screening import exclude_cases, include_cases
from annotate.studies.upkeep import lock_study
from morphometry.errors import InputError
from tests.factories import make_case, make_member, make_reading, make_study, points, run_jobs
from tests.rounds.steps import make_cases


def knee(cortex_end):
    """A is 102 px, so the level 3A crosses the cortices at about y = 416 and y = 440."""
    marks = points(plateau_anterior=(100, 100), plateau_posterior=(300, 140), tubercle=(80, 200))
    return marks | {
        "cortex_anterior": {"points": [[120, 210], [120, cortex_end]]},
        "cortex_posterior": {"points": [[240, 210], [240, cortex_end]]},
    }


def test_each_decision_leads_to_the_next_film_and_then_the_summary(study, manager, client_of):
    first, second, third = make_cases(study, 3)
    client = client_of(manager)

    def decide(case, **fields):
        return client.post(
            reverse("rounds:screen", args=[study.slug, case.pk]), fields, follow=True
        )

    assert decide(first).context["case"] == second
    assert decide(second, reason=" Poor  exposure").context["case"] == third
    summary = decide(third, aside="").context

    assert list(summary["reasons"]) == [("Poor exposure", 1)]
    assert [summary[name] for name in ("included", "set_aside", "unscreened")] == [1, 1, 0]


def test_an_exclusion_keeps_the_readings_and_can_be_taken_back(study, reader):
    make_reading(reader, make_case(study))

    exclude_cases(study=study, cases=study.cases.all(), reason="Rotated", actor=None)
    assert not Reading.objects.counted(study).exists()
    include_cases(study=study, cases=study.cases.all(), actor=None)
    assert Reading.objects.counted(study).exists()
    assert "Rotated" not in str(list(study.audit_events.values()))


def test_an_exclusion_needs_a_reason_and_an_unlocked_study(study):
    make_case(study)

    with pytest.raises(InputError, match="needs a reason"):
        exclude_cases(study=study, cases=study.cases.all(), reason=" ", actor=None)
    lock_study(study=study, actor=None)
    with pytest.raises(InputError, match="locked"):
        exclude_cases(study=study, cases=study.cases.all(), reason="Rotated", actor=None)


def test_a_case_that_has_been_read_cannot_become_a_training_case(study, manager, reader, client_of):
    case = make_case(study)
    make_reading(reader, case)

    page = client_of(manager).post(
        reverse("rounds:screen", args=[study.slug, case.pk]), {"aside": ""}
    )

    assert "already taken" in page.text
    assert study.cases.included().count() == 1


def test_a_computed_rule_proposes_and_a_manager_excludes(db, client_of):
    study = make_study("tibial_slope")
    reader, manager = make_member(study), client_of(make_member(study, "manager"))
    blinded = client_of(make_member(study, "manager", "reader"))
    short, long, unread = make_cases(study, 3)
    make_reading(reader, short, knee(400)), make_reading(reader, long, knee(700))
    schedule_refresh(study)

    manager.post(reverse("rounds:find_exclusions", args=[study.slug]))
    run_jobs()

    summary = reverse("rounds:screening", args=[study.slug])
    assert [c.get(summary).context["computed"][0][1] for c in (manager, blinded)] == [
        [short.pk],
        [],
    ]
    assert study.cases.included().count() == 3
    form = {"rule": "short_tibia", "case": [short.pk, unread.pk]}
    manager.post(reverse("rounds:exclude_proposed", args=[study.slug]), form)
    assert study.cases.get(exclusion_reason="Tibia shorter than 3A") == short
