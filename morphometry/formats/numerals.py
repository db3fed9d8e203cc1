"""Numbers as people write them: `1234.5`, `1234,5`, `1,234.5`, `1.234,5`, `1 234,5`."""

import re
import unicodedata
from collections.abc import Iterable

_PLAIN = r"(?:\d+{mark}?\d*|{mark}\d+)(?:[eE][-+]?\d{{1,3}})?"
_GROUPED = r"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+(?:{mark}\d*)?"
_SPELLINGS = {
    mark: re.compile(
        f"[-+]?(?:{_PLAIN}|{_GROUPED})".format(mark=re.escape(mark), group=group), re.ASCII
    )
    for mark, group in [(".", ","), (",", ".")]
}
_MAX_CHARACTERS = 60


def meanings(text: str) -> dict[str, float]:
    """What the text is worth under each decimal mark with which it is a number at all."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if len(text) > _MAX_CHARACTERS:
        return {}
    return {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def is_ambiguous(values: dict[str, float]) -> bool:
    """Whether the decimal mark matters, as it does for `1,234`."""
    return len(set(values.values())) > 1


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these texts prove, as `12,5` does and `1,234` does not."""
    return {mark for values in map(meanings, texts) if len(values) == 1 for mark in values}
