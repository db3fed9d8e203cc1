from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.cases.calibration import parse_spacing
from annotate.site.commands import FileCommand
from morphometry.protocols import load_protocol, protocol_source


class Command(FileCommand):
    help = "Print the measurement table for a landmark table. It needs no study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", type=Path, help="a landmark table, as CSV or XLSX")
        parser.add_argument("--protocol", required=True, metavar="NAME_OR_FILE")
        parser.add_argument("--spacing", metavar="MM[,MM]", help="a pixel's size: x, then y")

    def handle(self, *args: Any, **options: Any) -> None:
        from morphometry.protocols.tables import measure_table

        protocol = load_protocol(protocol_source(options["protocol"]))
        spacing = None if options["spacing"] is None else parse_spacing(options["spacing"])
        for piece in measure_table(protocol, options["table"], spacing):
            self.stdout.write(piece, ending="")
