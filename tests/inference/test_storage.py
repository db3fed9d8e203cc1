import contextlib
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from inference.layout import Layout, Part
from inference.model import load_model
from inference.storage import Description, read_description, with_notes
from morphometry.errors import InputError
from tests.inference.phantoms import PROTOCOL

DESCRIPTION = Description(kind="quick", layout=Layout(parts=[Part(key="tip", kind="point")]))
FILE = safetensors.numpy.save({"weights": np.arange(3.0)}, DESCRIPTION.as_metadata())


def test_notes_are_replaced_and_the_file_stays_safetensors():
    noted = with_notes(FILE, {"card": "Größe"})
    assert read_description(noted).notes == {"card": "Größe"}
    assert safetensors.numpy.load(noted)["weights"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        FILE[:-1],
        FILE.replace(b'format\\":2', b'format\\":3'),
        pickle.dumps({"weights": 1}),
        safetensors.numpy.save({"weights": np.zeros(1)}),
        (10**5).to_bytes(8, "little") + b"[" * 10**5,
    ],
    ids=["empty", "cut short", "newer", "pickle", "foreign", "nested"],
)
def test_what_is_not_a_model_is_refused(data):
    with pytest.raises(InputError, match="not a Fiducial model"):
        read_description(data)


def test_a_file_with_the_wrong_tensors_is_refused():
    with pytest.raises(InputError, match="not a Fiducial model"):
        load_model(FILE, PROTOCOL)


@given(st.integers(0, len(FILE)), st.binary(max_size=4))
def test_damage_gives_no_other_error(position, junk):
    with contextlib.suppress(InputError):
        damaged = FILE[:position] + junk + FILE[position + len(junk) :]
        assert read_description(damaged).kind == "quick"


def test_the_web_process_can_use_these_modules_without_torch_or_scipy():
    code = (
        "import sys, inference.examples, inference.ordering, inference.scoring, inference.storage;"
        "import inference.tensors;"
        "sys.exit('torch' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
