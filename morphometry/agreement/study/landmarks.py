"""How far readers' marks lie from their consensus: the `L` of `statistics.json`."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from morphometry.agreement.intervals import Booleans, mean_over
from morphometry.agreement.median import Floats
from morphometry.agreement.outlines import Overlap
from morphometry.agreement.ratings import arrange
from morphometry.agreement.scatter import Distances, Ellipse, ellipse_of, radial_error
from morphometry.agreement.study.table import StudyTable, commonest_first
from morphometry.protocols import Input


@dataclass(frozen=True)
class ReaderOffset:
    points: int
    mean_radial_error: float
    bias: list[float] | None
    """The mean offset, along the example film's x and y."""


@dataclass(frozen=True)
class MeanOverlap:
    pairs: int
    dice: float
    iou: float
    boundary_f1: float
    surface_distance: float
    hausdorff95: float


@dataclass(frozen=True)
class Landmark(Distances):
    """For a line or an outline, the radial error is the mean distance between the two paths."""

    label: str
    kind: str
    cases: int
    not_visible: int
    by_reader: dict[str, ReaderOffset]
    between_readers: float | None = None
    """The mean distance between two readers' points."""
    within_reader: float | None = None
    """The mean distance between a reader's first and second points."""
    ellipse: Ellipse | None = None
    """Of the offsets from the consensus, with every film turned to lie like the example film."""
    radius_error: float | None = None
    overlap: MeanOverlap | None = None


@dataclass(frozen=True)
class Example:
    """The film that offsets are drawn on, and its consensus points in `unit`."""

    case: str
    unit: str
    points: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Landmarks:
    each: dict[str, Landmark]
    overall: Landmark
    """All the points that are in the commoner unit."""
    example: Example | None


def landmarks_of(table: StudyTable, mode: str, showable: Booleans) -> Landmarks:
    """The rarer of pixels and millimetres, if there are both, gets keys that end in `@unit`."""
    rows = table.role == mode
    each: dict[str, Landmark] = {}
    overall, example = None, None
    for scaled in commonest_first(table.scaled[np.unique(table.case[rows])]):
        unit, chosen = "mm" if scaled else "px", rows & (table.scaled[table.case] == scaled)
        panel = _Panel(table, mode, chosen, unit, showable)
        found = dict(panel.landmarks())
        if overall is None:
            each, overall, example = found, panel.overall(), panel.example
        else:
            each |= {f"{key}@{unit}": value for key, value in found.items() if value.points}
    assert overall
    return Landmarks(each, overall, example)


def mean_overlap(overlaps: list[Overlap]) -> MeanOverlap | None:
    return MeanOverlap(len(overlaps), *np.mean(overlaps, axis=0).tolist()) if overlaps else None


class _Panel:
    """One mode's readings of the cases that are in one unit."""

    def __init__(
        self, table: StudyTable, mode: str, rows: Booleans, unit: str, showable: Booleans
    ) -> None:
        self.table, self.mode, self.rows, self.unit = table, mode, rows, unit
        self.case, self.reader = table.case[rows], table.source[rows]
        self.agreed = table.role == f"{mode} consensus"
        keys = [key for name, key in table.columns if name == "point"]
        self.centres = {
            key: table.by_case(table.columns["point", key], self.agreed) for key in keys
        }
        self.example: Example | None = None
        self.turns = np.broadcast_to(np.eye(2), (len(table.cases), 2, 2))
        if keys and rows.any():
            self._choose_example(showable)
        self._errors: list[Floats] = []
        self._gaps: list[tuple[Floats, Floats]] = []
        self._not_visible = 0

    def landmarks(self) -> Iterator[tuple[str, Landmark]]:
        for entry in self.table.protocol.inputs:
            yield entry.key, self._point(entry) if entry.key in self.centres else self._path(entry)

    def overall(self) -> Landmark:
        errors = np.stack(self._errors or [np.full(len(self.case), np.nan)], axis=1)
        between, within = zip(*self._gaps or [(np.empty(0), np.empty(0))], strict=True)
        return Landmark(
            **vars(radial_error(errors.ravel(), self.unit)),
            label="All points",
            kind="point",
            cases=len(np.unique(self.case[~np.isnan(errors).all(axis=1)])),
            not_visible=self._not_visible,
            by_reader=self._by_reader(errors),
            between_readers=_mean(np.concatenate(between)),
            within_reader=_mean(np.concatenate(within)),
        )

    def _choose_example(self, showable: Booleans) -> None:
        """Take the first of the most complete films, and find how each other one is turned."""
        shapes = np.stack(list(self.centres.values()), axis=1)
        known = ~np.isnan(shapes[..., 0])
        candidates = np.unique(self.case)
        best = int(candidates[(2 * known.sum(axis=1) + showable)[candidates].argmax()])
        if not known[best].any():
            return
        points = {k: c[best].tolist() for k, c in self.centres.items() if not np.isnan(c[best, 0])}
        self.example = Example(self.table.cases[best], self.unit, points)

        # Orthogonal Procrustes, mirroring allowed: left and right limbs face opposite ways.
        common = (known & known[best])[..., None]
        own, target = (np.where(common, shape, np.nan) for shape in (shapes, shapes[best]))
        own, target = (np.nan_to_num(s - mean_over(s, 1)[:, None]) for s in (own, target))
        left, strength, right = np.linalg.svd(own.transpose(0, 2, 1) @ target)
        # Points on one line cannot tell a mirror image from the film itself.
        on_a_line = strength[:, 1] <= 1e-4 * strength[:, 0]
        left[on_a_line & (np.linalg.det(left @ right) < 0), :, 1] *= -1
        self.turns = np.where(strength[:, :1, None] > 0, left @ right, np.eye(2))

    def _point(self, entry: Input) -> Landmark:
        table, points = self.table, self.table.columns["point", entry.key][self.rows]
        placed = ~np.isnan(points[:, 0])
        shape = (len(table.cases), len(table.readers))
        cube = arrange(self.case[placed], self.reader[placed], points[placed], shape)
        first = cube[:, :, 0]
        shared = ((~np.isnan(first[..., 0])).sum(axis=1) > 1)[self.case]
        offsets = np.where(shared[:, None], points - self.centres[entry.key][self.case], np.nan)
        offsets = np.einsum("ri,rij->rj", offsets, self.turns[self.case])
        errors = np.linalg.norm(offsets, axis=1)

        between = _between(first)
        within = np.linalg.norm(cube[:, :, 1:2] - cube[:, :, :1], axis=-1).ravel()
        within = within[~np.isnan(within)]
        radius_error = None
        if entry.kind == "circle":
            radii = table.columns["radius", entry.key]
            gaps = radii[self.rows] - table.by_case(radii, self.agreed)[self.case]
            radius_error = _mean(np.abs(gaps[shared]))
        hidden = table.tallies.not_visible[self.mode, entry.key]
        self._errors.append(errors)
        self._gaps.append((between, within))
        self._not_visible += hidden
        return Landmark(
            **vars(radial_error(errors, self.unit)),
            label=entry.label,
            kind=entry.kind,
            cases=len(np.unique(self.case[~np.isnan(errors)])),
            not_visible=hidden,
            by_reader=self._by_reader(errors[:, None], offsets),
            between_readers=_mean(between),
            within_reader=_mean(within),
            ellipse=ellipse_of(offsets[~np.isnan(errors)]),
            radius_error=radius_error,
        )

    def _path(self, entry: Input) -> Landmark:
        tallies, errors = self.table.tallies, self.table.columns["distance", entry.key][self.rows]
        return Landmark(
            **vars(radial_error(errors, self.unit)),
            label=entry.label,
            kind=entry.kind,
            cases=len(np.unique(self.case[~np.isnan(errors)])),
            not_visible=tallies.not_visible[self.mode, entry.key],
            by_reader=self._by_reader(errors[:, None]),
            overlap=mean_overlap(tallies.overlaps[self.mode, entry.key, self.unit == "mm"]),
        )

    def _by_reader(self, errors: Floats, offsets: Floats | None = None) -> dict[str, ReaderOffset]:
        found = {}
        for index, name in enumerate(self.table.readers):
            own = self.reader == index
            if (mean := _mean(errors[own])) is not None:
                bias = None if offsets is None else mean_over(offsets[own], 0).tolist()
                found[name] = ReaderOffset(int((~np.isnan(errors[own])).sum()), mean, bias)
        return found


def _between(first: Floats) -> Floats:
    """Each case's mean distance between two of `(cases, readers, 2)`."""
    total, pairs = np.zeros(len(first)), np.zeros(len(first))
    for index in range(first.shape[1] - 1):
        read = ~np.isnan(first[:, index, 0])
        gaps = np.linalg.norm(first[read, index + 1 :] - first[read, index, None], axis=-1)
        total[read] += np.nansum(gaps, axis=1)
        pairs[read] += (~np.isnan(gaps)).sum(axis=1)
    return total[pairs > 0] / pairs[pairs > 0]


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None
