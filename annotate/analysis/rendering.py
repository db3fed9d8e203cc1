"""A report's sections as HTML, figures and a workbook."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify

from morphometry.agreement.report.document import Block, Plots, Section, Table
from morphometry.agreement.report.pictures import Picture, render
from morphometry.agreement.report.workbook import workbook
from morphometry.progress import Progress, silent

_STYLESHEETS = ("site.css", "analysis/report.css")


class Drawn(NamedTuple):
    number: int
    name: str
    caption: str
    picture: Picture


@dataclass(frozen=True)
class Rendition:
    """Sections whose plots have been drawn."""

    title: str
    sections: Sequence[Section]
    figures: Mapping[int, Drawn]
    """By the `id` of the plot."""

    def files(self) -> dict[str, bytes]:
        files = {"report.html": self.standalone().encode(), "tables.xlsx": workbook(self.sections)}
        for figure in self.figures.values():
            files[f"figures/{figure.name}.svg"] = figure.picture.svg
            files[f"figures/{figure.name}.png"] = figure.picture.png
        return files

    def standalone(self) -> str:
        """One file that needs nothing else, with every table open for printing."""
        sheets = (Path(str(finders.find(name))).read_text("utf-8") for name in _STYLESHEETS)
        context = {
            "title": self.title,
            "made_at": timezone.now(),
            "style": mark_safe("".join(sheets)),
            "body": self.body(unfolded=True),
        }
        return render_to_string("analysis/standalone.html", context)

    def body(
        self, *, folder: str = "", links: Mapping[str, str] | None = None, unfolded: bool = False
    ) -> SafeString:
        """Figures come from the URL `folder`, or are embedded. `links` has each case's URL."""

        def shown(block: Block) -> object:
            if isinstance(block, Plots):
                drawn = (self.figures[id(plot)] for plot in block.plots)
                return {
                    "kind": "plots",
                    "figures": [_figure(d, folder, links or {}) for d in drawn],
                }
            if isinstance(block, Table):
                rows = [[(c, links and links.get(c.case)) for c in row] for row in block.cells]
                return {"kind": "table", "table": block, "rows": rows}
            return block

        sections = [
            {
                "title": section.title,
                "minor": section.minor,
                "anchor": f"part-{number}",
                "blocks": [shown(block) for block in section.blocks],
            }
            for number, section in enumerate(self.sections, start=1)
        ]
        return render_to_string("analysis/body.html", {"sections": sections, "unfolded": unfolded})


def draw(title: str, sections: Sequence[Section], progress: Progress = silent) -> Rendition:
    plots = [
        (section, plot)
        for section in sections
        for block in section.blocks
        if isinstance(block, Plots)
        for plot in block.plots
    ]
    figures = {}
    for number, (section, plot) in enumerate(plots, start=1):
        progress((number - 1) / len(plots), "Drawing the figures")
        name = slugify(f"{number:02d} {section.title[:50]} {plot.name}")
        figures[id(plot)] = Drawn(number, name, plot.caption, render(plot))
    return Rendition(title, sections, figures)


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _figure(figure: Drawn, folder: str, links: Mapping[str, str]) -> dict[str, object]:
    picture, stem = figure.picture, f"{folder}figures/{figure.name}"
    return {
        **figure._asdict(),
        "src": f"{stem}.svg" if folder else data_url(picture.svg, "image/svg+xml"),
        "stem": stem if folder else "",
        "spots": _spots(picture, links.get),
    }


def _spots(picture: Picture, link: Callable[[str], str | None]) -> SafeString:
    """Written here because a template's loop takes seconds over thousands of points."""
    parts = []
    for x, y, case in picture.spots:
        circle = f'<circle cx="{x}" cy="{y}" r="3"><title>{escape(case)}</title></circle>'
        url = link(case)
        parts.append(f'<a href="{escape(url)}" tabindex="-1">{circle}</a>' if url else circle)
    return mark_safe("".join(parts))
