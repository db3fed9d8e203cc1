import gzip
import io

import numpy as np
import pytest
from PIL import Image

from morphometry.imaging.pictures import thumbnail, to_png
from morphometry.imaging.tiles import Pyramid, build_pyramid, decode_tile, encode_tile, halve
from tests.imaging.files import noise, ramp


def test_a_tile_is_gzipped_zigzagged_differences_in_byte_planes():
    pixels = np.array([[3, 2, 302], [65535, 0, 0]], np.uint16)
    # The differences are 3, −1, 300 and −1, 1, 0.
    low, high = [6, 1, 600 - 512, 1, 2, 0], [0, 0, 2, 0, 0, 0]
    assert gzip.decompress(encode_tile(pixels)) == bytes(low + high)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("height", "width", "levels"), [(1, 1, 1), (512, 512, 1), (513, 7, 2), (600, 1025, 3)]
)
def test_the_pyramid_is_lossless(dtype, height, width, levels):
    pixels = noise(0, height, width, dtype)
    data = build_pyramid(pixels)
    pyramid = Pyramid(width, height, 8 * pixels.itemsize)

    def read(offset, length):
        return data[offset : offset + length]

    assert pyramid.levels == levels
    assert np.array_equal(pyramid.read_level(read), pixels)
    for level in range(levels):
        column, row = (count - 1 for count in pyramid.grid(level))
        corner = pixels[512 * row :, 512 * column :]
        tile = pyramid.read_tile(read, level, column, row)
        assert np.array_equal(decode_tile(tile, corner.shape[1], pyramid.bits), corner)
        assert not pyramid.has_tile(level, column + 1, row)
        pixels = halve(pixels)
    assert not pyramid.has_tile(levels, 0, 0)


def test_halving_averages_blocks_from_the_origin_without_overflow():
    pixels = np.array([[255, 255, 10], [255, 251, 20], [0, 4, 7]], np.uint8)
    assert halve(pixels).tolist() == [[254, 15], [2, 7]]


def test_a_thumbnail_keeps_the_shape_and_uses_the_window():
    image = Image.open(io.BytesIO(thumbnail(ramp(300, 600), (0, 4095), 256)))
    assert image.size == (256, 128)
    assert np.mean(image) == pytest.approx(127.5, abs=1)


def test_a_png_keeps_sixteen_bits():
    assert np.array_equal(Image.open(io.BytesIO(to_png(ramp()))), ramp())
