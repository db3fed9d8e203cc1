"""What is drawn on the image: the constructions, and the lines that measurements are taken on."""

from collections.abc import Iterator
from dataclasses import replace

from morphometry.protocols.expressions import Compiler
from morphometry.protocols.functions import Function
from morphometry.protocols.program import Figure
from morphometry.protocols.schema import Document

_DRAWABLE = ("point", "line", "ray", "circle")


def list_figures(document: Document, compiler: Compiler) -> list[Figure]:
    named = compiler.program.named
    figures = {
        named[entry.key]: Figure(entry.key, entry.label, named[entry.key], entry.extend)
        for entry in document.constructions
        if entry.draw and compiler.type_of(named[entry.key]).kind in _DRAWABLE
    }
    seen = set(named.values())
    for entry in document.measurements:
        if entry.draw:
            for number, step in enumerate(_implied(named[entry.key], compiler, seen), 1):
                figures.setdefault(step, Figure(f"{entry.key}.{number}", entry.label, step))
    revealing = compiler.program.built_on(named[entry.key] for entry in document.measurements)
    return [replace(f, reveals_value=f.step in revealing) for f in figures.values()]


def _implied(index: int, compiler: Compiler, seen: set[int]) -> Iterator[int]:
    """The lines and circles in one expression, leaving out what it only refers to by name."""
    step = compiler.program.steps[index]
    form = (step.subject.name, step.subject.takes) if isinstance(step.subject, Function) else None
    match form, step.arguments:
        case ("distance", "point point"), (a, b):
            yield compiler.call("line", a, b)
        case ((("distance", "point line") | ("offset", _)), (point, line, *_)):
            yield compiler.call("line", point, compiler.call("project", point, line))
        case ((("angle", "point point point") | ("bend", _)), (a, vertex, b, *_)):
            yield compiler.call("line", vertex, a)
            yield compiler.call("line", vertex, b)
        case _ if step.type.kind in ("line", "ray", "circle"):
            yield index
    for argument in step.arguments:
        if argument not in seen:
            seen.add(argument)
            yield from _implied(argument, compiler, seen)
