"""What a report is made of. The page, the printable file and the workbook all show these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from morphometry.agreement.intervals import Interval
from morphometry.agreement.median import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Cell:
    """`text` is what people read; `value` and `ci` are what a spreadsheet gets."""

    text: str
    value: float | None = None
    ci: Interval | None = None
    interval: str = ""
    reason: str = ""
    case: str = ""
    """The case that the cell opens."""
    strong: bool = False
    numeric: bool = True


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str
    tone: Literal["plain", "note", "warning", "heading"] = "plain"
    lead: str = ""
    """Opening words, in bold."""


@dataclass(frozen=True)
class Table:
    """The first cell of each row is its heading."""

    kind: ClassVar = "table"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    folded: bool = False
    """On the page, closed until it is asked for."""
    sheet: str = ""
    """Its sheet in the workbook, where that is not named by its title."""

    @property
    def cells(self) -> list[list[Cell]]:
        return [
            [Cell(cell, numeric=False) if isinstance(cell, str) else cell for cell in row]
            for row in self.rows
        ]

    @property
    def columns(self) -> list[tuple[str, bool]]:
        """Each heading, and whether numbers stand under it."""
        columns = zip(self.header, *self.cells, strict=True)
        return [(name, any(cell.numeric for cell in cells)) for name, *cells in columns]

    @property
    def reasons(self) -> list[str]:
        """Why some of its cells are undefined."""
        return list(dict.fromkeys(c.reason for row in self.cells for c in row if c.reason))


class Dots(NamedTuple):
    """The plotted points that open a case, in the axes' own coordinates."""

    x: Floats
    y: Floats
    cases: Sequence[str]
    importance: Floats


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[["Axes"], Dots | None]
    size: tuple[float, float] = (4.4, 3.5)
    """In inches."""
    margins: tuple[float, float, float, float] = (0.7, 0.15, 0.15, 0.55)
    """Left, top, right and bottom, in inches."""


@dataclass(frozen=True)
class Plots:
    """Figures that stand side by side."""

    kind: ClassVar = "plots"
    plots: Sequence[Plot]


Block = Text | Table | Plots


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    minor: bool = False
    """Belongs under the section before it."""
