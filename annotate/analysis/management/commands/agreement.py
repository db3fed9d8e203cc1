from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotate.site.commands import FileCommand
from morphometry.errors import InputError

if TYPE_CHECKING:
    from morphometry.agreement.report.document import Section


class Command(FileCommand):
    help = "Reliability of a table case,reader,[round,]value, or of one with a column per reader."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", type=Path, help="CSV or XLSX")
        parser.add_argument("--json", action="store_true", help="print the statistics as JSON")
        parser.add_argument("--measurement", default="", help="which, if the table has several")
        parser.add_argument("--unit", default="")
        parser.add_argument("--tolerance", type=float, action="append", default=[])
        parser.add_argument("--threshold", type=float, action="append", default=[])
        parser.add_argument("--classes", default="", help="the scale in order, such as I,II,III")

    def handle(self, *args: Any, **options: Any) -> None:
        from annotate.analysis.sheets import analyse_sheet
        from morphometry.agreement.serialise import to_json

        results, notes = analyse_sheet(
            options["table"],
            measurement=options["measurement"],
            unit=options["unit"],
            tolerances=options["tolerance"],
            thresholds=options["threshold"],
            classes=options["classes"],
        )
        for note in notes:
            self.stderr.write(note)
        if not options["json"]:
            from morphometry.agreement.report.reliability import sheet_sections

            self._print(sheet_sections(list(results.values()), []))
        elif len(results) > 1:
            raise InputError(
                f"{options['table'].name}: has the measurements {', '.join(results)}. "
                "Choose one with --measurement."
            )
        else:
            self.stdout.write(to_json(*results.values()).decode())

    def _print(self, sections: list["Section"]) -> None:
        from rich import box, console, table

        from morphometry.agreement.report.document import Table, Text

        screen = console.Console(markup=False, highlight=False, emoji=False)
        with screen.capture() as captured:
            for section in sections:
                screen.rule(section.title, align="left")
                for block in section.blocks:
                    if isinstance(block, Text):
                        screen.print(f"{block.lead} {block.text}".strip(), end="\n\n")
                    elif isinstance(block, Table):
                        grid = table.Table(title=block.title, title_justify="left", box=box.SIMPLE)
                        for name, numeric in block.columns:
                            grid.add_column(
                                name, justify="right" if numeric else "left", overflow="fold"
                            )
                        for row in block.cells:
                            grid.add_row(
                                *(f"{c.text} ({c.interval})" if c.interval else c.text for c in row)
                            )
                        screen.print(grid, *filter(None, [block.note, *block.reasons]), end="\n\n")
        self.stdout.write(captured.get())
