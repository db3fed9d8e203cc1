"""From an expression's text to typed steps.

Python's parser reads the text and nothing ever runs it: only the syntax matched in
`Compiler.compile` has a meaning.
"""

import ast
import keyword
import re
import warnings
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import cast

from morphometry.protocols.functions import DIVIDE, FUNCTIONS, MULTIPLY, OPERATORS, Function
from morphometry.protocols.program import DIMENSIONS, Dimension, Kind, Program, Step, Type
from morphometry.protocols.source import suggest

MAX_NODES = 300
MAX_STEPS = 5000
MAX_PATH_STEPS = 100
"""Each of these visits every vertex of a drawn line or an outline."""

_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">="}
_NOTATION = re.compile(
    r"""(?P<quoted>'[^']*'|"[^"]*")|(?<![\w.])(?P<size>\d+\.?\d*|\.\d+)\s*(?P<unit>mm\b|deg\b|°)"""
    f"|[{''.join(_SIGNS)}]"
    # Lambda, Is and Or are landmarks of the skull. Python's own words never end an operand.
    rf"|\b(?P<key>{'|'.join(keyword.kwlist)})(?=\s*([,)*/<>=]|$))"
)
_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.UAdd: "+", ast.USub: "-", ast.Not: "not", ast.Lt: "<",
    ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_ACCEPTS = {"line": ("line", "ray"), "curve": ("path", "outline")}
_SPOKEN = {
    "ray": "line",
    "path": "drawn line",
    "curve": "drawn line or outline",
    "ratio": "plain number",
}


class ExpressionError(Exception):
    """The cause alone; whoever knows the line adds it."""


def parse(text: str) -> ast.expr:
    """The syntax tree, in which `50 mm` is the call `mm(50)`."""
    code = _NOTATION.sub(_as_python, " ".join(text.split()))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        detail = error.msg if isinstance(error, SyntaxError) else "it is too complex"
        raise ExpressionError(f"the expression cannot be read: {detail}.") from None
    nodes = list(ast.walk(tree))
    if len(nodes) > MAX_NODES:
        raise ExpressionError("the expression is too long: split it into constructions.")
    for node in nodes:
        if isinstance(node, ast.Name) and keyword.iskeyword(word := node.id.removeprefix("_")):
            node.id = word
    return tree


def _as_python(found: re.Match[str]) -> str:
    if found["unit"]:
        return f"{found['unit'].replace('°', 'deg')}({found['size']})"
    if found["key"]:
        return f"_{found['key']}"
    return found["quoted"] or _SIGNS[found[0]]


def names_in(tree: ast.expr) -> set[str]:
    """The keys that an expression uses. Functions have names of their own."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called}


class Compiler:
    """Adds expressions to a program, checking kinds and units as it goes."""

    def __init__(self) -> None:
        self.program = Program()
        self._indices: dict[Step, int] = {}
        self._labels: dict[int, str] = {}
        self._path_steps = 0

    def add(self, step: Step) -> int:
        if step not in self._indices:
            if len(self.program.steps) == MAX_STEPS:
                raise ExpressionError(f"the protocol has over {MAX_STEPS:,} operations.")
            self._path_steps += any(
                self.type_of(a).kind in _ACCEPTS["curve"] for a in step.arguments
            )
            if self._path_steps > MAX_PATH_STEPS:
                raise ExpressionError(f"over {MAX_PATH_STEPS} operations use lines and outlines.")
            self._indices[step] = len(self.program.steps)
            self.program.steps.append(step)
        return self._indices[step]

    def name(self, key: str, label: str, step: int) -> None:
        self.program.named[key] = step
        self._labels[step] = label

    def type_of(self, step: int) -> Type:
        return self.program.steps[step].type

    def learn(self, *words: str) -> None:
        for word in words:
            self.program.words.setdefault(word, len(self.program.words))

    def constant(self, value: float | tuple[float, ...], dimension: Dimension = (0, 0)) -> int:
        if isinstance(value, tuple):
            value = tuple(sorted(set(value)))
            step = self.add(Step("constant", Type("list", dimension, value), value))
        else:
            step = self.add(Step("constant", Type("number", dimension), value))
            self._labels.setdefault(step, f"{value:g}")
        return step

    def compile(self, node: ast.expr) -> int:
        match node:
            case ast.Name(id=key):
                if key not in self.program.named:
                    raise ExpressionError(f"“{key}” is text, which expressions cannot use.")
                return self.program.named[key]
            case ast.Constant(value=str(word)):
                self.learn(word)
                return self.add(Step("constant", Type("text", values=(word,)), word))
            case ast.Constant() | ast.UnaryOp(op=ast.USub(), operand=ast.Constant()):
                return self.constant(_literal(node))
            case ast.List(elts=[_, *_] as items):
                return self.constant(tuple(_literal(item) for item in items))
            case ast.Call(func=ast.Name(id="mm" | "deg" as unit), args=[size], keywords=[]):
                return self.constant(_literal(size), (1, 0) if unit == "mm" else (0, 1))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self.call(name, *map(self.compile, arguments))
            case ast.BinOp(left=left, op=ast.Mult() | ast.Div() as op, right=right):
                function = MULTIPLY if isinstance(op, ast.Mult) else DIVIDE
                return self._product(function, self.compile(left), self.compile(right))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _SYMBOLS:
                return self.call(_SYMBOLS[type(op)], self.compile(left), self.compile(right))
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _SYMBOLS:
                return self.call(_SYMBOLS[type(sign)], self.compile(operand))
            case ast.Compare(left=left, ops=ops) if all(type(op) in _SYMBOLS for op in ops):
                pairs = pairwise(map(self.compile, [left, *node.comparators]))
                tests = [
                    self.call(_SYMBOLS[type(op)], *pair)
                    for op, pair in zip(ops, pairs, strict=True)
                ]
                return self._join(tests, every=True)
            case ast.BoolOp(op=joint, values=values):
                return self._join(list(map(self.compile, values)), every=isinstance(joint, ast.And))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._choose(*map(self.compile, (test, body, otherwise)))
        raise _forbidden(node)

    def call(self, name: str, *arguments: int) -> int:
        forms = [function for function in (*FUNCTIONS, *OPERATORS) if function.name == name]
        if not forms:
            hint = suggest(name, [function.name for function in FUNCTIONS])
            raise ExpressionError(f"there is no function “{name}”.{hint}")
        for function in forms:
            takes = function.takes.split()
            if len(takes) == len(arguments) and all(map(self._fits, arguments, takes)):
                return self._apply(function, arguments)
        raise ExpressionError(self._misuse(forms, arguments))

    def _fits(self, step: int, wanted: str) -> bool:
        found = self.type_of(step)
        if wanted in DIMENSIONS:
            suits = found.dimension == DIMENSIONS[wanted] or (
                self._is_bare(step) and wanted != "area"
            )
            return found.kind == "number" and suits
        return found.kind in _ACCEPTS.get(wanted, (wanted,))

    def _is_bare(self, step: int) -> bool:
        """Whether it is a constant with no unit, which takes the unit that its place calls for."""
        found = self.program.steps[step]
        return isinstance(found.subject, float | tuple) and found.type.dimension == (0, 0)

    def _in_unit(self, step: int, dimension: Dimension) -> int:
        value = self.program.steps[step].subject
        bare = isinstance(value, float | tuple) and self._is_bare(step)
        return self.constant(cast(float, value), dimension) if bare else step

    def _common_unit(self, steps: list[int]) -> Dimension:
        types = {self.type_of(s).dimension: self.type_of(s) for s in steps if not self._is_bare(s)}
        if len(types) > 1:
            mixed = " and ".join(str(Type("number", dimension)) for dimension in types)
            raise ExpressionError(f"mixed units: {mixed} cannot be added or compared.")
        return next(iter(types), (0, 0))

    def _apply(self, function: Function, arguments: tuple[int, ...]) -> int:
        wanted = list(zip(arguments, function.takes.split(), strict=True))
        common = self._common_unit([step for step, kind in wanted if kind in ("number", "list")])
        arguments = tuple(
            self._in_unit(step, DIMENSIONS.get(kind, common)) for step, kind in wanted
        )
        types = [self.type_of(step) for step in arguments]
        if function.takes == "text text" and not set(types[0].values) & set(types[1].values):
            sides = (", ".join(f"“{word}”" for word in found.values) for found in types)
            raise ExpressionError(" can never equal ".join(sides) + ".")
        if function.gives in DIMENSIONS:
            gives = Type("number", DIMENSIONS[function.gives])
        elif function.gives == "number":
            gives = Type("number", common, types[1].values if function.name == "nearest" else ())
        else:
            gives = Type(cast(Kind, function.gives))
        return self._add_call(function, arguments, gives)

    def _add_call(self, function: Function, arguments: tuple[int, ...], gives: Type) -> int:
        labels = [self._labels.get(step, "a value") for step in arguments]
        call = f"{function.name}({', '.join(labels)})"[:200]
        note = function.undefined.format(*labels, call=call)
        step = self.add(Step("call", gives, function, arguments, note))
        self._labels.setdefault(step, call)
        return step

    def _product(self, function: Function, left: int, right: int) -> int:
        a, b = self.type_of(left), self.type_of(right)
        if a.kind != "number" or b.kind != "number":
            raise ExpressionError(self._misuse([function], (left, right)))
        sign = 1 if function is MULTIPLY else -1
        length, angle = (x + sign * y for x, y in zip(a.dimension, b.dimension, strict=True))
        return self._add_call(function, (left, right), Type("number", (length, angle)))

    def _join(self, conditions: list[int], *, every: bool) -> int:
        if any(self.type_of(step).kind != "truth" for step in conditions):
            raise ExpressionError("“and” and “or” join comparisons, such as a < b.")
        joint = Step("both" if every else "either", Type("truth"))
        return reduce(lambda a, b: self.add(replace(joint, arguments=(a, b))), conditions)

    def _choose(self, condition: int, *branches: int) -> int:
        first, second = map(self.type_of, branches)
        if self.type_of(condition).kind != "truth":
            raise ExpressionError("“if” needs a comparison, such as a < b.")
        if first.kind != second.kind or first.kind not in ("number", "text", "point"):
            raise ExpressionError("“if” chooses between two numbers, two names or two points.")
        common = self._common_unit(list(branches))
        words = (
            dict.fromkeys(map(str, first.values + second.values)) if first.kind == "text" else {}
        )
        arguments = (condition, *(self._in_unit(step, common) for step in branches))
        return self.add(Step("choose", Type(first.kind, common, tuple(words)), None, arguments))

    def _misuse(self, forms: list[Function], arguments: tuple[int, ...]) -> str:
        given = ", ".join(str(self.type_of(step)) for step in arguments)
        spoken = (", ".join(_SPOKEN.get(k, k) for k in form.takes.split()) for form in forms)
        expected = list(dict.fromkeys(spoken))
        if given in expected:
            return (
                f"“{forms[0].name}” needs lines with a direction, and a perpendicular or a drawn"
                " line has none: use line(from, to)."
            )
        return f"“{forms[0].name}” takes ({') or ('.join(expected)}), not ({given})."


def _literal(node: ast.expr) -> float:
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_literal(operand)
        case ast.Constant(value=int(size) | float(size)) if not isinstance(size, bool):
            if size > 1e9:
                raise ExpressionError("a number is too large.")
            return float(size)
    raise _forbidden(node)


def _forbidden(node: ast.expr) -> ExpressionError:
    return ExpressionError(f"“{ast.unparse(node)[:70]}” is not allowed in an expression.")
