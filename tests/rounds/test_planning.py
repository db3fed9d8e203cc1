import pytest
from django.urls import reverse

from annotate.rounds.planning import change_round, create_round, delete_round
from annotate.rounds.queue import next_assignment
from annotate.studies.upkeep import lock_study
from morphometry.errors import InputError
from tests.factories import make_case, make_member, make_study
from tests.rounds.steps import make_cases, read

TWO_CIRCLES = ["plateau_anterior", "plateau_posterior", "circle_proximal", "circle_distal"]


@pytest.fixture
def post(study, manager, client_of):
    def posted(name, *args, query="", **fields):
        url = reverse(f"rounds:{name}", args=[study.slug, *args]) + query
        return client_of(manager).post(url, fields, follow=True)

    return posted


@pytest.fixture
def everything(study):
    return {"mode": "blind", "inputs": list(study.protocol.inputs_by_key)}


def test_the_calculator_gives_bonetts_example_and_saves_it(study, post):
    # Bonett (2002): four raters, an ICC of 0.85 and a width of 0.2 need 20 subjects.
    post("design", method="precision", icc=0.85, readers=4, width=0.2, lowest_icc=0.6, power=0.8)

    study.refresh_from_db()
    assert study.plan["cases"] == 20
    assert "20 cases" in study.plan["sentence"]


def test_an_impossible_plan_is_explained(study, post):
    page = post("design", method="test", icc=0.5, readers=2, width=0.2, lowest_icc=0.6, power=0.8)

    study.refresh_from_db()
    assert "below the expected ICC" in page.text
    assert study.plan == {}


def test_a_round_can_ask_only_for_the_two_circle_method(db, client_of):
    study = make_study("tibial_slope")
    url = reverse("rounds:edit", args=[study.slug, study.rounds.get().pk])
    client = client_of(make_member(study, "manager"))

    needs = client.get(url).context["form"].inputs_by_measurement()
    client.post(url, {"mode": "blind", "inputs": needs["Slope (two circles)"]})

    round_ = study.rounds.get()
    assert round_.inputs == TWO_CIRCLES
    assert [entry.key for entry in round_.measurable(study.protocol)] == ["slope_circles"]


@pytest.mark.parametrize("inputs", [["femur", "tibia"], ["femoral_head_top", "tibial_plafond"]])
def test_outlines_and_the_points_derived_from_them_give_the_same(db, inputs):
    study = make_study("single_limb")
    round_ = create_round(study=study, actor=None, inputs=inputs)

    assert "length" in [entry.key for entry in round_.measurable(study.protocol)]


def test_a_repeat_round_is_added_through_its_page(study, post, everything):
    first = study.rounds.get()

    page = post("new", query="?kind=repeat", repeats=first.pk, washout_days=28, **everything)

    second = study.rounds.get(number=2)
    assert (second.repeats, second.washout_days, second.inputs) == (first, 28, [])
    assert "28 days, for each reader and case" in page.text


def test_the_blind_share_is_typed_in_percent(study, post, everything):
    post("new", **everything | {"mode": "assisted", "blind_share": 50})

    assert study.rounds.get(number=2).blind_share == 0.5


def test_readings_fix_a_rounds_mode_but_not_its_readers(study, reader, post):
    make_case(study)
    read(reader)
    round_ = study.rounds.get()

    with pytest.raises(InputError, match="has readings"):
        change_round(round_=round_, actor=None, mode="assisted")
    post("edit", round_.pk, mode="assisted", inputs=["eminence"], readers_per_case=2)

    round_.refresh_from_db()
    assert (round_.mode, round_.inputs, round_.readers_per_case) == ("blind", [], 2)


def test_the_limit_cannot_fall_below_what_a_case_has(study, reader):
    make_case(study)
    read(reader), read(make_member(study))

    with pytest.raises(InputError, match="already have more"):
        change_round(round_=study.rounds.get(), actor=None, readers_per_case=1)


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"inputs": ["nasion"]}, "no input nasion"),
        ({"subset_size": 4}, "4 cases cannot be drawn from 3"),
        ({"readers_per_case": 0}, "1 to 100 readers"),
        ({"mode": "assisted", "blind_share": float("nan")}, "read blind"),
        ({"reader_ids": [0]}, "study's members"),
        ({"purpose": "adjudication"}, "reading or for concordance"),
        ({"purpose": "concordance", "subset_size": 1}, "as the reference"),
    ],
)
def test_bad_settings_are_refused_and_add_nothing(study, chosen, cause):
    make_cases(study, 3)

    with pytest.raises(InputError, match=cause):
        create_round(study=study, actor=None, **chosen)
    assert study.rounds.count() == 1


def test_a_round_cannot_repeat_another_studys(study):
    with pytest.raises(InputError, match="of its study"):
        create_round(study=study, actor=None, repeats=make_study().rounds.get())


def test_a_round_is_closed_and_reopened_through_its_page(study, reader, post):
    make_case(study)

    post("act", study.rounds.get().pk, action="close")
    assert next_assignment(reader=reader) is None
    post("act", study.rounds.get().pk, action="reopen")
    assert next_assignment(reader=reader)


def test_only_an_unread_round_can_be_deleted(study, reader):
    make_case(study)
    second = create_round(study=study, actor=None)
    read(reader, most=1)

    delete_round(round_=second, actor=None)
    with pytest.raises(InputError, match="only be closed"):
        delete_round(round_=study.rounds.get(), actor=None)


def test_a_locked_study_gets_no_new_round(study, post, everything):
    lock_study(study=study, actor=None)

    assert "is locked" in post("new", **everything).text
    assert study.rounds.count() == 1


def test_resizing_a_concordance_round_keeps_the_films_that_were_set_aside(study, reader):
    make_cases(study, 40)
    set_aside = {make_case(study, for_concordance=True) for _ in range(3)}
    round_ = create_round(
        study=study, purpose="concordance", actor=None, subset_size=3, reference=reader, tolerance=1
    )

    change_round(round_=round_, actor=None, subset_size=4)
    assert set(round_.subset.all()) > set_aside
    change_round(round_=round_, actor=None, subset_size=2)
    assert set(study.cases.filter(for_concordance=True)) == set(round_.subset.all())
