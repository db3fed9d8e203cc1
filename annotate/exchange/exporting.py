"""Exporting a study, as a stream of files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from tempfile import TemporaryFile

from annotate.analysis.derive import bring_up_to_date
from annotate.cases.films import load_pixels
from annotate.exchange.selection import Content, Selection
from annotate.studies.blinding import not_hidden
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats import rows
from morphometry.formats.archives import zip_chunks
from morphometry.formats.records import Entry
from morphometry.formats.registry import FORMATS, Format
from morphometry.formats.spreadsheets import CHUNK_CHARACTERS, Cell, csv_chunks, write_xlsx
from morphometry.progress import Progress, silent

TABLES = {
    table.name: table
    for table in [
        Format("landmarks", "Landmarks", "A row per point, for every reading.", ".csv"),
        Format("measurements", "Measurements", "A row per value, for every reading.", ".csv"),
        Format("consensus", "Consensus", "The reference points, and how each was agreed.", ".csv"),
        Format("answers", "Answers", "A row per answer to the protocol's questions.", ".csv"),
        Format("xlsx", "Excel workbook", "All of these tables, a sheet each.", ".xlsx"),
    ]
}
EXPORTS = TABLES | FORMATS
CONSENSUS_COLUMNS = (*rows.LANDMARK_COLUMNS, "basis", "method", "readers", "spread", "spread_unit")
ANSWER_COLUMNS = ("case", "reader", "round", "question", "answer")


@dataclass
class Exporter:
    """One export. `member` is who asks, and None for a command; callers check `is_blinded`."""

    study: Study
    format_name: str
    member: Member | None
    content: Content = "readings"
    images: bool = False
    progress: Progress = silent

    def __post_init__(self) -> None:
        if self.format_name == "consensus" or self.format.one_per_case:
            self.content = "consensus"
        if self.format_name == "landmarks" and self.content == "consensus":
            self.format_name = "consensus"
        if self.images and self.format_name in {*TABLES, "dicom-sr"}:
            raise InputError(f"The format “{self.format_name}” has no place for images.")
        if self.images and self.member and not self.member.is_manager:
            raise InputError("Only a manager can export images.")

    @property
    def format(self) -> Format:
        return EXPORTS[self.format_name]

    @property
    def is_one_file(self) -> bool:
        return bool(self.format.suffix) and not self.images

    @property
    def is_slow(self) -> bool:
        """Whether it belongs in a job, and not in the web process."""
        return self.images or self.format_name in ("xlsx", "dicom-sr")

    @property
    def file_name(self) -> str:
        of = "" if self.content in ("readings", self.format_name) else f"-{self.content}"
        suffix = self.format.suffix if self.is_one_file else ".zip"
        name = "tables" if self.format_name == "xlsx" else self.format_name
        return f"{self.study.slug}-{name}{of}{suffix}"

    def notes(self) -> list[str]:
        """What the export leaves out."""
        notes = self.format.losses(self.selection.dataset(self.content).inputs)
        return notes + study_notes(self.study, images=self.images)

    def chunks(self) -> Iterator[bytes]:
        """The export as one file: a ZIP archive, if it is several."""
        if self.is_one_file:
            return (chunk for entry in self.entries() for chunk in entry.chunks)
        return zip_chunks(self.entries())

    def entries(self) -> Iterator[Entry]:
        values = self.format_name in ("measurements", "xlsx", "dicom-sr")
        if values or self.content == "consensus":
            bring_up_to_date(self.study, self.progress)
        if self.format_name in TABLES:
            yield Entry(self.file_name, self._table())
            return
        yield from self.format.write(self.selection.dataset(self.content, values=values))
        if self.images:
            yield from self._images()
        if not self.is_one_file:
            yield Entry("NOTES.md", ["".join(f"- {note}\n" for note in self.notes()).encode()])

    @cached_property
    def selection(self) -> Selection:
        cases = self.study.cases.included()
        if self.format_name not in TABLES:
            cases = cases.readable()
        if self.member:
            cases = cases.filter(not_hidden(self.member, "pk"))
        selection = Selection(
            self.study, cases, progress=self.progress, splits=self.format.one_per_case
        )
        if self.member and not self.member.is_manager:
            selection.case_name = lambda pk, name: f"Case {pk}"
        return selection

    def _table(self) -> Iterator[bytes]:
        selection, content = self.selection, self.content
        match self.format_name:
            case "landmarks":
                yield from rows.landmark_csv(selection.records(content))
            case "measurements":
                yield from rows.measurement_csv(selection.records(content, values=True))
            case "consensus":
                yield from csv_chunks(CONSENSUS_COLUMNS, consensus_rows(selection))
            case "answers":
                yield from csv_chunks(ANSWER_COLUMNS, answer_rows(selection))
            case _:
                yield from self._workbook()

    def _workbook(self) -> Iterator[bytes]:
        def measurements(content: Content) -> Iterator[tuple[Cell, ...]]:
            records = self.selection.records(content, values=True)
            return (row for record in records for row in rows.measurement_rows(record))

        records = self.selection.records(self.content)
        sheets = {
            "landmarks": (
                rows.LANDMARK_COLUMNS,
                (row for r in records for row in rows.landmark_rows(r)),
            ),
            "measurements": (rows.MEASUREMENT_COLUMNS, measurements(self.content)),
            "consensus": (CONSENSUS_COLUMNS, consensus_rows(self.selection)),
            "answers": (ANSWER_COLUMNS, answer_rows(self.selection)),
        }
        with TemporaryFile() as file:
            write_xlsx(file, sheets)
            file.seek(0)
            yield from iter(partial(file.read, CHUNK_CHARACTERS), b"")

    def _images(self) -> Iterator[Entry]:
        """As they open in the reading room, in the 8 bits that labelling tools can show."""
        from morphometry.imaging.grey import to_display
        from morphometry.imaging.pictures import to_png

        for films in self.selection.pages():
            for case in self.study.cases.filter(pk__in=films, burned_in=False).order_by("pk"):
                pixels = to_display(load_pixels(case), (case.window_black, case.window_white))
                yield Entry(self.format.image_path(films[case.pk]), [to_png(pixels)])


def study_notes(study: Study, *, images: bool = False) -> list[str]:
    """What every export of the study leaves out."""
    notes = []
    if count := study.cases.exclude(exclusion_reason="", for_concordance=False).count():
        notes.append(f"Excluded cases and those kept for concordance are left out ({count:,}).")
    if images and (count := study.cases.included().filter(burned_in=True).count()):
        notes.append(f"Images that may show identifying text are left out ({count:,}).")
    return notes


def consensus_rows(selection: Selection) -> Iterable[tuple[Cell, ...]]:
    for film, record, consensus in selection.references():
        for row in rows.landmark_rows(record):
            made = consensus.provenance.get(row[2], {})
            readers = " | ".join(sorted(selection.reader(pk) for pk in made.get("readers", [])))
            unit = "mm" if film.spacing else "px"
            yield *row, consensus.basis, made.get("method"), readers, made.get("spread"), unit


def answer_rows(selection: Selection) -> Iterable[tuple[Cell, ...]]:
    for record in selection.records("readings", values=True):
        for question, answer in sorted(record.answers.items()):
            yield record.case, record.reader, record.round, question, answer
