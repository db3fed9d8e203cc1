"""Agreement in a spreadsheet that was made elsewhere: for the page and for the command."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from morphometry.agreement.measurement import Agreement, agreement_of
from morphometry.agreement.sheet import read_sheet
from morphometry.errors import InputError
from morphometry.formats.files import File

PAGE_MEASUREMENTS = 12
PAGE_PAIRS = 1_500
PAGE_CELLS = 500_000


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
    while_waiting: bool = False,
) -> SheetResults:
    """`classes` is the declared scale, separated by commas.

    `while_waiting` refuses a table that would hold a web request for long.
    """
    scale = [name.strip() for name in classes.split(",") if name.strip()]
    sheet = read_sheet(
        source,
        measurement=measurement,
        unit=unit,
        tolerances=tolerances,
        thresholds=thresholds,
        classes=scale,
    )
    parts = sheet.measurements.values()
    if while_waiting and (
        len(parts) > PAGE_MEASUREMENTS
        or sum(math.comb(len(part.readers), 2) for part in parts) > PAGE_PAIRS
        or sum(part.values.size for part in parts) > PAGE_CELLS
    ):
        raise InputError(
            f"This page takes {PAGE_MEASUREMENTS} measurements, {PAGE_PAIRS:,} pairs of readers "
            f"and {PAGE_CELLS:,} cells. For more, use the command fiducial agreement."
        )
    results = {key: agreement_of(ratings) for key, ratings in sheet.measurements.items()}
    return SheetResults(results, sheet.notes)
