import numpy as np
import pytest

from morphometry.protocols import BUILTIN_NAMES, evaluate_batch, measure_arrays, stack_readings
from tests.protocols.readings import SLOPE, TPLO, builtin, drawn, notes, values


def test_a_batch_agrees_with_single_readings_across_chunks_and_path_lengths():
    protocol = builtin("tibial_slope")
    readings = [SLOPE, drawn(protocol), {}, SLOPE | {"tubercle": {"points": []}}]
    spacings = [None, (1, 1.1), (1, 1), (0.3, 0.3)]
    batch = evaluate_batch(protocol, readings * 70, spacings * 70)
    for row in (0, 1, 258, 279):
        single = protocol, readings[row % 4], spacings[row % 4]
        found = {
            key: None if np.isnan(column[row]) else column[row]
            for key, column in batch.values.items()
        }
        assert found == pytest.approx(values(*single))
        assert {key: column[row] for key, column in batch.notes.items()} == notes(*single)


def test_leading_axes_broadcast():
    inputs = {key: np.array(mark["points"][0], float) for key, mark in TPLO.items()}
    inputs["tuberosity"] = np.tile(inputs["tuberosity"], (4, 3, 1))
    found = measure_arrays(builtin("tplo"), inputs, (0.1, 0.1))
    assert found["tpa"] == pytest.approx(np.full((4, 3), 26.56505))


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_torch_gives_the_same_values_and_finite_gradients_beside_undefined_rows(name):
    import torch

    protocol = builtin(name)
    good = drawn(protocol)
    collapsed = {
        key: mark | {"points": [[1, 1]] * len(mark["points"])} for key, mark in good.items()
    }
    arrays = stack_readings(protocol, [good, collapsed, {}], [None] * 3).inputs
    tensors = {key: torch.tensor(array, requires_grad=True) for key, array in arrays.items()}
    found = measure_arrays(protocol, tensors, (1, 1))
    for key, expected in measure_arrays(protocol, arrays, (1, 1)).items():
        np.testing.assert_allclose(found[key].detach(), expected, atol=1e-9)
    sum(value.nansum() for value in found.values()).backward()
    gradients = [tensor.grad for tensor in tensors.values() if tensor.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert any(gradient[0].any() for gradient in gradients)
