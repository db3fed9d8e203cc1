import re
from pathlib import Path

import pytest

from morphometry.protocols import load_protocol
from morphometry.protocols.functions import FUNCTIONS
from tests.protocols.readings import points, values

PAGE = (Path(__file__).parents[2] / "docs" / "protocols.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.S)[1]


def test_the_example_file():
    marks = points(shoulder=(0, 0), elbow=(0, 10), wrist=(10, 20))
    found = values(load_protocol(example("yaml")), marks)
    assert found == {"carrying_angle": pytest.approx(45), "alignment": "wide"}


def test_the_python_example():
    exec(example("python"), names := {})
    assert names["values"]


def test_every_function_is_described():
    assert [f.name for f in FUNCTIONS if not re.search(f"`{f.name}[(`]", PAGE)] == []
