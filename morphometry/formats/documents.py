"""What the JSON formats share: checked parsing, streamed writing, and a record's provenance."""

import codecs
from collections.abc import Iterable, Iterator
from typing import Annotated, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.names import file_stem, quoted
from morphometry.formats.records import Mode, Record, Source
from morphometry.formats.spreadsheets import CHUNK_CHARACTERS
from morphometry.marks import Origin

T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True)]
"""A list whose check stops at the first bad item, however many follow."""
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Pixels = Annotated[int, Field(gt=0, lt=2**31)]


class Document(BaseModel):
    """The part of another tool's JSON that we use."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


def load(file: File) -> object:
    """Any JSON. orjson refuses NaN and nesting beyond 1,024 levels."""
    try:
        return orjson.loads(file.content.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{file.name}, line {error.lineno}: is not valid JSON ({error.msg})."
        ) from None


def parse(value: object, shape: type[T], where: str) -> T:
    """`value` as `shape`, or an error that gives the path to what is wrong."""
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        place = f", at {quoted(path.removeprefix('.'))}" if path else ""
        raise InputError(f"{where}{place}: {first['msg'].lower()}.") from None


def joined(items: Iterable[object]) -> Iterator[bytes]:
    """The inside of a JSON array, in chunks."""
    pending = bytearray()
    for count, item in enumerate(items):
        pending += b",\n" if count else b"\n"
        pending += orjson.dumps(item)
        if len(pending) >= CHUNK_CHARACTERS:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)


def exact(value: float) -> float:
    """Drop the noise that a conversion leaves in the last digits, so that 816.0 stays 816.0."""
    return round(value, 9)


def record_path(record: Record, suffix: str) -> str:
    """Where a format with a file per reading keeps this one."""
    repeat = f"round-{record.round}/" if record.round > 1 else ""
    return f"{file_stem(record.reader)}/{repeat}{file_stem(record.case)}{suffix}"


class Provenance(Document):
    """What other formats have no field for. It travels under the key `fiducial`."""

    reader: str = ""
    round: Annotated[int, Field(ge=1, lt=2**31)] = 1
    mode: Mode = "blind"
    source: Source = "reader"
    not_visible: Items[str] = Field(default_factory=list)
    origins: dict[str, Origin] = Field(default_factory=dict)

    def start(self, case: str, where: str) -> Record:
        return Record(case, self.reader, {}, self.round, self.mode, self.source, where=where)

    def complete(self, record: Record) -> Record:
        """Add what the shapes could not say, once they are in the record."""
        for key in self.not_visible:
            record.marks.setdefault(key, {"points": []})
        for key, origin in self.origins.items():
            if key in record.marks and origin != "placed":
                record.marks[key]["origin"] = origin
        return record


def provenance(record: Record) -> dict[str, object]:
    """A `Provenance` as plain JSON."""
    fields: dict[str, object] = {
        "reader": record.reader,
        "round": record.round,
        "mode": record.mode,
        "source": record.source,
    }
    if hidden := [key for key, mark in record.marks.items() if not mark["points"]]:
        fields["not_visible"] = hidden
    if record.mode == "assisted":
        fields["origins"] = {k: m["origin"] for k, m in record.marks.items() if "origin" in m}
    return fields
