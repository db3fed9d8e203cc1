"""Ordinary picture files made from pixels."""

import io

from PIL import Image

from morphometry.imaging.grey import to_display
from morphometry.imaging.radiograph import Pixels, Window


def thumbnail(pixels: Pixels, window: Window, side: int) -> bytes:
    """A small JPEG of the film as it opens."""
    image = Image.fromarray(to_display(pixels, window))
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    image.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def to_png(pixels: Pixels) -> bytes:
    """A lossless PNG at the pixels' own depth, with no metadata."""
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
