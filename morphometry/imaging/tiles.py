"""The lossless pyramid that the viewer draws from.

Level 0 is the image, and each further level halves it, rounding up, until it fits one tile. A
tile is a gzip stream that browsers inflate by themselves. Inside, each pixel is its difference
from its left neighbour (from 0 at the start of a row), zigzagged so that small differences are
small numbers; 16-bit tiles hold all low bytes, then all high bytes.

A pyramid is one file: a table of little-endian 64-bit offsets, one more than there are tiles,
and then the tiles, level by level and row by row. So any tile is two short reads away.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from morphometry.imaging.radiograph import Pixels

TILE = 512
_GZIP = 16 + zlib.MAX_WBITS
_OFFSET_BYTES = 8

ReadRange = Callable[[int, int], bytes]
"""Reads a number of bytes (the second argument) from an offset (the first) of a pyramid file."""


class Pyramid(NamedTuple):
    """Where things are in the pyramid file of an image of this shape."""

    width: int
    height: int
    bits: int

    @property
    def levels(self) -> int:
        return ((max(self.width, self.height) - 1) // TILE).bit_length() + 1

    def size(self, level: int) -> tuple[int, int]:
        return -(-self.width >> level), -(-self.height >> level)

    def grid(self, level: int) -> tuple[int, int]:
        """The numbers of columns and of rows of tiles."""
        width, height = self.size(level)
        return -(-width // TILE), -(-height // TILE)

    def has_tile(self, level: int, column: int, row: int) -> bool:
        if not 0 <= level < self.levels:
            return False
        columns, rows = self.grid(level)
        return 0 <= column < columns and 0 <= row < rows

    def read_tile(self, read: ReadRange, level: int, column: int, row: int) -> bytes:
        """A tile as it is sent."""
        number = self._first_tile(level) + row * self.grid(level)[0] + column
        start, end = struct.unpack("<2Q", read(number * _OFFSET_BYTES, 2 * _OFFSET_BYTES))
        return read(start, end - start)

    def read_level(self, read: ReadRange, level: int = 0) -> Pixels:
        """The pixels of a whole level, in two reads."""
        first, following = self._first_tile(level), self._first_tile(level + 1)
        table = read(first * _OFFSET_BYTES, (following - first + 1) * _OFFSET_BYTES)
        offsets = [offset for (offset,) in struct.iter_unpack("<Q", table)]
        data = read(offsets[0], offsets[-1] - offsets[0])
        pixels = np.empty(self.size(level)[::-1], f"u{self.bits // 8}")
        for number, tile in enumerate(_cut(pixels)):
            start, end = offsets[number] - offsets[0], offsets[number + 1] - offsets[0]
            tile[:] = decode_tile(data[start:end], tile.shape[1], self.bits)
        return pixels

    def _first_tile(self, level: int) -> int:
        return sum(columns * rows for columns, rows in map(self.grid, range(level)))


def build_pyramid(pixels: Pixels) -> bytes:
    tiles = [encode_tile(tile) for tile in _cut(pixels)]
    while max(pixels.shape) > TILE:
        pixels = halve(pixels)
        tiles += map(encode_tile, _cut(pixels))
    offsets = accumulate(map(len, tiles), initial=(len(tiles) + 1) * _OFFSET_BYTES)
    return b"".join([struct.pack(f"<{len(tiles) + 1}Q", *offsets), *tiles])


def halve(pixels: Pixels) -> Pixels:
    """The mean of each 2 × 2 block; an odd last row or column stands for its own block."""
    height, width = pixels.shape
    if height % 2 or width % 2:
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2)), mode="edge")
    rows = np.add(pixels[0::2], pixels[1::2], dtype=f"u{2 * pixels.itemsize}")
    halved: Pixels = ((rows[:, 0::2] + rows[:, 1::2] + 2) >> 2).astype(pixels.dtype)
    return halved


def encode_tile(pixels: Pixels) -> bytes:
    import imagecodecs

    differences = pixels.copy()
    differences[:, 1:] -= pixels[:, :-1]
    signed = differences.view(f"i{pixels.itemsize}")
    zigzag = (signed + signed) ^ (signed >> (8 * pixels.itemsize - 1))
    planes = np.stack([(zigzag >> 8 * byte).astype(np.uint8) for byte in range(pixels.itemsize)])
    # libdeflate's lowest level gets nearly all that there is to get from noise, and quickly.
    return bytes(imagecodecs.gzip_encode(planes.tobytes(), level=1))


def decode_tile(tile: bytes, width: int, bits: int) -> Pixels:
    planes = np.frombuffer(zlib.decompress(tile, _GZIP), np.uint8).reshape(bits // 8, -1, width)
    zigzag = planes[0] if bits == 8 else planes[0] | planes[1].astype(np.uint16) << 8
    pixels: Pixels = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), axis=1, dtype=zigzag.dtype)
    return pixels


def _cut(pixels: Pixels) -> Iterator[Pixels]:
    for top in range(0, pixels.shape[0], TILE):
        for left in range(0, pixels.shape[1], TILE):
            yield pixels[top : top + TILE, left : left + TILE]
