"""Which of a study's cases, readers, landmarks and measurements a file means by a name."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from annotate.cases.models import Alias
from annotate.studies.models import Study
from morphometry.formats.names import fold, without_image_suffix

SKIP = ""
"""As a match: leave out whatever has this name."""
_SUGGEST_AMONG = 2000


@dataclass
class Names:
    """One kind of name. `find` gives the study's name, `SKIP`, or None for one that is unknown."""

    known: Mapping[str, str]
    """Each spelling that the study has, with the name that it stands for."""
    chosen: Mapping[str, str]
    spellings: Callable[[str], Iterable[str]] = lambda name: [name]
    loosely: Callable[[str], str] = fold
    _found: dict[str, str | None] = field(default_factory=dict)
    _loose: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        for spelling, name in self.known.items():
            self._loose[self.loosely(spelling)].add(name)

    def find(self, name: str) -> str | None:
        if name not in self._found:
            wanted = self.chosen.get(name, name)
            self._found[name] = SKIP if name in self.chosen and not wanted else self._search(wanted)
        return self._found[name]

    def closest(self, name: str) -> str:
        """A likely match to offer, never to assume."""
        if len(self._loose) > _SUGGEST_AMONG:
            return ""
        close = difflib.get_close_matches(self.loosely(name)[:100], self._loose, n=1)
        return min(self._loose[close[0]]) if close else ""

    def _search(self, name: str) -> str | None:
        for spelling in self.spellings(name):
            if spelling in self.known:
                return self.known[spelling]
        for spelling in self.spellings(name):
            if (key := self.loosely(spelling)) and len(alike := self._loose.get(key, ())) == 1:
                return min(alike)
        return None


def study_names(
    study: Study, chosen: Mapping[str, Mapping[str, str]], own: Mapping[int, str]
) -> dict[str, Names]:
    """By kind: `case`, `reader`, `landmark` and `measurement`. `chosen` has the user's matches.

    `own` has the name of each case that can be meant, by its id.
    """
    protocol = study.protocol
    aliases = Alias.objects.filter(study=study).values_list("name", "case")
    cases = {name: own[pk] for name, pk in aliases if pk in own} | {n: n for n in own.values()}
    members = list(study.members.values_list("name", "user__email"))
    known = {
        "reader": {email: name for name, email in members if email} | {n: n for n, _ in members},
        "landmark": _by_key_or_label((i.key, i.label) for i in protocol.inputs),
        "measurement": _by_key_or_label((m.key, m.label) for m in protocol.measurements),
    }
    return {
        "case": Names(cases, chosen.get("case", {}), _case_spellings, _loose_case),
        **{kind: Names(names, chosen.get(kind, {})) for kind, names in known.items()},
    }


def _by_key_or_label(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    labels = dict(entries)
    unique = {label: key for key, label in labels.items() if [*labels.values()].count(label) == 1}
    return unique | {key: key for key in labels}


def _case_spellings(name: str) -> Iterator[str]:
    """Other tools name a case by its image's path: try all of it first, then ever less."""
    yield name
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")[-8:]
    for start in range(len(parts)):
        path = without_image_suffix("/".join(parts[start:]))
        yield path
        yield unquote(path)


def _loose_case(name: str) -> str:
    """A spreadsheet turns `001` into `1`."""
    number = re.fullmatch(r"0*(\d+?)(?:\.0)?", name) if len(name) < 20 else None
    return number[1] if number else " ".join(name.casefold().split())
