"""TPS, the morphometrics format of tpsDig, MorphoJ and geomorph: a specimen per reading.

Its landmarks have no names, so they are the protocol's points in order; curves are its lines and
outlines. `-1 -1` is a missing landmark.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson
from pydantic import Field

from morphometry.errors import InputError
from morphometry.formats.documents import Items, Provenance, exact, load, parse, provenance
from morphometry.formats.files import File
from morphometry.formats.names import file_stem, quoted
from morphometry.formats.records import Context, Dataset, Entry, Film, Record
from morphometry.formats.spreadsheets import chunked
from morphometry.marks import Mark

_MISSING = [-1.0, -1.0]
_OUR_COMMENT = "fiducial "


def flip(point: list[float], height: int) -> list[float]:
    """TPS counts pixels from the *bottom* left corner, y upwards: this converts both ways."""
    return [point[0], exact(height - point[1])]


class _Provenance(Provenance):
    landmarks: Items[str] = Field(default_factory=list)
    curves: Items[str] = Field(default_factory=list)


@dataclass
class _Specimen:
    where: str
    landmarks: list[list[float]]
    curves: list[list[list[float]]] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


def read(file: File, context: Context) -> Iterator[Record]:
    for specimen in _specimens(file):
        case = specimen.fields.get("IMAGE") or specimen.fields.get("ID", "")
        comment = specimen.fields.get("COMMENT", "")
        if ours := comment.startswith(_OUR_COMMENT):
            said = load(File(specimen.where, comment.removeprefix(_OUR_COMMENT).encode()))
            extra = parse(said, _Provenance, specimen.where)
        else:
            context.notes.add(
                "TPS has no names: landmarks and curves were taken in the protocol's order."
            )
            inputs = context.inputs.items()
            extra = _Provenance(
                landmarks=[key for key, kind in inputs if kind == "point" and specimen.landmarks],
                curves=[k for k, kind in inputs if kind in ("line", "outline") and specimen.curves],
            )
        record = extra.start(case, specimen.where)
        if not case:
            raise record.error("the specimen has no IMAGE= or ID= to name its case.")
        for noun, found, wanted in [
            ("landmarks", len(specimen.landmarks), len(extra.landmarks)),
            ("curves", len(specimen.curves), len(extra.curves)),
        ]:
            if found != wanted:
                raise record.error(f"has {found} {noun}, where the protocol has {wanted}.")
        film = context.film(case)
        height = film.height if film else 0
        for key, point in zip(extra.landmarks, specimen.landmarks, strict=True):
            if point != _MISSING:
                record.add(key, Mark(points=[flip(point, height)]))
            elif not ours:
                record.add(key, Mark(points=[]))
        for key, curve in zip(extra.curves, specimen.curves, strict=True):
            record.add(key, Mark(points=[flip(point, height) for point in curve]))
        yield extra.complete(record)


def _specimens(file: File) -> Iterator[_Specimen]:
    lines = (
        (n, line.strip()) for n, line in enumerate(file.text().splitlines(), 1) if line.strip()
    )
    specimen = None
    for number, line in lines:
        where = f"{file.name}, line {number}"
        name, equals, value = (part.strip() for part in line.partition("="))
        name = name.upper()
        if name == "LM":
            if specimen:
                yield specimen
            specimen = _Specimen(where, _points(lines, value, file.name, where))
        elif name == "LM3":
            raise InputError(f"{where}: has 3D landmarks, but a radiograph's have two coordinates.")
        elif not specimen or not equals:
            raise InputError(f"{where}: {quoted(line)} is beyond what LM= or POINTS= announced.")
        elif name == "POINTS":
            specimen.curves.append(_points(lines, value, file.name, where))
        else:
            specimen.fields[name] = value
    if specimen:
        yield specimen


def _points(
    lines: Iterator[tuple[int, str]], count: str, name: str, where: str
) -> list[list[float]]:
    if not (count.isdecimal() and len(count) < 10):
        raise InputError(f"{where}: {quoted(count)} is not a number of points.")
    points = []
    for _, (number, line) in zip(range(int(count)), lines, strict=False):
        try:
            # tpsDig writes the decimal mark of the computer that it runs on.
            x, y = map(float, line.replace(",", ".").split())
        except ValueError:
            raise InputError(
                f"{name}, line {number}: {quoted(line)} is not an x and a y."
            ) from None
        points.append([x, y])
    if len(points) < int(count):
        raise InputError(
            f"{where}: announces {count} points, but the file ends after {len(points)}."
        )
    return points


def write(dataset: Dataset) -> Iterator[Entry]:
    specimens = (_specimen(r, film, dataset) for film in dataset.films() for r in film.records)
    yield Entry("landmarks.tps", chunked(specimens))


def _specimen(record: Record, film: Film, dataset: Dataset) -> str:
    def coordinates(points: list[list[float]]) -> list[str]:
        return ["{} {}".format(*flip(point, film.height)) for point in points]

    drawn = {key: mark["points"] for key, mark in record.marks.items() if mark["points"]}
    keys = dataset.keys("point")
    curves = [key for key in dataset.keys("line", "outline") if key in drawn]
    lines = [f"LM={len(keys)}"]
    for key in keys:
        lines += coordinates(drawn[key]) if key in drawn else ["-1 -1"]
    if curves:
        lines.append(f"CURVES={len(curves)}")
    for key in curves:
        lines += [f"POINTS={len(drawn[key])}", *coordinates(drawn[key])]
    name = file_stem(f"{record.case}_{record.reader}_{record.round}")
    lines += [f"IMAGE={film.file_name}", f"ID={name}"]
    if film.spacing and film.aspect == 1:
        lines.append(f"SCALE={film.spacing.x}")
    said = provenance(record) | {"landmarks": keys, "curves": curves}
    lines.append(f"COMMENT={_OUR_COMMENT}{orjson.dumps(said).decode()}")
    return "\n".join(lines) + "\n"
