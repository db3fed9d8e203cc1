import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.analysis.reports import Options
from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study
from morphometry.errors import InputError

_FIGURE = re.compile(r"\d{2,}-[a-z0-9_-]+")


class Command(SiteCommand):
    help = "Write a study's report: report.html, statistics.json, tables.xlsx and figures."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
        parser.add_argument(
            "--compare",
            nargs=2,
            action="append",
            default=[],
            metavar="SOURCE:MEASUREMENT",
            help="a source is a reader, a model, 'consensus', 'round 2' or 'READER, round 2'",
        )
        parser.add_argument(
            "--subgroup", default="", metavar="VARIABLE", help="from the case table"
        )

    def run(
        self, *, study: str, out: Path, compare: list[list[str]], subgroup: str, **_: Any
    ) -> None:
        from annotate.analysis.building import build_report
        from morphometry.agreement.report.document import Text

        if malformed := [side for pair in compare for side in pair if ":" not in side]:
            raise InputError(f"Write a side as SOURCE:MEASUREMENT, not {malformed[0]!r}.")
        comparisons = [[side.rsplit(":", 1) for side in pair] for pair in compare]
        options = Options(comparisons=comparisons, subgroup=subgroup)
        with self.progress() as progress:
            built = build_report(find_study(study), options, progress)
        earlier = _figures_of_report(out)
        (out / "figures").mkdir(parents=True, exist_ok=True)
        for name, content in built.files.items():
            (out / name).write_bytes(content)
        for stale in earlier - {out / name for name in built.files}:
            stale.unlink()
        for block in built.rendition.sections[0].blocks:
            if isinstance(block, Text):
                stream = self.stderr if block.tone == "warning" else self.stdout
                stream.write(f"{block.lead} {block.text}".strip())
        self.stdout.write(f"The report is {out / 'report.html'}")


def _figures_of_report(folder: Path) -> set[Path]:
    """What an earlier report drew there: each figure under its number, in both formats."""
    if not (folder / "statistics.json").exists():
        return set()
    drawn = (svg for svg in folder.glob("figures/*.svg") if _FIGURE.fullmatch(svg.stem))
    pairs = ((svg, svg.with_suffix(".png")) for svg in drawn)
    return {file for pair in pairs if pair[1].exists() for file in pair}
