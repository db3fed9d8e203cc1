"""What is refused before any decoding starts."""

from morphometry.errors import InputError

MEGABYTE = 1024 * 1024
MAX_PIXELS = 120_000_000
"""Three times a 10,000 × 4,000 whole-leg film."""
MAX_SIDE = 65_535
MAX_FILE_BYTES = 512 * MEGABYTE
MAX_ZIP_ENTRIES = 200_000
MAX_EXPANSION = 200
"""Radiographs deflate to between a half and a tenth of their size; zeros to a thousandth."""
FREE_EXPANSION_BYTES = 128 * MEGABYTE
"""Below this size anything may expand, since an almost blank image is harmless."""


class ChooseFrameError(InputError):
    """The file holds several images, and nobody has said which one is wanted."""

    def __init__(self, frames: int) -> None:
        super().__init__(f"the file holds {frames} frames: choose one, from 1 to {frames}")
        self.frames = frames


def check_dimensions(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InputError("the image has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"the image is {width:,} × {height:,} pixels; the limit is "
            f"{MAX_PIXELS // 1_000_000} million pixels, and {MAX_SIDE:,} on a side"
        )


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, packed * MAX_EXPANSION):
        raise InputError(
            f"the file unpacks to more than {MAX_EXPANSION} times its size, which is the limit"
        )


def frame_index(frame: int | None, frames: int) -> int:
    """The index of `frame`, which counts from 1 and is ignored where there is no choice."""
    if frames == 1:
        return 0
    if frame is None or not 1 <= frame <= frames:
        raise ChooseFrameError(frames)
    return frame - 1
