import pytest

from annotate.cases.models import Case
from annotate.learning import loop, schedule, suggesting
from annotate.learning.erasure import forget_cases
from annotate.learning.versions import make_current
from annotate.rounds.queue import next_assignment
from inference.examples import Prediction
from morphometry.protocols import builtin_source, load_protocol


@pytest.mark.parametrize(
    ("labelled", "milestone"), [(0, 0), (1, 1), (4, 2), (5, 5), (19, 10), (49, 20), (730, 500)]
)
def test_milestones(labelled, milestone):
    assert loop.milestone(labelled) == milestone


def test_one_reading_is_enough_to_pre_fill_a_campaign(campaign):
    campaign.study.rounds.update(blind_share=0)
    campaign.film()
    campaign.label(x=30)
    campaign.work()
    assignment = next_assignment(reader=campaign.reader)
    assert assignment.mode == "assisted"
    assert assignment.suggestion.marks["wrist"]["points"] == [[30, 20]]
    assert campaign.current.card["scores"] == {}


def test_it_retrains_at_milestones_only(campaign):
    for _ in range(6):
        campaign.label()
        campaign.work()
    versions = campaign.study.model_versions.order_by("number")
    assert [version.card["films"] for version in versions] == [1, 2, 5]
    assert campaign.current.number == 3


def test_a_blind_study_does_not_train_unasked(lab):
    lab.label(2)
    lab.work()
    assert lab.current is None


def test_the_most_doubtful_case_is_served_first_and_flagged(campaign):
    campaign.study.rounds.update(blind_share=0)
    cases = [campaign.film(doubt=doubt) for doubt in (0.5, 2.5, 1.0)]
    campaign.label()
    campaign.work()
    suggestion = next_assignment(reader=campaign.reader).suggestion
    assert suggestion.case == cases[1]
    assert "unsure" in suggestion.flags[0]
    assert campaign.current.suggestions.get(case=cases[0]).flags == []


def test_a_new_version_pre_fills_before_it_is_scored_on_the_test_cases(campaign):
    campaign.label(split="test")
    campaign.label()
    campaign.work()
    titles = schedule.model_jobs(campaign.study).order_by("pk").values_list("title", flat=True)
    assert [title.split()[0] for title in titles[:3]] == ["Training", "Making", "Scoring"]


def test_rolling_back_makes_an_earlier_version_current(campaign):
    for _ in range(2):
        campaign.label()
        campaign.work()
    make_current(version=campaign.study.model_versions.get(number=1), actor=campaign.manager)
    campaign.work()
    assert campaign.current.number == 1


def test_a_doubtful_film_comes_first_however_many_were_suggested_before_it(campaign, monkeypatch):
    monkeypatch.setattr(suggesting, "POOL", 3)
    monkeypatch.setattr(suggesting, "RANKED", 1)
    campaign.study.rounds.update(blind_share=0)
    for _ in range(4):
        campaign.film(doubt=0.5)
    campaign.label()
    campaign.work()
    late = campaign.film(doubt=2.5)
    schedule.schedule_learning(campaign.study)
    campaign.work()
    assert next_assignment(reader=campaign.reader).case == late


def test_erasing_what_the_current_model_learned_from_trains_another(campaign):
    campaign.label(2)
    campaign.work()
    (erased,) = campaign.label()
    loop.start_training(study=campaign.study, actor=None, kind="quick")
    campaign.work()
    cases = campaign.study.cases.filter(pk=erased.pk)
    forget_cases(campaign.study, cases)
    cases.update(exclusion_reason="Erased")
    campaign.work()
    assert (campaign.current.number, campaign.current.card["films"]) == (3, 2)


def test_the_first_model_waits_for_a_case_that_it_may_learn_from(campaign):
    campaign.film(patient_key="dog", split="test")
    campaign.label(patient_key="dog")
    campaign.label(split="validation")
    campaign.work()
    campaign.label()
    campaign.work()
    assert campaign.current.card["films"] == 1


def test_a_film_that_the_model_cannot_take_is_read_blind_and_holds_up_no_other(campaign):
    campaign.study.rounds.update(blind_share=0)
    odd, usual = campaign.film(doubt=0), campaign.film()
    campaign.label()
    campaign.work()
    first = next_assignment(reader=campaign.reader)
    second = next_assignment(reader=campaign.reader, besides=[first.token])
    assert [(turn.case, turn.mode) for turn in (first, second)] == [
        (usual, "assisted"),
        (odd, "blind"),
    ]


@pytest.mark.parametrize(("count", "words"), [(2, "Sella, Nasion"), (4, "4 landmarks")])
def test_a_flag_names_a_few_doubtful_landmarks_and_counts_more(count, words):
    protocol = load_protocol(builtin_source("cephalometric"))
    marks = {i.key: {"points": [[5, 5]], "uncertainty": 9} for i in protocol.inputs[:count]}
    flags = suggesting.flags(Prediction(marks, 0, []), Case(width=100, height=100), protocol)
    assert flags == [f"The model is unsure of {words}."]
