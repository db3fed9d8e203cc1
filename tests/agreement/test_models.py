import numpy as np
import pytest

from morphometry.agreement.study.analysis import analyse
from tests.agreement.studies import marks, panel, reaches, read, table_of


@pytest.mark.parametrize(
    ("noise", "verdict"), [(0.3, "interchangeable"), (3, "not interchangeable")]
)
def test_a_model_is_judged_by_the_readers_own_scatter(noise, verdict):
    random = np.random.default_rng(0)
    truth = random.normal(50, 5, (60, 1))
    readers, model = random.normal(truth, 1, (60, 3)), random.normal(truth, noise)
    cases = [[*panel(r), read("m", own, "model")] for r, [own] in zip(readers, model, strict=True)]
    score = analyse(table_of(cases)).models["m"]
    found = score.measurements["reach"].equivalence
    between = np.mean((readers - np.roll(readers, 1, axis=1)) ** 2)
    assert found.index.value == pytest.approx(np.mean((readers - model) ** 2) - between)
    assert found.verdict == score.all_points.equivalence.verdict == verdict
    others = readers[:, 1:].mean(axis=1)
    assert found.left_out[0].reader_error == pytest.approx(np.abs(readers[:, 0] - others).mean())
    assert found.left_out[0].model_error == pytest.approx(np.abs(model[:, 0] - others).mean())


def test_a_model_is_not_scored_on_what_it_pre_filled():
    model = read("m", 50, "model")
    pre_filled = [read("a", 50, "assisted"), read("j", 50, "adjudicated"), model]
    score = analyse(table_of([pre_filled, [read("b", 53), *pre_filled]])).models["m"]
    assert (score.cases, score.landmarks["tip"].mean_radial_error) == (1, 3)


def assisted_study(randomised):
    """Assisted readers end halfway between the suggestion and where they would have gone."""
    cases = []
    for at, (suggested, own) in enumerate(reaches(200, 2)):
        mode, reach = ("blind", own) if at % 2 else ("assisted", (suggested + own) / 2)
        shown = {"suggestion": marks(suggested), "randomised": randomised}
        cases.append([read("a", reach, mode, seconds=20 + at % 5 + 30 * (at % 2), **shown)])
    return analyse(table_of(cases)).assistance


def test_anchoring_is_found_in_randomised_cases():
    found = assisted_study(randomised=True)
    assert found.anchoring.assisted / found.anchoring.blind == pytest.approx(0.5, abs=0.12)
    assert found.anchoring.difference.ci[1] < 0
    assert found.seconds.difference.value == pytest.approx(-30)
    assert (found.corrections["tip"].moved > 95, found.corrections["base"].moved) == (True, 0)


def test_anchoring_is_not_guessed_from_other_cases():
    difference = assisted_study(randomised=False).anchoring.difference
    assert difference.value is None
    assert "randomised" in difference.reason


def test_a_flag_is_scored_against_real_errors():
    # The tolerance is 1 mm: three real errors, of which one is flagged, and one false alarm.
    errors, flags = [5, -5, 2, 1, 0, 0, 0], [True, False, False, True, False, False, False]
    cases = [
        [read("a", 50), read("m", 50 + error, "model", flagged=flag), read("n", 50, "model")]
        for error, flag in zip(errors, flags, strict=True)
    ]
    models = analyse(table_of(cases)).models
    flag = models["m"].measurements["reach"].flag
    assert (flag.sensitivity.value, flag.specificity.value) == (1 / 3, 3 / 4)
    assert models["n"].measurements["reach"].flag is None
