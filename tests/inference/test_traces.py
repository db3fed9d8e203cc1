import numpy as np
import pytest

from inference.layout import Part
from inference.traces import from_slots

LINE = Part(key="cortex", kind="line", template=[(0, 0), (60, 0)])


def line(*heights):
    return np.array([[10.0 * index, height] for index, height in enumerate(heights)])


STRAIGHT, BUMP = line(0, 0, 0, 0, 0, 0, 0), line(0, 0, 0, 8, 0, 0, 0)


def test_a_slot_that_jumped_off_its_line_is_left_out():
    assert from_slots(LINE, BUMP, STRAIGHT).tolist() == [[x, 0] for x in (0, 10, 20, 40, 50, 60)]


@pytest.mark.parametrize(
    ("slots", "typical"),
    [
        (BUMP, BUMP),
        (line(0, 0, 0, 0, 9, 18, 27), STRAIGHT),
        (line(0, 9, 14, 16, 14, 9, 0), STRAIGHT),
    ],
    ids=["a usual bump", "a corner", "a bend"],
)
def test_a_line_keeps_its_true_shape(slots, typical):
    assert from_slots(LINE, slots, typical).tolist() == slots.tolist()
