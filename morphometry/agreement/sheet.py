"""Measurements made elsewhere: a spreadsheet with a row per reading, or a column per reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from morphometry.agreement.intervals import Integers, Patients
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Cutoff, Quantity, Ratings
from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.identity import ALIASES, read_identity
from morphometry.formats.names import fold, quoted
from morphometry.formats.tables import MISSING, Table, read_table

MAX_MEASUREMENTS = 50
MAX_CLASSES = 100
MAX_MAGNITUDE = 1e15

_ALIASES = {
    **ALIASES,
    **dict.fromkeys(("id", "subject", "subject_id", "target", "film", "specimen"), "case"),
    **dict.fromkeys(("judge", "examiner"), "reader"),
    **dict.fromkeys(("session", "repeat", "trial", "occasion"), "round"),
    **dict.fromkeys(("score", "rating", "result"), "value"),
    "patient_id": "patient",
}
_KNOWN = ("case", "reader", "value", "round", "measurement", "patient", "unit", "mode", "source")
_REPEAT = re.compile(r"(.+?)[ _.,-]+(?:round|session|trial|r|t)?[ _]*(\d)", re.IGNORECASE)
_SUMMARIES = {"mean", "average", "median", "sd", "total", "sum", "min", "max"}
_NOT_READERS = {
    *_SUMMARIES,
    *("consensus", "diff", "difference", "note", "notes", "comment", "comments"),
    *("age", "sex", "side", "breed", "weight", "date", "site"),
}


@dataclass(frozen=True)
class Sheet:
    measurements: dict[str, Ratings]
    notes: list[str]
    """What was assumed or left out."""


def read_sheet(
    source: Path | File,
    *,
    measurement: str = "",
    unit: str = "",
    tolerances: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    classes: Sequence[str] = (),
) -> Sheet:
    """Read a long or a wide table. `classes` is the declared scale, if the values are classes."""
    if len(classes) > MAX_CLASSES or len({name.casefold() for name in classes}) < len(classes):
        raise InputError(f"Name each class once, and at most {MAX_CLASSES} of them.")
    if not np.isfinite([*tolerances, *thresholds]).all() or min(tolerances, default=1) <= 0:
        raise InputError("Tolerances must be positive numbers, and thresholds numbers.")
    notes: list[str] = []
    table = read_table(source, optional=_KNOWN, aliases=_ALIASES)
    long = "reader" in table or "value" in table
    table = _without_summary_rows(_with_case(table, notes, long=long), notes)
    table = _chosen_rows(table, measurement, notes, numeric=not classes)
    rows = _long_rows(table, classes) if long else _wide_rows(table, classes, notes)
    rows = _readers_own(rows, notes)
    if rows["value"].isna().all():
        raise InputError(f"{table.name}: has no reader's values.")

    cases = rows.groupby("reader", observed=True)["case"].nunique()
    if cases.max() >= 5 and (strays := cases.index[cases == 1].tolist()[:10]):
        notes.append(f"Only one case is by {', '.join(map(quoted, strays))}. Is a name misspelt?")

    cutoffs = tuple(map(Cutoff, thresholds))
    quantity = Quantity("", unit, 1, tuple(tolerances), cutoffs, tuple(classes))
    groups = rows.groupby("measurement", sort=False, observed=True)
    if groups.ngroups > MAX_MEASUREMENTS:
        raise InputError(f"{table.name}: has more than {MAX_MEASUREMENTS} measurements.")
    return Sheet(
        {str(key) or "value": _ratings(table, part, quantity, str(key)) for key, part in groups},
        notes,
    )


def _with_case(table: Table, notes: list[str], *, long: bool) -> Table:
    """The table with a `case` column, where it is clear which that is."""
    first = table.columns[0]
    if "case" in table:
        return table
    if "patient" in table:
        first = "patient"
    elif long:
        table.require("case")
    elif not _holds_names(table, first):
        notes.append("No column names the cases, so each row was taken as one case.")
        cells = table.cells.assign(case=[f"row {row}" for row in table.rows])
        return replace(table, cells=cells, headers={**table.headers, "case": "case"})
    notes.append(f"The column {quoted(table.headers[first])} was taken to name the cases.")
    headers = {"case" if key == first else key: text for key, text in table.headers.items()}
    return replace(table, cells=table.cells.rename(columns={first: "case"}), headers=headers)


def _holds_names(table: Table, column: str) -> bool:
    """Whether a wide table's first column names cases, or is one more reader's values."""
    stems = [re.sub(r"(_?\d+|_.|^.)$", "", key) for key in table.columns]
    if len(set(stems)) == 1 or column == "column_1":
        return column == "column_1"
    texts = table.text(column)
    numeric = texts.str.fullmatch(r"[-+−]?[\d.,]+") | texts.str.lower().isin(MISSING)
    if numeric.mean() < 0.5:
        return True
    if not texts.str.fullmatch(r"\d{1,15}").all():
        return False
    if (np.diff(texts.astype("int64")) == 1).all():
        return True
    raise InputError(
        f"{table.name}: the column {quoted(table.headers[column])} could be case numbers or a "
        "reader's values. Name the column of the cases “case”, or add one."
    )


def _without_summary_rows(table: Table, notes: list[str]) -> Table:
    names = table.labels("case")
    summary = names.isin([name for name in names.cat.categories if fold(name) in _SUMMARIES])
    if summary.any():
        found = ", ".join(map(quoted, names[summary].unique()))
        notes.append(f"Rows that sum up the others were left out: {found}.")
    return replace(table, cells=table.cells[~summary.to_numpy()])


def _chosen_rows(table: Table, measurement: str, notes: list[str], *, numeric: bool) -> Table:
    """One measurement's rows; or all, less those of classes, which need their declared scale."""
    if not measurement and not ("measurement" in table and "value" in table and numeric):
        return table
    names = table.labels("measurement", required=True)
    known = names.cat.categories.tolist()
    if measurement:
        kept = [name for name in known if fold(name) == fold(measurement)]
        if not kept:
            listed = ", ".join(map(quoted, known[:MAX_MEASUREMENTS]))
            raise InputError(f"{table.name}: has no {quoted(measurement)}, only {listed}.")
    else:
        kept = names[_numeric(table, "value")].unique().tolist() or known
        if worded := [quoted(name) for name in known if name not in kept]:
            notes.append(f"These have no numbers and were left out: {', '.join(worded)}.")
    return replace(table, cells=table.cells[names.isin(kept).to_numpy()])


def _described(table: Table) -> pd.DataFrame:
    rows = read_identity(table)
    for column in ("measurement", "patient", "unit"):
        rows[column] = table.labels(column, required=column != "unit" and column in table)
    table.refuse(
        rows.duplicated(["case", "reader", "round", "source", "measurement"]),
        "case {case} is there twice for the same reader. Repeat readings need a “round” column.",
    )
    return rows


def _long_rows(table: Table, classes: Sequence[str]) -> pd.DataFrame:
    others = [key for key in table.columns if key not in (*_KNOWN, *_NOT_READERS)]
    column = others[0] if "value" not in table and len(others) == 1 else "value"
    table.require("reader", column)
    rows = _described(table).assign(value=_values(table, column, classes))
    if column != "value" and "measurement" not in table:
        rows["measurement"] = table.headers[column]
    return rows


def _wide_rows(table: Table, classes: Sequence[str], notes: list[str]) -> pd.DataFrame:
    named = [key for key in table.columns if key not in (*_KNOWN, *_NOT_READERS)]
    # A column without any number is remarks, unless they all are: then the message should say so.
    readers = [key for key in named if classes or _numeric(table, key).any()] or named
    if ignored := [key for key in table.columns if key not in (*_KNOWN, *readers)]:
        listed = ", ".join(quoted(table.headers[key]) for key in ignored)
        notes.append(f"These columns were not taken for readers: {listed}.")
    if not readers:
        raise InputError(
            f"{table.name}: needs the columns case, reader and value, or a column per reader."
        )
    if any(re.fullmatch(r"column_\d+|[-+]?\d+_\d+", key) for key in readers):
        raise InputError(f"{table.name}: every reader's column needs a name in the header.")
    turns = _repeats([table.headers[key] for key in readers]) if "round" not in table else None
    if turns:
        notes.append("The number that ends each reader's column was taken for the round.")
    rows = _described(table)
    parts = []
    for at, key in enumerate(readers):
        part = rows.assign(reader=table.headers[key], value=_values(table, key, classes))
        parts.append(part.assign(reader=turns[at][0], round=turns[at][1]) if turns else part)
    return pd.concat(parts)


def _numeric(table: Table, column: str) -> "pd.Series[bool]":
    return table.text(column).str.contains(r"^\W*\d")


def _repeats(headers: list[str]) -> list[tuple[str, int]] | None:
    """Each column's reader and round, where they run `A 1, A 2, B 1, B 2`."""
    matches = [_REPEAT.fullmatch(header) for header in headers]
    turns = [(match[1], int(match[2])) for match in matches if match]
    readers, rounds = ({turn[at] for turn in turns} for at in (0, 1))
    crossed = len(set(turns)) == len(headers) == len(readers) * len(rounds)
    return turns if crossed and len(readers) > 1 and len(rounds) > 1 else None


def _values(table: Table, column: str, classes: Sequence[str]) -> Floats:
    if not classes:
        numbers = np.asarray(table.numbers(column), dtype=np.float64)
        table.refuse(np.abs(numbers) > MAX_MAGNITUDE, f"{{{column}}} is too large to measure.")
        return numbers
    texts = table.text(column).str.casefold()
    positions = texts.map({name.casefold(): float(at) for at, name in enumerate(classes)})
    table.refuse(
        positions.isna() & ~texts.isin(MISSING), f"{{{column}}} is not one of the classes."
    )
    return np.asarray(positions, dtype=np.float64)


def _readers_own(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """An export also holds consensus, model and assisted rows, which reliability must not mix."""
    own = rows[rows["source"] == "reader"]
    if len(own) < len(rows):
        notes.append(f"{len(rows) - len(own):,} rows of a consensus or a model were left out.")
    blind = own[own["mode"] == "blind"]
    if len(blind) == len(own):
        return own
    if len(blind):
        notes.append(f"{len(own) - len(blind):,} assisted rows were left out of the blind ones.")
        return blind
    notes.append("These are assisted readings, which overstate agreement.")
    return own


def _ratings(table: Table, rows: pd.DataFrame, quantity: Quantity, name: str) -> Ratings:
    rows = rows.sort_values("round", kind="stable")
    values = rows["value"].to_numpy(dtype=np.float64)
    units = sorted(set(rows["unit"][~np.isnan(values)]) - {""})
    if len(units) > 1:
        raise InputError(
            f"{table.name}: {quoted(name or 'value')} is in both {quoted(units[0])} and "
            f"{quoted(units[1])}, which cannot be pooled."
        )
    case, cases = pd.factorize(rows["case"].astype("str"), sort=True)
    reader, readers = pd.factorize(rows["reader"].astype("str"))
    described = replace(
        quantity,
        label=name or "Value",
        unit=units[0] if units else quantity.unit,
        decimals=_decimals(values),
    )
    return Ratings.from_rows(
        described,
        case=case,
        reader=reader,
        value=values,
        cases=cases.tolist(),
        readers=readers.tolist(),
        patients=_patients(table, rows, case),
    )


def _patients(table: Table, rows: pd.DataFrame, case: Integers) -> Patients:
    if "patient" not in table:
        return None
    codes = pd.factorize(rows["patient"])[0]
    patients = np.empty(case.max() + 1, dtype=np.int64)
    patients[case] = codes
    if (conflict := patients[case] != codes).any():
        raise table.error(rows.index[conflict][0], "this case has another patient elsewhere.")
    return patients


def _decimals(values: Floats) -> int:
    """Enough to show a tenth of the values' spread."""
    known = values[~np.isnan(values)]
    spread = float(known.std()) if len(known) else 0.0
    return int(np.clip(1 - np.floor(np.log10(spread)), 0, 8)) if spread > 1e-12 else 1
