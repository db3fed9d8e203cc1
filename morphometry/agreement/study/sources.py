"""What can be compared: a reader, a round, the consensus or a model, and one measurement."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from morphometry.errors import InputError
from morphometry.formats.names import quoted
from morphometry.protocols import Protocol

CONSENSUS = "Consensus"


class Source(NamedTuple):
    role: str
    """`blind`, `assisted`, `model` or `reference`."""
    who: int | None = None
    """A position among the readers or the models; None for the mean of all the readers."""
    round: int | None = None


class Side(NamedTuple):
    """One side of a comparison."""

    source: str
    measurement: str


def model_label(name: str) -> str:
    return name if "model" in name.casefold() else f"{name} (model)"


def name_sources(
    turns: Iterable[tuple[str, int, int]], readers: Iterable[str], models: Iterable[str]
) -> dict[str, Source]:
    """Every source by its label, from the `(mode, reader, round)` that have readings."""
    turns, names = sorted(turns, key=lambda t: (t[0] != "blind", *t[1:])), list(readers)
    sources = {CONSENSUS: Source("reference")} if any(t[0] == "blind" for t in turns) else {}
    sources |= {model_label(name): Source("model", at) for at, name in enumerate(models)}

    def add(label: str, source: Source) -> None:
        label += " (assisted)" if source.role == "assisted" else ""
        # A reader may be called anything, "Round 1" included.
        while sources.setdefault(label, source) != source:
            label += "′"

    for mode, reader, number in turns:
        add(names[reader], Source(mode, reader))
        if sum(turn[:2] == (mode, reader) for turn in turns) > 1:
            add(f"{names[reader]}, round {number}", Source(mode, reader, number))
    for mode, _, number in turns:
        add(f"Round {number}", Source(mode, None, number))
    return sources


def resolve(protocol: Protocol, roles: Mapping[str, str], x: Side, y: Side) -> tuple[Side, Side]:
    """Spell two sides as the study does, or refuse a pair that cannot be compared.

    `roles` gives each source's role by its label.
    """
    x, y = (
        Side(
            _find("source", s.source, roles),
            _find("measurement", s.measurement, protocol.measurements_by_key),
        )
        for s in (x, y)
    )
    if x == y:
        raise InputError("Choose two different things to compare.")
    first, second = (protocol.measurements_by_key[side.measurement] for side in (x, y))
    if (first.unit, first.classes) != (second.unit, second.classes):
        raise InputError(f"{first.label} and {second.label} are not in one unit or on one scale.")
    if {roles[x.source], roles[y.source]} == {"model", "assisted"}:
        raise InputError(
            "A model is never scored against assisted readings, which begin as a model's."
        )
    return x, y


def _find(what: str, name: str, known: Iterable[str]) -> str:
    labels = list(known)
    for wanted in (name, model_label(name), f"{name} (assisted)"):
        alike = [label for label in labels if label.casefold() == wanted.strip().casefold()]
        if alike:
            return wanted if wanted in alike else alike[0]
    listed = "; ".join(labels) or "none yet"
    raise InputError(f"There is no {what} {quoted(name)}. The {what}s are: {listed}.")
