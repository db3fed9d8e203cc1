"""Short ways into and out of a study."""

import csv
import io

from annotate.exchange.exporting import Exporter
from annotate.exchange.importing import import_readings
from annotate.exchange.incoming import Options
from morphometry.formats.files import File
from tests.factories import TPLO_MARKS

HEADER = "case,reader,landmark,x,y"


def table(cases=("001",), readers=("a",), shift=0):
    """A landmark table of whole TPLO readings, each reader a pixel beside the last."""
    rows = [
        f"{case},{reader},{key},{x + number + shift},{y}"
        for case in cases
        for number, reader in enumerate(readers)
        for key, mark in TPLO_MARKS.items()
        for x, y in mark["points"]
    ]
    return "\n".join([HEADER, *rows])


def bring(study, content, name="t.csv", **options):
    file = File(name, content.encode() if isinstance(content, str) else content)
    return import_readings(
        study=study, files=[(file, True)], options=Options(**options), actor=None
    )


def exported(study, format, **options):
    return b"".join(Exporter(study, format, None, **options).chunks())


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))
