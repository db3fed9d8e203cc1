"""Phantoms for the three papers' protocols.

Each is its protocol's schematic, bent to a drawn angle or length. The landmarks bend with the
bones, so their true places are known.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from annotate.demo.radiography import Points, expose, smooth
from morphometry.imaging import Radiograph
from morphometry.marks import Marks
from morphometry.protocols import Protocol, schematic, with_derived
from morphometry.protocols.schema import Coordinates

Random = np.random.Generator
Metadata = dict[str, str | float]


@dataclass(frozen=True)
class Phantom:
    radiograph: Radiograph
    truth: Marks


@dataclass(frozen=True)
class Subject:
    """One simulated patient."""

    shape: Callable[[Points], Points]
    """From the schematic to this patient's own bones, in millimetres."""
    metadata: Metadata


@dataclass(frozen=True)
class Anatomy:
    subject: Callable[[Random], Subject]
    flesh: tuple[Coordinates, ...]
    """Outlines of the soft tissue, in the schematic's coordinates."""
    faint_bones: tuple[Coordinates, ...]
    """What a film shows and the schematic leaves out."""
    field: tuple[float, float, float, float]
    """The left, top, right and bottom of the film, in the same."""
    rows: int
    tilt: float
    """How far, in degrees, the limb may lie from upright."""


def draw_phantom(protocol: Protocol, anatomy: Anatomy, random: Random) -> Phantom:
    subject = anatomy.subject(random)
    left, top, right, bottom = anatomy.field
    ends = subject.shape(np.array([[0, top], [0, bottom]], float))
    pixel_mm = round(float(ends[1, 1] - ends[0, 1]) / anatomy.rows, 3)
    size = np.array([round(anatomy.rows * (right - left) / (bottom - top)), anatomy.rows])
    centre = subject.shape(np.array([[left + right, top + bottom]]) / 2)
    angle = math.radians(random.uniform(-anatomy.tilt, anatomy.tilt))
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])

    def to_image_px(points: object) -> Points:
        return np.asarray(
            (subject.shape(np.array(points, float)) - centre) @ turn / pixel_mm + size / 2
        )

    def outline(shape: object) -> Points:
        return to_image_px(smooth(np.array(shape, float)))

    radiograph = expose(
        bones=map(outline, map(_uncut, protocol.shapes.values())),
        faint_bones=map(outline, anatomy.faint_bones),
        flesh=map(outline, anatomy.flesh),
        size=(int(size[0]), int(size[1])),
        pixel_mm=pixel_mm,
        random=random,
    )
    drawing = schematic(protocol)
    truth: Marks = {}
    for key, mark in drawing["marks"].items() if drawing else ():
        entry = protocol.inputs_by_key[key]
        if entry.derive:
            continue
        if entry.kind == "outline":
            truth[key] = {"points": to_image_px(smooth(np.array(mark["points"]), 2)).tolist()}
        elif entry.kind == "circle":
            middle, rim = to_image_px(entry.schematic)
            truth[key] = {"points": [middle.tolist()], "radius": math.dist(middle, rim)}
        else:
            truth[key] = {"points": to_image_px(mark["points"]).tolist()}
    return Phantom(replace(radiograph, metadata=subject.metadata), with_derived(protocol, truth))


def _uncut(shape: Coordinates) -> Points:
    """A bone whose cut end, two corners in the schematic, runs on out of the film."""
    drawn = np.array(shape, float)
    points = drawn.copy()
    corners = np.flatnonzero((drawn == np.roll(drawn, -1, axis=0)).all(axis=1))
    for first in corners:
        before_is_cut = (first - 2) % len(drawn) in corners
        onward = drawn[first] - drawn[(first + 2 if before_is_cut else first - 1) % len(drawn)]
        points[[first, (first + 1) % len(drawn)]] += 45 * onward / np.linalg.norm(onward)
    return points


def _both_sides(*shapes: Coordinates) -> tuple[Coordinates, ...]:
    return (*shapes, *(tuple((-x, y) for x, y in shape) for shape in shapes))


def _tilted_joint(
    degrees: float, drawn_at: float, reach: float, scale: float
) -> Callable[[Points], Points]:
    """Shears a lateral view near its joint, at y = 0, from the drawn slope to `degrees`."""
    shear = math.tan(math.radians(degrees)) - math.tan(math.radians(drawn_at))

    def shape(points: Points) -> Points:
        x, y = points.T
        return np.column_stack([scale * x, scale * (y + shear * x * np.exp(-((y / reach) ** 2)))])

    return shape


def _person(random: Random) -> Metadata:
    return {"sex": str(random.choice(["F", "M"])), "age": int(random.integers(18, 70))}


def _dog(random: Random) -> Subject:
    breed, scale = [("Terrier", 0.8), ("Spaniel", 1.1), ("Retriever", 1.55)][random.integers(3)]
    scale *= random.uniform(0.88, 1.12)
    metadata: Metadata = {
        "breed": breed,
        "weight": round(9 * scale**3, 1),
        "age": int(random.integers(2, 12)),
    }
    return Subject(_tilted_joint(random.normal(28, 4.5), 26.6, 45, scale), metadata)


def _knee(random: Random) -> Subject:
    return Subject(
        _tilted_joint(random.normal(9.7, 3), 9.7, 70, random.uniform(0.9, 1.1)), _person(random)
    )


def _legs(random: Random) -> Subject:
    scale, stretch = random.uniform(0.88, 1.1), random.normal(0, 0.005)
    valgus_mm = random.normal(-3, 7) + random.normal(0, 3, 2)

    def shape(points: Points) -> Points:
        x, y = points.T
        side = np.sign(x)
        at_knee = np.interp(y, [24, 470, 836], [0, 1, 0])
        inwards = side * at_knee * np.where(side < 0, *valgus_mm)
        return np.column_stack([scale * (x - inwards), scale * y * (1 + side * stretch)])

    return Subject(shape, _person(random))


_HINDLIMB = (
    *((30, -95), (-2, -56), (-20, -35), (-25, -12), (-26, 12), (-19, 36), (-13, 60), (-11, 95)),
    *((-13, 118), (-26, 133), (-70, 160), (-62, 176), (-20, 152), (3, 139), (19, 126), (31, 116)),
    *((27, 100), (25, 76), (35, 44), (52, 14), (95, -18), (100, -80)),
)
_KNEE = (
    *(
        (-20, -200),
        (-48, -115),
        (-64, -60),
        (-59, -15),
        (-43, 22),
        (-35, 60),
        (-30, 120),
        (-28, 230),
    ),
    *((62, 230), (84, 135), (78, 62), (64, 5), (72, -55), (112, -185)),
)
_LEG = (
    *(
        (-40, -160),
        (-30, 70),
        (17, 150),
        (28, 300),
        (39, 420),
        (38, 490),
        (38, 590),
        (55, 730),
        (60, 820),
    ),
    *((52, 900), (50, 960), (140, 960), (132, 860), (132, 770), (150, 600), (142, 490), (146, 420)),
    *((170, 260), (186, 100), (176, -20), (165, -160)),
)

_CANINE_CONDYLE = ((-3, -16), (-2, -7), (4, -2.6), (11, -4.5), (14, -11), (10, -18), (3, -20))
_CONDYLE = ((-20, -22), (-6, -10), (14, -8), (28, -16), (32, -30), (26, -43), (16, -46), (0, -34))
_ILIUM = (
    *((118, -4), (102, -8), (84, -5), (68, 7), (61, 26), (54, 14), (58, -20), (52, -48), (30, -75)),
    *((40, -130), (110, -150), (152, -105), (128, -60), (114, -28)),
)
_PUBIS = ((62, 14), (58, 30), (40, 42), (22, 52), (18, 72), (4, 76), (3, 40), (30, 29))
_ISCHIUM = (
    (62, 28),
    (72, 50),
    (73, 78),
    (58, 98),
    (34, 92),
    (15, 74),
    (24, 68),
    (42, 80),
    (55, 68),
    (54, 45),
)
_PATELLA = (
    (90, 410),
    (107, 417),
    (111, 434),
    (101, 450),
    (90, 456),
    (77, 448),
    (69, 432),
    (74, 416),
)

STIFLE = Anatomy(
    _dog, (_HINDLIMB,), (_CANINE_CONDYLE,), field=(-52, -42, 62, 146), rows=1400, tilt=5
)
KNEE = Anatomy(_knee, (_KNEE,), (_CONDYLE,), field=(-85, -105, 105, 188), rows=1300, tilt=3)
LEGS = Anatomy(
    _legs,
    _both_sides(_LEG),
    _both_sides(_ILIUM, _PUBIS, _ISCHIUM, _PATELLA),
    field=(-205, -70, 205, 880),
    rows=1800,
    tilt=0.6,
)
