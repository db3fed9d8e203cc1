"""How long work says where it is."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done and what is being done. It may raise, to cancel the work."""


def silent(done: float, doing: str) -> None:
    """The `Progress` of work that nobody watches."""
