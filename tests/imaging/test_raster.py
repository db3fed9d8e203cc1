import io
import struct
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from morphometry.errors import InputError
from morphometry.imaging import ChooseFrameError, read_image
from tests.imaging.files import dicom, noise, picture, ramp

KINDS = ["PNG", "TIFF", "BMP", "WEBP", "JPEG"]


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "WEBP"])
@pytest.mark.parametrize("channels", [1, 3])
def test_eight_bits_are_read_exactly_with_no_scale(kind, channels):
    pixels = np.dstack([noise()] * channels).squeeze()
    film = read_image(picture(pixels, kind, lossless=True, dpi=(300, 300)))
    assert np.array_equal(film.pixels, noise())
    assert (film.bits, film.spacing, film.spacing_source) == (8, None, "none")


@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.tiff_encode])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_are_all_kept(encode, channels):
    grey = noise(dtype=np.uint16)
    film = read_image(bytes(encode(np.dstack([grey] * channels).squeeze())))
    assert np.array_equal(film.pixels, grey)


def test_a_big_endian_tiff_is_read():
    grey = noise(dtype=np.uint16)
    assert np.array_equal(read_image(picture(grey.astype(">u2"), "TIFF")).pixels, grey)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_white_is_zero_tiff_is_inverted(dtype):
    data = imagecodecs.tiff_encode(ramp(top=255, dtype=dtype), photometric="miniswhite")
    assert np.array_equal(read_image(bytes(data)).pixels, 255 - ramp(top=255))


def test_floats_are_stretched_over_sixteen_bits():
    pixels = read_image(picture(ramp(top=0.5, dtype=np.float32), "TIFF")).pixels
    assert np.abs(pixels - ramp(top=65535, dtype=float)).max() <= 0.51


def test_what_is_transparent_stays_hidden():
    white_but_clear = np.full((4, 4, 4), (255, 255, 255, 0), np.uint8)
    assert read_image(picture(white_but_clear)).pixels.max() == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(kind, orientation):
    """In Label Studio #6608 it swapped width and height under the labels."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = picture(noise(), kind, exif=exif, lossless=True)

    film = read_image(data)

    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("L")
    assert (film.width, film.height) == ((24, 32) if orientation > 4 else (32, 24))
    assert np.array_equal(film.pixels, upright)
    if film.jpeg:
        assert np.array_equal(read_image(film.jpeg).pixels, upright)


@pytest.mark.parametrize("progressive", [False, True])
def test_the_kept_jpeg_has_the_same_pixels_and_no_metadata(progressive):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "secret"
    options = {"exif": exif, "comment": b"secret \xff\xd9", "xmp": b"secret"}
    data = picture(noise(), "JPEG", progressive=progressive, restart_marker_blocks=2, **options)

    film = read_image(data + b"secret trailer")

    assert b"secret" not in film.jpeg
    assert np.array_equal(film.pixels, Image.open(io.BytesIO(data)))


def test_a_tiff_with_pages_asks_which_one():
    data = picture(noise(0), "TIFF", save_all=True, append_images=[Image.fromarray(noise(1))])
    with pytest.raises(ChooseFrameError):
        read_image(data)
    assert np.array_equal(read_image(data, frame=2).pixels, noise(1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_refused(kind):
    data = picture(noise(height=200), kind)
    with pytest.raises(InputError, match="truncated"):
        read_image(data[: len(data) // 2])


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"case,x\n1,2", "not an image")])
def test_other_files_are_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_image(data)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.png: the file cannot be read"):
        read_image(tmp_path / "gone.png")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_huge_declared_size_is_refused(side):
    data = bytearray(picture(noise()))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit"):
        read_image(bytes(data))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    original=st.sampled_from([dicom(), *(picture(noise(), kind) for kind in KINDS)]),
    changes=st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_an_image_or_a_refusal(original, changes):
    data = bytearray(original)
    for offset, value in changes:
        data[offset % len(data)] = value
    with suppress(InputError):
        film = read_image(bytes(data))
        assert film.pixels.ndim == 2
        assert film.window[0] < film.window[1]


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"keep_rgb": True}]
)
def test_a_jpeg_keeps_the_pixels_that_stored_digests_were_made_from(options):
    content = picture(np.dstack([noise(seed) for seed in range(3)]), "JPEG", **options)
    by_pillow = Image.open(io.BytesIO(content))
    by_pillow.draft("L", None)

    assert np.array_equal(read_image(content).pixels, by_pillow)
