"""Readings to test with."""

from morphometry.protocols import builtin_source, evaluate, failed_checks, load_protocol, schematic


def builtin(name, **parameters):
    return load_protocol(builtin_source(name), parameters)


def points(**places):
    return {key: {"points": [list(place)]} for key, place in places.items()}


def drawn(protocol):
    """The schematic as a complete reading, moved clear of the image's edge."""
    return moved(schematic(protocol)["marks"], lambda x, y: (x + 200, y + 200))


def moved(marks, move, stretch=1):
    return {
        key: mark
        | {"points": [list(move(x, y)) for x, y in mark["points"]]}
        | ({"radius": mark["radius"] * stretch} if "radius" in mark else {})
        for key, mark in marks.items()
    }


def values(protocol, marks, spacing=None, answers=None, field="value"):
    return {v["key"]: v[field] for v in evaluate(protocol, marks, spacing, answers)["values"]}


def notes(protocol, marks, spacing=None, answers=None):
    return values(protocol, marks, spacing, answers, "note")


def warnings(protocol, marks, spacing=None):
    return {w["key"] for w in failed_checks(protocol, marks, spacing)}


TPLO = points(
    tarsal_centre=(500, 1500),
    eminence=(500, 300),
    plateau_cranial=(420, 270),
    plateau_caudal=(600, 360),
    tuberosity=(300, 420),
)
SLOPE = points(plateau_anterior=(100, 100), plateau_posterior=(300, 140), tubercle=(80, 200)) | {
    "cortex_anterior": {"points": [[120, 150], [120, 700]]},
    "cortex_posterior": {"points": [[240, 150], [240, 700]]},
}
