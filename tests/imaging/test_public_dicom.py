import hashlib
import json

import numpy as np
import pytest

from morphometry.errors import InputError
from morphometry.imaging import ChooseFrameError, dicom, read_image
from tests.public_data import public

FOLDER = public("files/dicom")
MANIFEST = json.loads((FOLDER / "manifest.json").read_text())


def entries(expected):
    chosen = [entry for entry in MANIFEST if entry["expected"].startswith(expected)]
    return pytest.mark.parametrize("entry", chosen, ids=lambda entry: entry["file"])


@entries("import")
def test_the_stored_values_are_those_of_the_manifest(entry):
    expected = entry["pixels"]
    dataset = dicom.parse((FOLDER / entry["file"]).read_bytes())
    rgb = "not converted" not in expected["values"]
    frames = [dicom.stored_values(dataset, n, rgb=rgb)[0] for n in range(entry["frames"])]
    values = (np.stack(frames) if len(frames) > 1 else frames[0]).astype(expected["dtype"])

    assert list(values.shape) == expected["shape"]
    if "sha256" in expected:
        assert hashlib.sha256(values.tobytes()).hexdigest() == expected["sha256"]
    else:
        tolerance = expected["tolerance"]
        assert int(values.min()) == pytest.approx(expected["min"], abs=tolerance["min_max"])
        assert int(values.max()) == pytest.approx(expected["max"], abs=tolerance["min_max"])
        assert values.mean() == pytest.approx(expected["mean"], abs=tolerance["mean"])


@entries("import")
def test_the_size_and_spacing_are_those_of_the_manifest(entry):
    film = read_image(FOLDER / entry["file"], frame=1)

    assert film.pixels.shape == (entry["rows"], entry["columns"])
    assert film.frames == entry["frames"]
    assert film.spacing_source == entry["spacing_source"]
    spacing = film.spacing and film.spacing._asdict()
    assert spacing == pytest.approx(entry["spacing_mm"], abs=1e-9)


@entries("refuse")
def test_a_refusal_names_the_file_and_the_cause(entry):
    cause = entry["expected"].removeprefix("refuse: ")
    with pytest.raises(InputError, match=f"{entry['file']}.*{cause}"):
        read_image(FOLDER / entry["file"])


@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])
def test_no_file_that_is_cut_short_is_accepted(entry):
    data = (FOLDER / entry["file"]).read_bytes()
    with pytest.raises(InputError):
        read_image(data[: len(data) * 4 // 5], frame=1)


def test_several_frames_ask_which_one():
    path = FOLDER / "sc_rle_rgb_2_frames.dcm"
    for frame in (None, 0, 3):
        with pytest.raises(ChooseFrameError, match="2 frames") as raised:
            read_image(path, frame=frame)
        assert raised.value.frames == 2
    assert read_image(path, frame=1).digest() != read_image(path, frame=2).digest()


def test_the_spine_of_a_monochrome1_chest_is_brighter_than_its_lung():
    pixels = read_image(FOLDER / "cr_chest_no_preamble").pixels
    assert pixels[250:300, 210:230].mean() > 1.5 * pixels[150:200, 100:140].mean()


def test_three_encodings_of_one_image_have_one_digest():
    names = ["mr_implicit_signed.dcm", "mr_big_endian_signed.dcm", "mr_rle_signed.dcm"]
    assert len({read_image(FOLDER / name).digest() for name in names}) == 1
