from django import template

register = template.Library()


@register.filter
def duration(seconds: float | None) -> str:
    """Working time as people say it: `45 s`, `12 min`, `3.5 h`."""
    if seconds is None:
        return "–"
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
