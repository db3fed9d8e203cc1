"""Protocol files as text: reading them, and finding the line that an error is about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from morphometry.errors import InputError
from morphometry.protocols.schema import Document

MAX_CHARACTERS = 200_000
MAX_DEPTH = 10

Location = tuple[str | int, ...]
"""The way to a value in a file, such as `("measurements", 0, "value")`."""

Plain = str | list["Plain"] | dict[str, "Plain"]


class ProtocolError(InputError):
    """A fault in a protocol file."""

    def __init__(self, cause: str, line: int, location: Location = ()) -> None:
        super().__init__(cause, line, location)
        self.cause, self.line, self.location = cause, line, location

    def __str__(self) -> str:
        return f"Line {self.line}: {self.cause}"


@dataclass(frozen=True)
class Source:
    """A file's content. Every scalar is still text, so that a choice named `no` stays one."""

    data: dict[str, Plain]
    lines: Mapping[Location, int]

    def error(self, location: Location, cause: str) -> ProtocolError:
        while location not in self.lines:
            location = location[:-1]
        return ProtocolError(cause, self.lines[location], location)

    def document(self) -> Document:
        try:
            return Document.model_validate(self.data)
        except ValidationError as error:
            # A misspelled field also makes the real one missing; the spelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            raise self.error(fault["loc"], _explain(fault)) from None


def read_source(text: str) -> Source:
    if len(text) > MAX_CHARACTERS:
        line = text.count("\n", 0, MAX_CHARACTERS) + 1
        raise ProtocolError(f"the file is too large: over {MAX_CHARACTERS:,} characters.", line)
    # Lone surrogates become bytes that the parser then refuses, as it does control characters.
    encoded = text.encode(errors="surrogatepass")
    try:
        _refuse_unsafe(encoded)
        root = yaml.compose(encoded, Loader=yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ProtocolError(
            f"this is not valid YAML: {_syntax_fault(text, error)}.", line
        ) from None
    except yaml.reader.ReaderError as error:
        line = encoded.count(b"\n", 0, error.position) + 1
        raise ProtocolError("this is not a text file.", line) from None
    if not isinstance(root, yaml.MappingNode):
        raise ProtocolError("a protocol starts with “name:” and “landmarks:”.", 1)
    lines: dict[Location, int] = {(): root.start_mark.line + 1}
    return Source(_fields(root, (), lines), lines)


def suggest(name: str, known: list[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    spellings = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower()[:100], spellings, n=1)
    return f" Did you mean “{spellings[matches[0]]}”?" if matches else ""


def no_break_space_in(text: str) -> ProtocolError | None:
    """One that stands where YAML needs a plain space, and so causes faults on other lines."""
    if found := re.search(r"(?m)^ *(?:- *)?(?:\w+:)?\xa0", text):
        cause = "this has a no-break space, as pasted text often does. Type its spaces again."
        return ProtocolError(cause, text.count("\n", 0, found.start()) + 1)
    return None


def _syntax_fault(text: str, error: yaml.MarkedYAMLError) -> str:
    index = error.problem_mark.index if error.problem_mark else len(text)
    match text[index : index + 1]:
        case "\t":
            return "indent with spaces, not tabs"
        case "`":
            return "remove the ``` around it, or put text that starts with ` in quotation marks"
        case ":" if "mapping values" in str(error.problem):
            return "check the indentation, and put text that has a colon in quotation marks"
    return " ".join(filter(None, [error.problem, error.context]))


def _refuse_unsafe(encoded: bytes) -> None:
    depth = 0
    for event in yaml.parse(encoded, Loader=yaml.CSafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise ProtocolError(f"this is nested more than {MAX_DEPTH} deep.", line)
        if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
            raise ProtocolError("YAML aliases (*) and tags (!) are not allowed.", line)


def _plain(node: yaml.Node, location: Location, lines: dict[Location, int]) -> Plain:
    if isinstance(node, yaml.ScalarNode):
        return str(node.value)
    if isinstance(node, yaml.SequenceNode):
        lines.update(
            {(*location, i): item.start_mark.line + 1 for i, item in enumerate(node.value)}
        )
        return [_plain(item, (*location, i), lines) for i, item in enumerate(node.value)]
    return _fields(node, location, lines)


def _fields(node: yaml.Node, location: Location, lines: dict[Location, int]) -> dict[str, Plain]:
    fields: dict[str, Plain] = {}
    for name, value in node.value:
        line = name.start_mark.line + 1
        if not isinstance(name, yaml.ScalarNode):
            raise ProtocolError("a field's name must be a word.", line)
        if (*location, name.value) in lines:
            raise ProtocolError(f"“{name.value[:70]}” appears twice.", line)
        lines[(*location, name.value)] = line
        if value.value != "":
            fields[name.value] = _plain(value, (*location, name.value), lines)
    return fields


def _explain(fault: ErrorDetails) -> str:
    # Pydantic also puts the branches of a union in the location; they are not identifiers.
    names = [part for part in fault["loc"] if isinstance(part, str) and "[" not in part]
    field = next((name for name in reversed(names) if name != "constrained-float"), "")[:70]
    match fault["type"]:
        case "extra_forbidden":
            return f"“{field}” is not a known field.{suggest(field, _field_names())}"
        case "missing" if isinstance(fault["loc"][-1], str):
            return f"“{field}” is missing."
        case "missing":
            return f"{field}: write each point as x,y."
        case "model_type":
            return f"each entry under “{field}” needs fields, such as “key: name”."
        case "tuple_type":
            return f"“{field}” must be a list."
    message = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    for jargon in ("Input", "String", "Tuple", "Dictionary"):
        message = message.replace(f"{jargon} should", "it should")
    return f"{field}: {message}."


def _field_names() -> list[str]:
    schema = Document.model_json_schema()
    return [name for part in (schema, *schema["$defs"].values()) for name in part["properties"]]


class _Dumper(yaml.SafeDumper):
    """Writes as people do: lists indented, and no quotes, since every scalar is read as text."""

    yaml_implicit_resolvers = {}

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def write_source(data: Mapping[str, object]) -> str:
    """The text that `read_source` reads as `data`."""
    sections = (
        yaml.dump({name: value}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=96)
        for name, value in data.items()
    )
    return "".join(f"\n{text}" if text.count("\n") > 3 else text for text in sections)
