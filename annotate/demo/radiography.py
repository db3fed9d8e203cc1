"""Drawing a radiograph from outlines: each is blown up into a solid, and the solids are X-rayed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from morphometry.imaging import Radiograph
from morphometry.marks import Spacing
from morphometry.protocols.schematic import bezier_segments

Points = NDArray[np.float64]
Plane = NDArray[np.floating]

WHITE = 4095
# Attenuation per millimetre, roughly that of each tissue at 60 kV.
FLESH, SPONGY_BONE, CORTEX = 0.0042, 0.013, 0.066
_COARSENESS = 4
_FINENESS = 3
"""Outlines are drawn this many times finer than the film, for smooth edges."""


def smooth(shape: Points, steps: int = 8) -> Points:
    """Points along the curve that a schematic draws through `shape`."""
    t = np.linspace(0, 1, steps, endpoint=False)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return (weights @ bezier_segments(shape)).reshape(-1, 2)


def expose(
    *,
    bones: Iterable[Points],
    faint_bones: Iterable[Points],
    flesh: Iterable[Points],
    size: tuple[int, int],
    pixel_mm: float,
    random: np.random.Generator,
) -> Radiograph:
    """A 12-bit film of `size`, width first, from outlines in its pixels."""
    shape = size[::-1]
    density = _flesh(flesh, size, pixel_mm) * (1 + 0.03 * _texture(shape, (160, 22), random))
    for outlines, share in ((bones, 1), (faint_bones, 0.3)):
        for outline in outlines:
            area, depth, radius = _solid(outline, size, pixel_mm)
            density[area] += share * _bone(depth, radius, random)
    brightness = 1 - np.exp(-1.45 * density / np.quantile(density[::4, ::4], 0.995))
    brightness = 0.04 + ndimage.gaussian_filter(brightness, 0.7)
    brightness += random.standard_normal(shape, np.float32) * (0.003 + 0.008 * brightness)
    pixels = (np.clip(np.maximum(brightness, _caption(size)), 0, 1) * WHITE).astype(np.uint16)
    return Radiograph(
        pixels=pixels,
        window=(0.03 * WHITE, 0.86 * WHITE),
        spacing=Spacing(pixel_mm, pixel_mm),
        spacing_source="manual",
    )


def _flesh(outlines: Iterable[Points], size: tuple[int, int], pixel_mm: float) -> Plane:
    """Soft tissue has no detail, so it is worked out on coarse pixels."""
    coarse = (size[0] // _COARSENESS, size[1] // _COARSENESS)
    density = np.zeros(coarse[::-1], np.float32)
    for outline in outlines:
        area, depth, radius = _solid(outline / _COARSENESS, coarse, pixel_mm * _COARSENESS)
        density[area] = np.maximum(density[area], FLESH * _chord(depth, radius))
    smoothed = Image.fromarray(ndimage.gaussian_filter(density, 1.2))
    return np.asarray(smoothed.resize(size, Image.Resampling.BILINEAR))


def _solid(
    outline: Points, size: tuple[int, int], pixel_mm: float
) -> tuple[tuple[slice, slice], Plane, Plane]:
    """The part of the film that an outline covers; there, in millimetres, each pixel's depth
    inside it, and the radius of the cylinder that it resembles nearby."""
    start = np.floor(outline.min(axis=0)).astype(int) - 3
    extent = np.ceil(outline.max(axis=0)).astype(int) + 3 - start
    mask = Image.new("L", tuple(extent * _FINENESS))
    ImageDraw.Draw(mask).polygon(((outline - start) * _FINENESS - 0.5).ravel().tolist(), fill=255)
    cover = np.asarray(mask.reduce(_FINENESS), np.float32) / 255
    depth = (
        np.maximum(ndimage.distance_transform_edt(cover > 0.5) - 1 + cover, cover / 2) * pixel_mm
    )
    reach = max(3, int(depth.max() / pixel_mm))
    radius = ndimage.uniform_filter(ndimage.maximum_filter(depth, reach + 2), reach)
    # Smoothing the inside takes out the ridge where the depths from two edges meet.
    inside = np.minimum(depth / np.maximum(radius, 1e-3), 1)
    depth += inside * (ndimage.uniform_filter(depth, reach // 2 + 1) - depth)
    (left, top), (right, bottom) = np.clip([start, start + extent], 0, size)
    seen = np.s_[top - start[1] : bottom - start[1], left - start[0] : right - start[0]]
    radius = np.maximum(radius, depth)
    return (
        np.s_[top:bottom, left:right],
        depth[seen].astype(np.float32),
        radius[seen].astype(np.float32),
    )


def _chord(depth: Plane, radius: Plane) -> Plane:
    """The length of a ray through a cylinder, `depth` from its edge."""
    return np.asarray(2 * np.sqrt(np.maximum(depth, 0) * np.maximum(2 * radius - depth, 0)))


def _bone(depth: Plane, radius: Plane, random: np.random.Generator) -> Plane:
    """A shaft has a thick wall around marrow; a wide end has a thin one around trabeculae."""
    width = radius / max(radius.max(), 1e-3)
    spongy = np.clip((width - 0.42) / 0.42, 0, 1)
    wall = radius * (0.44 - 0.42 * spongy**0.7)
    inner = _chord(depth - wall, radius - wall)
    trabeculae = 0.12 * _texture(depth.shape, (4.5, 2), random) + 0.045 * _texture(
        depth.shape, (14, 9), random
    )
    filling = SPONGY_BONE * (0.35 + 0.75 * spongy) * (1 + trabeculae)
    return np.asarray(CORTEX * (_chord(depth, radius) - inner) + filling * inner, np.float32)


def _texture(
    shape: tuple[int, ...], grain: tuple[float, float], random: np.random.Generator
) -> Plane:
    """Smooth noise of about unit size, with features `grain` pixels high and wide."""
    coarse = random.standard_normal(
        [int(n / g) + 2 for n, g in zip(shape, grain, strict=True)], np.float32
    )
    return np.asarray(
        Image.fromarray(coarse).resize((shape[1], shape[0]), Image.Resampling.BICUBIC)
    )


def _caption(size: tuple[int, int]) -> Plane:
    canvas = Image.new("L", size)
    ImageDraw.Draw(canvas).text((16, 12), "SIMULATED", fill=170, font=ImageFont.load_default(22))
    return np.asarray(canvas, np.float32) / 255
