"""How numbers are written in a report."""

from collections.abc import Iterable

from morphometry.agreement.icc import Reliability
from morphometry.agreement.intervals import Estimate, Interval, Share
from morphometry.agreement.kappa import Kappa
from morphometry.agreement.ratings import Quantity
from morphometry.agreement.report.document import Cell

UNDEFINED = "undefined"


def number(value: float, decimals: int = 2) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def span(ci: Interval, decimals: int = 2) -> str:
    return f"{number(ci[0], decimals)} to {number(ci[1], decimals)}"


def amount(value: float, quantity: Quantity) -> str:
    """A value with its unit, to the precision that it is read at."""
    return number(value, quantity.decimals) + quantity.suffix.replace(" ", "\N{NO-BREAK SPACE}")


def titled(name: str, quantity: Quantity) -> str:
    """The heading of a column or an axis, with the unit."""
    return f"{name} ({quantity.suffix.strip()})" if quantity.suffix else name


def percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f}%"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = [*items] or [""]
    if first[1:] and any("," in item for item in (*first, last)):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}" if first else last


def places(coefficient: float | None) -> int:
    """Decimals for an ICC or a kappa. Limb lengths would otherwise all read 1.00."""
    return 3 if coefficient and 0.99 < coefficient < 1 else 2


def with_interval(value: float, ci: Interval | None) -> str:
    text = number(value, places(value))
    return f"{text}, 95% CI {span(ci, places(value))}" if ci else text


def cell(
    value: float | None, decimals: int = 2, ci: Interval | None = None, reason: str | None = None
) -> Cell:
    """A dash where a figure does not apply, and `undefined` where there is a reason for none."""
    if value is None:
        return Cell(UNDEFINED if reason else "–", reason=reason or "")
    interval = span(ci, decimals) if ci else ""
    return Cell(number(value, decimals), value, ci, interval, "" if ci else reason or "")


def count_cell(count: int) -> Cell:
    return cell(count, 0)


def estimate_cell(estimate: Estimate | Kappa | None, decimals: int = 2) -> Cell:
    return cell(estimate.value, decimals, estimate.ci, estimate.reason) if estimate else cell(None)


def icc_cell(result: Reliability | None) -> Cell:
    return cell(result.icc, places(result.icc), result.ci, result.reason) if result else cell(None)


def p_cell(p: float | None) -> Cell:
    return cell(None) if p is None else Cell(p_value(p), p)


def percent_cell(share: float | None) -> Cell:
    return cell(None) if share is None else Cell(percent(share, 1), share)


def share_cell(share: Share) -> Cell:
    if share.value is None or share.ci is None:
        return cell(None, reason=share.reason)
    interval = f"{100 * share.ci[0]:.1f} to {100 * share.ci[1]:.1f}"
    text = f"{share.count:,}/{share.total:,} = {percent(share.value, 1)}"
    return Cell(text, share.value, share.ci, interval)
