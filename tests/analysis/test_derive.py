import pytest

from annotate.analysis import derive
from annotate.analysis.models import Change, Consensus, Measurements
from annotate.analysis.refresh import invalidate, schedule_refresh
from annotate.reading.models import Reading
from tests.factories import TPLO_MARKS, make_case, make_member, make_reading, make_study, points


@pytest.fixture
def study(db):
    return make_study("tplo")


def moved(x):
    return TPLO_MARKS | points(tuberosity=(x, 420))


def refreshed(study):
    schedule_refresh(study)
    derive.bring_up_to_date(study)
    assert not Change.objects.exists()


def recalibrate(study, spacing):
    study.cases.update(spacing_x_mm=spacing, spacing_y_mm=spacing)
    invalidate(study, study.cases.all())


def test_a_reading_gets_its_values_and_is_its_own_consensus(study, reader):
    make_reading(reader, make_case(study))
    refreshed(study)
    stored, consensus = Measurements.objects.get(), Consensus.objects.get()
    assert stored.values["tpa"] == pytest.approx(26.565, abs=1e-3)
    assert (stored.values["saw_size"], stored.units["rotation"]) == (15, "mm")
    assert (consensus.values, consensus.disagreement) == (stored.values, None)
    single = {"method": "single", "readers": [reader.pk], "spread": None}
    assert consensus.provenance["eminence"] == single


def test_an_undefined_value_has_its_reason(study, reader):
    make_reading(reader, make_case(study, spacing=None))
    refreshed(study)
    stored = Measurements.objects.get()
    assert stored.values["saw_size"] is None
    assert "scale" in stored.notes["saw_size"]


def test_modes_are_never_mixed_and_an_adjudicator_is_preferred(study):
    case, (a, b) = make_case(study), (make_member(study) for _ in range(2))
    make_reading(a, case, moved(300))
    make_reading(b, case, moved(320))
    make_reading(a, case, moved(400), round=2, mode="assisted")
    make_reading(b, case, moved(900), purpose="concordance")
    refreshed(study)
    assert Consensus.objects.get(preferred=True).basis == "blind"
    make_reading(b, case, points(tuberosity=(305, 420)), purpose="adjudication")
    refreshed(study)
    found = {
        c.basis: (c.marks["tuberosity"]["points"][0][0], c.preferred)
        for c in case.consensuses.all()
    }
    assert found == {"blind": (310, False), "assisted": (400, False), "adjudicated": (305, True)}
    assert Consensus.objects.get(preferred=True).values["tpa"] == pytest.approx(26.565, abs=1e-3)


def test_disagreement_ranks_cases_alike_with_and_without_a_scale(study):
    a, b = make_member(study), make_member(study)
    unseen = TPLO_MARKS | {"tuberosity": {"points": []}}
    for spacing, other in ((0.1, moved(320)), (None, moved(320)), (0.1, moved(302)), (0.1, unseen)):
        case = make_case(study, spacing=spacing)
        make_reading(a, case)
        make_reading(b, case, other)
    refreshed(study)
    scaled, unscaled, close, hidden = (c.disagreement for c in Consensus.objects.order_by("case"))
    assert hidden > scaled == pytest.approx(unscaled)
    assert close == pytest.approx(scaled / 10)


def test_values_without_points_are_kept_and_have_a_consensus(study):
    case = make_case(study)
    for tpa, saw in ((20, 15), (22, 18), (30, 18)):
        reading = make_reading(make_member(study), case, {})
        values = {"tpa": [tpa, "deg", ""], "saw_size": [saw, "mm", ""]}
        Reading.objects.filter(pk=reading.pk).update(values=values)
    refreshed(study)
    assert Measurements.objects.get(reading=reading).values["tpa"] == 30
    assert Consensus.objects.get().values == {"tpa": 22, "saw_size": 18, "rotation": None}


@pytest.mark.parametrize("overtaken", [False, True], ids=["alone", "by another worker"])
def test_a_calibration_that_changes_during_the_work_wins(study, reader, monkeypatch, overtaken):
    case = make_case(study)
    make_reading(reader, case)
    schedule_refresh(study, case.pk)
    compute = derive._compute

    def interrupted(*arguments):
        result = compute(*arguments)
        monkeypatch.undo()
        recalibrate(study, 0.2)
        if overtaken:
            derive.bring_up_to_date(study)
        return result

    monkeypatch.setattr(derive, "_compute", interrupted)
    derive.bring_up_to_date(study)
    assert Measurements.objects.get().values["saw_size"] == 30
    assert Consensus.objects.get().values["saw_size"] == 30


def test_a_reading_that_arrives_during_the_work_joins_the_consensus(study, reader, monkeypatch):
    case = make_case(study)
    make_reading(reader, case)
    compute = derive._compute

    def interrupted(*arguments):
        result = compute(*arguments)
        monkeypatch.undo()
        make_reading(make_member(study), case, moved(320))
        schedule_refresh(study, case.pk)
        return result

    monkeypatch.setattr(derive, "_compute", interrupted)
    refreshed(study)
    assert Consensus.objects.get().marks["tuberosity"]["points"] == [[310, 420]]


def test_queries_do_not_grow_with_the_readings(study, reader, django_assert_max_num_queries):
    for _ in range(40):
        case = make_case(study)
        make_reading(reader, case)
        schedule_refresh(study, case.pk)
    with django_assert_max_num_queries(22):
        derive.bring_up_to_date(study)
    assert Measurements.objects.count() == Consensus.objects.count() == 40
