"""A small study with every kind of mark, and the way into and out of a format."""

from morphometry.formats.files import File
from morphometry.formats.labels import read_all
from morphometry.formats.names import without_image_suffix
from morphometry.formats.records import Context, Dataset, Film, Record
from morphometry.formats.registry import FORMATS
from morphometry.marks import Spacing

INPUTS = {
    "tip": "point",
    "base": "point",
    "notch": "point",
    "cortex": "line",
    "bone": "outline",
    "head": "circle",
}


def films():
    first = {
        "tip": {"points": [[10.125, 20.0625]]},
        "base": {"points": []},
        "notch": {"points": [[0.0, 300.0]]},
        "cortex": {"points": [[1.5, 2.5], [30.25, 40.75], [31.0, 90.1]]},
        "bone": {"points": [[10.0, 10.0], [50.0, 10.0], [50.0, 40.0], [10.0, 40.0]]},
        "head": {"points": [[100.5, 120.25]], "radius": 12.5},
    }
    repeat = {
        "tip": {"points": [[11.3, 21.7]], "origin": "corrected"},
        "notch": {"points": [[199.9, 0.1]], "origin": "accepted"},
        "bone": {"points": []},
    }
    records = [
        Record("001", "reader_a", first),
        Record("001", "reader_a", repeat, round=2, mode="assisted"),
        Record("001", "=reader <b> & é", {"tip": {"points": [[12.0, 22.0]]}}),
    ]
    return [
        Film("001", 200, 300, Spacing(0.1, 0.2), "test", records=records),
        Film(
            "002", 64, 48, records=[Record("002", "reader_a", {"base": {"points": [[3.3, 4.4]]}})]
        ),
    ]


def written(name, source=films):
    """An export's files, by path."""
    dataset = Dataset("Sample", INPUTS, lambda: iter(source()))
    return {entry.path: b"".join(entry.chunks) for entry in FORMATS[name].write(dataset)}


def context(inputs=INPUTS):
    known = {film.name: film for film in films()}
    return Context(
        inputs,
        film=lambda name: known.get(case_of(name)),
        key=lambda name: name if name in inputs else None,
    )


def case_of(name):
    return without_image_suffix(name.rpartition("/")[2])


def read(name, content, using=None):
    content = content.encode() if isinstance(content, str) else content
    return list(read_all([(File(name, content), True)], using or context()))
