"""Agreement in a spreadsheet that was made elsewhere: for the page and for the command."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from morphometry.agreement.measurement import Agreement, agreement_of
from morphometry.agreement.sheet import read_sheet
from morphometry.formats.files import File


class SheetResults(NamedTuple):
    measurements: dict[str, Agreement]
    notes: list[str]


def analyse_sheet(
    source: Path | File,
    *,
    measurement: str = "",
    unit: str = "",
    tolerances: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    classes: str = "",
) -> SheetResults:
    """`classes` is the declared scale, separated by commas."""
    scale = [name.strip() for name in classes.split(",") if name.strip()]
    sheet = read_sheet(
        source,
        measurement=measurement,
        unit=unit,
        tolerances=tolerances,
        thresholds=thresholds,
        classes=scale,
    )
    results = {key: agreement_of(ratings) for key, ratings in sheet.measurements.items()}
    return SheetResults(results, sheet.notes)
