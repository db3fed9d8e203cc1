"""What every format reads and writes. Nothing here loads pandas.

A format's module has one or both of

    def read(file: File, context: Context) -> Iterator[Record]
    def write(dataset: Dataset) -> Iterator[Entry]

and a row in `registry`. It converts coordinates in `to_image_px` and `from_image_px`, and raises
`InputError` for a file that it cannot use. Names stay as the file spells them: the importer
matches them to a study and checks the marks against the protocol.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from morphometry.errors import InputError
from morphometry.formats.names import file_stem, quoted
from morphometry.marks import Answers, Mark, Marks, Spacing

Kind = Literal["point", "line", "outline", "circle"]
Mode = Literal["blind", "assisted"]
Source = Literal["reader", "model", "consensus"]

CONSENSUS = "consensus"
"""The reader of consensus rows, which no person can be imported as."""


class Value(NamedTuple):
    """A measurement: a number, a class, or None with the reason in `note`."""

    value: float | str | None
    unit: str = ""
    note: str = ""


@dataclass(slots=True)
class Record:
    """What one reader, one model or the consensus put on one case in one round."""

    case: str
    reader: str
    """Empty where a file does not say."""
    marks: Marks = field(default_factory=dict)
    round: int = 1
    mode: Mode = "blind"
    source: Source = "reader"
    values: dict[str, Value] = field(default_factory=dict)
    answers: Answers = field(default_factory=dict)
    seconds: float | None = None
    where: str = ""
    """The file and the place in it, for messages."""
    rows: Mapping[str, int] | None = None
    """For a table, the row of each mark or value."""
    size: tuple[int, int] | None = None
    """The width and height of the image that was labelled, where a file says."""

    def place(self, key: str = "") -> str:
        """Where in its file the record is, or its mark or value `key`."""
        row = self.rows and (self.rows.get(key) or min(self.rows.values()))
        return f"{self.where}, row {row}" if row else self.where

    def error(self, cause: str, key: str = "") -> InputError:
        return InputError(f"{self.place(key)}: {cause}")

    def add(self, key: str, mark: Mark) -> None:
        if key in self.marks:
            raise self.error(f"{quoted(key)} is there twice. A case has each landmark once.")
        self.marks[key] = mark


@dataclass(slots=True)
class Film:
    """A case, with the records to export for it."""

    name: str
    width: int
    height: int
    spacing: Spacing | None = None
    split: str = ""
    tags: Mapping[str, object] = field(default_factory=dict)
    """De-identified DICOM attributes by keyword, for formats that refer to the image."""
    records: list[Record] = field(default_factory=list)

    @property
    def file_name(self) -> str:
        """What other tools' files call the image."""
        return f"{file_stem(self.name)}.png"

    @property
    def aspect(self) -> float:
        """How many pixels along y are as long as one along x."""
        return self.spacing.x / self.spacing.y if self.spacing else 1


@dataclass(frozen=True)
class Dataset:
    """A study, for export."""

    name: str
    inputs: Mapping[str, Kind]
    """The protocol's inputs in order, by key."""
    films: Callable[[], Iterator[Film]]
    """Streams the cases. Each call starts again; a writer keeps none that it has written."""

    def keys(self, *kinds: Kind) -> list[str]:
        return [key for key, kind in self.inputs.items() if kind in kinds]


class Entry(NamedTuple):
    """One file of an export. Its chunks are consumed before the next entry is asked for."""

    path: str
    chunks: Iterable[bytes]


@dataclass(frozen=True)
class Context:
    """What a reader may need to know about the study that a file is meant for."""

    inputs: Mapping[str, Kind] = field(default_factory=dict)
    film: Callable[[str], Film | None] = lambda name: None
    """The case that a file calls `name`. Without one, yield the record unconverted: the importer
    lists it as unknown, and reads the file again once it is matched."""
    key: Callable[[str], str | None] = lambda name: name
    """The input that a file calls `name`."""
    is_class: Callable[[str], bool] = lambda name: False
    """Whether the measurement that a file calls `name` has text for values."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Counts what a reader passes over, by a plural noun such as `boxes`, to tell the user."""
    notes: set[str] = field(default_factory=set)
    """Sentences on what a reader had to assume."""

    def add(self, record: Record, name: str, kind: Kind, mark: Mark) -> None:
        """Put a shape in a record, unless it can be nothing that the protocol asks for."""
        if not name:
            self.skipped["shapes without a label"] += 1
        elif self.key(name) is not None:
            record.add(name, mark)
        elif kind in self.inputs.values():
            record.marks[name] = mark
        else:
            self.skipped[f"{kind}s, of which the protocol has none"] += 1
