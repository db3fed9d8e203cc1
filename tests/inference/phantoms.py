"""Drawn films whose marks are known exactly."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from inference.examples import Example
from inference.frames import apply, similarity
from morphometry.protocols import load_protocol

SIZE = 320

PROTOCOL = load_protocol("""
name: Phantom
landmarks:
  - key: tip
  - key: corner
  - key: cross
  - key: rod
    kind: line
  - key: ball
    kind: circle
  - key: plate
    kind: outline
measurements:
  - key: opening
    value: angle(tip, corner, cross)
""")

_SHAPES = {
    "tip": [[-85, -110]],
    "corner": [[-100, -30]],
    "cross": [[70, 85]],
    "rod": [[-95, 25], [-80, 105]],
    "ball": [[65, -75]],
    "plate": [[-20, -25], [45, -15], [40, 30], [5, 25], [0, 75], [-30, 70]],
}


def phantom(seed, angle=0.0, mirrored=False, without=()):
    """Pixels and marks. Each seed moves the parts a little and draws another background."""
    random = np.random.default_rng(seed)
    pose = similarity(1, angle, (SIZE / 2, SIZE / 2), mirrored)
    shapes = {key: np.add(shape, random.normal(0, 3, 2)) for key, shape in _SHAPES.items()}
    picture = Image.new("L", (4 * SIZE, 4 * SIZE))
    pen = ImageDraw.Draw(picture)

    def at(points):
        return (4 * apply(pose, points)).ravel().tolist()

    pen.polygon(at([*shapes["tip"], *shapes["corner"], [-35, -60]]), fill=200)
    pen.polygon(at(shapes["plate"]), fill=150)
    pen.line(at(shapes["rod"]), fill=230, width=16)
    pen.circle(at(shapes["ball"]), 4 * 24, fill=180)
    if "cross" not in without:
        for arm in ([18, 0], [0, 18]):
            pen.line(at([shapes["cross"][0] - arm, shapes["cross"][0] + arm]), fill=255, width=20)
    background = 60 * ndimage.gaussian_filter(random.normal(size=(SIZE, SIZE)), 4)
    marks = {key: {"points": apply(pose, shape).tolist()} for key, shape in shapes.items()}
    marks["ball"]["radius"] = 24.0
    marks |= {key: {"points": []} for key in without}
    return np.asarray(picture.reduce(4), dtype=float) + 40 + background, marks


def example(seed, **options):
    pixels, marks = phantom(seed, **options)
    return Example(f"film{seed}", lambda: pixels, marks)
