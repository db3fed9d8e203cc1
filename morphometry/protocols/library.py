"""Where protocols come from: the built-in files, or a user's own."""

from pathlib import Path

from morphometry.errors import InputError
from morphometry.protocols.loading import load_protocol
from morphometry.protocols.source import MAX_CHARACTERS, suggest

BUILTIN_NAMES = ("tplo", "tibial_slope", "limb_length", "single_limb", "cephalometric")
MAX_FILE_BYTES = 4 * (MAX_CHARACTERS + 2)
"""Reading this much of a file is enough to load it, or to find that it is too large."""


def builtin_source(name: str) -> str:
    if name not in BUILTIN_NAMES:
        raise InputError(
            f"There is no built-in protocol “{name}”. There are: {', '.join(BUILTIN_NAMES)}."
        )
    return (Path(__file__).parent / "builtin" / f"{name}.yaml").read_text(encoding="utf-8")


def decode_source(content: bytes, file_name: str) -> str:
    """The text of a valid protocol file. An `InputError` names the file."""
    try:
        text = content.decode("utf-8-sig")
        load_protocol(text)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file_name}: Line {line}: save the file as UTF-8 text.") from None
    except InputError as error:
        raise InputError(f"{file_name}: {error}") from None
    return text


def protocol_source(name_or_file: str) -> str:
    """The text for a command's `--protocol`. Never pass it what a browser sent: it opens files."""
    if name_or_file in BUILTIN_NAMES:
        return builtin_source(name_or_file)
    try:
        with Path(name_or_file).open("rb") as file:
            return decode_source(file.read(MAX_FILE_BYTES), name_or_file)
    except OSError as error:
        raise InputError(
            f"“{name_or_file}” is neither a built-in protocol ({', '.join(BUILTIN_NAMES)}) nor a"
            f" readable file ({error.strerror}).{suggest(name_or_file, list(BUILTIN_NAMES))}"
        ) from None
