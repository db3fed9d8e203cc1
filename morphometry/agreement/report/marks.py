"""What a report says of landmarks, lines and outlines."""

from collections.abc import Iterator, Mapping

from morphometry.agreement.report.document import Block, Cell, Plots, Table, Text
from morphometry.agreement.report.facts import Facts
from morphometry.agreement.report.pairs import Row
from morphometry.agreement.report.study_plots import ellipses, errors_by_reader
from morphometry.agreement.report.wording import (
    cell,
    count_cell,
    number,
    percent,
    percent_cell,
)
from morphometry.agreement.scatter import RADII_MM, Distances
from morphometry.agreement.study.analysis import Findings
from morphometry.agreement.study.landmarks import Landmark, MeanOverlap
from morphometry.agreement.study.table import BOUNDARY_TOLERANCE


def landmark_sentence(findings: Findings) -> str:
    """Empty if no point was placed by two readers."""
    overall = findings.all_points
    if overall.mean_radial_error is None or overall.between_readers is None:
        return ""
    unit = f"\N{NO-BREAK SPACE}{overall.unit}"
    points = [findings.landmarks[key] for key in findings.landmarks if "@" not in key]
    worst = max((p for p in points if p.ellipse), key=lambda p: p.mean_radial_error or 0)
    within = f" ({percent(share)} within 2{unit})" if (share := overall.within["2"]) else ""
    return (
        f"readers' points lay on average {number(overall.mean_radial_error)}{unit} from the "
        f"consensus{within}, and {number(overall.between_readers)}{unit} from each other. "
        f"The least certain was {worst.label} ({number(worst.mean_radial_error or 0)}{unit})."
    )


def landmark_blocks(findings: Findings, facts: Facts) -> Iterator[Block]:
    read = {key: each for key, each in findings.landmarks.items() if each.points}
    if (example := findings.example) and read.keys() & example.points.keys():
        yield Plots([ellipses(example, findings.landmarks, facts.film(example.case))])
    for unit in dict.fromkeys(each.unit for each in read.values()):
        chosen = [each for each in read.values() if each.unit == unit]
        if len(chosen) > 1 and findings.all_points.points and findings.all_points.unit == unit:
            chosen.append(findings.all_points)
        yield _error_table(chosen, unit)
        if len(findings.readers) > 2:
            yield Plots([errors_by_reader(chosen, findings.readers)])
        overlaps = {each.label: each.overlap for each in chosen if each.overlap}
        if overlaps:
            yield overlap_table("Outlines, between readers", overlaps, unit)
        yield _reader_table(chosen, unit)
        yield _ellipse_table(chosen, unit)
    hidden = [f"{each.label} {each.not_visible:,}" for each in read.values() if each.not_visible]
    if hidden:
        yield Text(f"Readings marked not visible: {', '.join(hidden)}.", "note")


def distance_header(unit: str) -> list[str]:
    radii = [f"≤ {radius:g} mm" for radius in RADII_MM] * (unit == "mm")
    return ["Landmark", "n", f"Mean ({unit})", "Median", "SD", "Maximum", *radii]


def distance_cells(each: Distances) -> list[Cell]:
    sizes = (each.mean_radial_error, each.median, each.sd, each.maximum)
    shares = [percent_cell(share) for share in each.within.values()] * (each.unit == "mm")
    return [count_cell(each.points), *map(cell, sizes), *shares]


def overlap_table(title: str, overlaps: Mapping[str, MeanOverlap], unit: str) -> Table:
    rows: list[Row] = [
        [
            label,
            count_cell(each.pairs),
            *(cell(score, 3) for score in (each.dice, each.iou, each.boundary_f1)),
            *map(cell, (each.surface_distance, each.hausdorff95)),
        ]
        for label, each in overlaps.items()
    ]
    header = ["Outline", "Pairs", "Dice", "IoU", f"Boundary F1 at {BOUNDARY_TOLERANCE:g} {unit}"]
    header += [f"Mean surface distance ({unit})", f"95% Hausdorff distance ({unit})"]
    return Table(title, header, rows, "Each figure is a mean over the pairs.", sheet="Outlines")


def _error_table(landmarks: list[Landmark], unit: str) -> Table:
    extras = {
        "Between readers": [each.between_readers for each in landmarks],
        "Within a reader": [each.within_reader for each in landmarks],
        "Radius": [each.radius_error for each in landmarks],
    }
    extras = {name: c for name, c in extras.items() if any(value is not None for value in c)}
    rows: list[Row] = [
        [each.label, *distance_cells(each), *(cell(column[row]) for column in extras.values())]
        for row, each in enumerate(landmarks)
    ]
    note = (
        "In cases with two or more readers. Each reader helps to make the consensus, so with two "
        "readers the error is half the distance between them."
    )
    if any(each.kind in ("line", "outline") for each in landmarks):
        note += " For a line or an outline it is the mean distance between the paths."
    header = [*distance_header(unit), *extras]
    return Table("Radial error from the consensus", header, rows, note, sheet="Landmarks")


def _reader_table(landmarks: list[Landmark], unit: str) -> Table:
    rows: list[Row] = [
        [
            *(each.label, name, count_cell(own.points), cell(own.mean_radial_error)),
            *map(cell, own.bias or (None, None)),
        ]
        for each in landmarks
        for name, own in each.by_reader.items()
    ]
    header = ["Landmark", "Reader", "n", f"Mean radial error ({unit})", "Bias to the right"]
    note = "Directions are those of the figure: every film is first turned to lie like that one."
    return Table("Each reader's bias", [*header, "Bias downwards"], rows, note, folded=True)


def _ellipse_table(landmarks: list[Landmark], unit: str) -> Table:
    rows: list[Row] = [
        [
            each.label,
            *(cell(semi, reason=shape.reason) for semi in shape.semi_axes_95 or (None, None)),
            cell(shape.angle, 0),
        ]
        for each in landmarks
        if (shape := each.ellipse)
    ]
    header = ["Landmark", f"Long semi-axis ({unit})", f"Short semi-axis ({unit})"]
    return Table("95% ellipses", [*header, "Clockwise from horizontal (°)"], rows, folded=True)
