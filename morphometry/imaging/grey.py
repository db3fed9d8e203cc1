"""Grey values: from whatever a file holds to 8 or 16 unsigned bits, and from those to a screen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphometry.errors import InputError
from morphometry.imaging.radiograph import Pixels, Window

_SAMPLED_PIXELS = 65_536


def luminance(colour: NDArray[Any]) -> NDArray[Any]:
    """ITU-R BT.601 luma, which leaves a grey image that was saved in colour unchanged."""
    luma = np.full(colour.shape[:2], 500, np.uint32)
    for channel, weight in enumerate((299, 587, 114)):
        luma += colour[..., channel] * np.uint32(weight)
    return (luma // 1000).astype(colour.dtype.newbyteorder("="))


def to_unsigned(values: NDArray[Any]) -> tuple[Pixels, float, float]:
    """Pixels, with the gain and the offset that made them from `values`.

    Integers that span at most 16 bits keep every step; anything else is stretched over 16 bits.
    """
    if values.dtype.kind == "u" and values.itemsize <= 2:
        return values.astype(f"u{values.itemsize}", copy=False), 1, 0
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise InputError("the image holds values that are not finite numbers")
    if values.dtype.kind in "iu" and high - low <= 0xFFFF:
        origin = 0 if low >= 0 and high <= 0xFFFF else int(low)
        # Both sides wrap around at 16 bits, so their difference is exact.
        return values.astype(np.uint16) - np.uint16(origin & 0xFFFF), 1, -origin
    gain = 0xFFFF / (high - low) if high > low else 1
    return np.rint((values.astype(np.float64) - low) * gain).astype(np.uint16), gain, -low * gain


def opening_window(pixels: Pixels, stored: Window | None = None) -> Window:
    """The file's own window, unless it would show a blank film; else nearly the whole range."""
    step = max(1, int((pixels.size / _SAMPLED_PIXELS) ** 0.5))
    sample = pixels[::step, ::step]
    low, high = (float(value) for value in np.percentile(sample, (0.5, 99.5)))
    if low == high:
        low, high = float(pixels.min()), float(pixels.max())
    if stored is not None:
        black, white = stored
        shown = np.mean((sample >= black) & (sample <= white))
        if black < white and shown >= 0.05 and high - low >= (white - black) / 20:
            return stored
    return low, max(high, low + 1)


def to_display(pixels: Pixels, window: Window) -> NDArray[np.uint8]:
    """The 8-bit picture that a viewer shows through `window`."""
    black, white = window
    ramp = (np.arange(2 ** (8 * pixels.itemsize)) - black) * (255 / (white - black))
    table: NDArray[np.uint8] = np.rint(ramp).clip(0, 255).astype(np.uint8)
    return table[pixels]
