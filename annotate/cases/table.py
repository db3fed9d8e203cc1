"""The case table: patients, splits and metadata from a spreadsheet. This module loads pandas."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection, transaction

from annotate.cases import names, patients
from annotate.cases.models import Case
from annotate.learning.schedule import schedule_learning
from annotate.site.lookups import rows_with
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats import identity
from morphometry.formats.files import File
from morphometry.formats.names import quoted, without_image_suffix
from morphometry.formats.tables import MISSING, Table, read_table
from morphometry.imaging.ages import OLDEST_AGE

MAX_METADATA_COLUMNS = 200
MAX_TEXT = 500

_JOINS = ("case", "accession", "patient_id")
_ALIASES = {
    **{spelling: key for spelling, key in identity.ALIASES.items() if key == "case"},
    **dict.fromkeys(("accession_number", "accessionnumber", "accession_no"), "accession"),
    **dict.fromkeys(("patientid", "mrn"), "patient_id"),
    **dict.fromkeys(("subject", "subject_id"), "patient"),
    "gender": "sex",
    "laterality": "side",
    "weight_kg": "weight",
    "age_years": "age",
}
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Spelt as the DICOM tags are, so that both sources fall in one row of a cohort table.
_SPELLINGS = {
    "sex": {"m": "male", "male": "male", "f": "female", "female": "female"},
    "side": {"l": "left", "left": "left", "r": "right", "right": "right"},
}
_ALWAYS_NUMBERS = ("age", "weight")
_PERSON = "patient|pet|animal|dog|cat|horse|subject|owner|client"
_IDENTIFYING = re.compile(
    rf"(({_PERSON})(_?s)?_?)?("
    r"((first|last|middle|maiden|given|family|full|sur|fore)_?)?name|initials"
    r"|dob|d_o_b|date_of_birth|birth_?(date|day)|(home_|street_)?address|post(al)?_?code|zip(_?code)?"
    r"|e_?mail(_address)?|((tele)?phone|mobile|ssn|social_security|mrn|microchip)(_?(number|no))?"
    r"|(nhs|hospital|(medical_)?record|chart|insurance)_?(number|no)"
    r")|(owner|client)(_?(id|number|no))?|patientid"
)
# Digits, but neither a code with a leading zero nor a date with dots.
_QUANTITY = r"(?!0\d|\d+\.\d\d?\.)[-+−]?[\d.,'\s]*\d(?:[eE][-+]?\d+)?"

Metadata = dict[str, str | float]


@dataclass(frozen=True)
class Row:
    number: int = field(compare=False)
    key: str = field(compare=False)
    patient: str
    split: str
    metadata: Metadata


@dataclass(frozen=True)
class CaseTable:
    table: Table
    join: str
    """The column that says which cases a row is about."""
    rows: list[Row]
    warnings: list[str]


@dataclass(frozen=True)
class Applied:
    cases: int
    warnings: list[str]


def read_case_table(source: Path | File) -> CaseTable:
    """Check all that can be checked without a study."""
    table = read_table(source, optional=(*_JOINS, "patient", "split"), aliases=_ALIASES)
    join = next((column for column in _JOINS if column in table), "case")
    keys = table.text(join, required=True)
    labels = table.text("patient" if "patient" in table or join == "patient_id" else "patient_id")
    others = [column for column in table.columns if column not in (*_JOINS, "patient", "split")]
    withheld = [column for column in others if _IDENTIFYING.fullmatch(column)]
    if len(others) > MAX_METADATA_COLUMNS:
        raise InputError(f"{table.name}: has more than {MAX_METADATA_COLUMNS} columns.")
    warnings = []
    if withheld:
        headers = ", ".join(quoted(table.headers[column]) for column in withheld)
        warnings.append(f"{table.name}: not stored, since they identify people: {headers}.")
    columns = {key: _values(table, key, warnings) for key in others if key not in withheld}
    # Not capped, since a table's ages may well be in months.
    if any(isinstance(age, float) and age > OLDEST_AGE for age in columns.get("age", [])):
        warnings.append(
            f"{table.name}: ages over {OLDEST_AGE} are kept, but reports and releases give "
            f"them as {OLDEST_AGE}. If they are in months, name the column “age (months)”."
        )
    rows = [
        Row(
            number,
            key,
            "" if label.lower() in MISSING else label,
            split,
            {column: cells[n] for column, cells in columns.items() if cells[n] != ""},
        )
        for n, (number, key, label, split) in enumerate(
            zip(table.rows, keys, labels, table.choices("split", _SPLITS), strict=True)
        )
    ]
    return CaseTable(table, join, rows, warnings)


def _values(table: Table, column: str, warnings: list[str]) -> list[str | float]:
    """Numbers if the column holds nothing else, and otherwise text; empty where a cell is."""
    texts = table.text(column)
    table.refuse(texts.str.len() > MAX_TEXT, f"a cell is longer than {MAX_TEXT} characters.")
    table.refuse(texts.str.fullmatch(r"#(DIV/0|VALUE|REF|NUM|NAME)[!?]"), "a formula has failed.")
    numeric = texts[~texts.str.lower().isin(MISSING)].str.fullmatch(_QUANTITY)
    if numeric.any() and (numeric.all() or column in _ALWAYS_NUMBERS):
        return ["" if math.isnan(value) else value for value in table.numbers(column).tolist()]
    if numeric.sum() > len(numeric) / 2:
        cause = f"this is not a number, so all of {quoted(table.headers[column])} is kept as text."
        warnings.append(str(table.error(numeric.index[int(numeric.argmin())], cause)))
    # In a column of words, "none" is an answer.
    spellings = _SPELLINGS.get(column, {})
    blank = MISSING - {"none"}
    return ["" if t.lower() in blank else spellings.get(t.lower(), t) for t in texts.tolist()]


def apply_case_table(*, study: Study, table: CaseTable, actor: Member | None) -> Applied:
    """Store all of the table or none of it. An empty cell leaves what the case has."""
    study.require_unlocked()
    find = _finder(study, table.join, {row.key for row in table.rows})
    patient_keys = _patient_keys(study, {row.patient for row in table.rows if row.patient})
    cases: dict[int, Case] = {}
    chosen: dict[int, Row] = {}
    unmatched = []
    for row in table.rows:
        found = find(row.key)
        if not found:
            unmatched.append(row.number)
        if len({case.institution_key for case in found}) > 1:
            raise table.table.error(row.number, "several institutions use this id. Join by case.")
        for case in found:
            cases[case.pk] = case
            earlier = chosen.setdefault(case.pk, row)
            if earlier != row:
                cause = f"is about the same case as row {earlier.number}, but differs from it."
                raise table.table.error(row.number, cause)
            if row.patient:
                case.patient_key = patient_keys[row.patient]
            case.split = row.split or case.split
            case.metadata |= row.metadata
    if not chosen:
        column = quoted(table.table.headers[table.join])
        raise InputError(f"{table.table.name}: nothing under {column} matches a case of the study.")
    _refuse_divided_patients(study, table.table, cases, chosen)

    with transaction.atomic():
        _write([*cases.values()])
        audit.record(study, actor, "cases.table_applied", cases=len(chosen))
        schedule_learning(study)
    return Applied(len(chosen), [*_unmatched(table.table, unmatched), *table.warnings])


def _finder(study: Study, join: str, keys: set[str]) -> Callable[[str], list[Case]]:
    """Loads only the cases that these keys mean."""
    fields = ("study_id", "patient_id_key", "institution_key", "accession_key")
    cases = study.cases.only("patient_key", "split", "metadata", *fields)
    if join != "case":
        by_key = defaultdict(list)
        # These keys have no index, so they are matched in one pass.
        hashes = {patients.key_of(join, key) for key in keys}
        meant = [pk for pk, key in study.cases.values_list("pk", f"{join}_key") if key in hashes]
        for case in rows_with(cases, "pk", meant):
            by_key[getattr(case, f"{join}_key")].append(case)
        return lambda key: by_key.get(patients.key_of(join, key), [])

    bare = {key: without_image_suffix(key.replace("\\", "/")) for key in keys}
    exact = names.case_ids_by_name(study, among=[*bare, *bare.values()])
    ids = {key: pk for key in keys if (pk := exact.get(key) or exact.get(bare[key]))}
    if unmatched := keys - ids.keys():
        alike = defaultdict(set)
        for name, pk in names.case_ids_by_name(study).items():
            alike[_loosely(name)].add(pk)
        ids |= {key: min(pks) for key in unmatched if len(pks := alike[_loosely(bare[key])]) == 1}
    by_id = {case.pk: case for case in rows_with(cases, "pk", ids.values())}
    return lambda key: [by_id[ids[key]]] if ids.get(key) in by_id else []


def _loosely(name: str) -> str:
    """A name without what a spreadsheet changes: letter case, and the zeros in front of 001."""
    return name.lstrip("0") if name.isdigit() else name.casefold()


def _patient_keys(study: Study, labels: set[str]) -> dict[str, str]:
    """A label that is a DICOM patient id means that patient, whose later films will then join."""
    institutions = defaultdict(set)
    if labels:
        identified = study.cases.exclude(patient_id_key="")
        for id_key, institution in identified.values_list("patient_id_key", "institution_key"):
            institutions[id_key].add(institution)

    def key(label: str) -> str:
        id_key = patients.key_of("patient_id", label)
        if len(known := institutions.get(id_key, set())) == 1:
            return patients.dicom_patient_key(id_key, *known)
        return patients.label_key(study, label)

    return {label: key(label) for label in labels}


def _refuse_divided_patients(
    study: Study, table: Table, cases: dict[int, Case], chosen: dict[int, Row]
) -> None:
    splits = {case.patient_key: case.split for case in cases.values() if case.split}
    stored = study.cases.exclude(split="").values_list("pk", "patient_key", "split")
    others = rows_with(stored, "patient_key", splits)
    splits |= {patient: split for pk, patient, split in others if pk not in chosen}
    for pk, row in chosen.items():
        case = cases[pk]
        if case.split and (other := splits[case.patient_key]) != case.split:
            raise table.error(
                row.number,
                f"this patient would be in both {case.split} and {other}, so a model would be "
                "scored on a patient that it had seen. Give all their films one split.",
            )


def _write(cases: list[Case]) -> None:
    # bulk_update builds a CASE expression a field, and would hold the write lock far longer.
    with connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE cases_case SET patient_key = %s, split = %s, metadata = %s WHERE id = %s",
            [(case.patient_key, case.split, json.dumps(case.metadata), case.pk) for case in cases],
        )


def _unmatched(table: Table, rows: list[int]) -> Iterator[str]:
    if rows:
        listed = ", ".join(map(str, rows[:10])) + (", …" if len(rows) > 10 else "")
        yield f"{table.name}: {len(rows):,} of the rows match no case ({listed})."
