"""What cases are called."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from django.db.models import QuerySet

from annotate.cases.models import Alias, Case
from annotate.site.lookups import rows_with
from annotate.site.prepared import Parameter, prepared
from annotate.studies.models import Study

_LONGEST = 240


def case_ids_by_name(study: Study, among: Collection[str] | None = None) -> dict[str, int]:
    """Every name that a file may use for a case, its own or an alias, or those `among` some."""
    tables: list[QuerySet[Any, tuple[str, int]]] = [
        Alias.objects.filter(study=study).values_list("name", "case_id"),
        study.cases.values_list("name", "pk"),
    ]
    return dict(
        chain.from_iterable(t if among is None else rows_with(t, "name", among) for t in tables)
    )


def case_named(study: Study, name: str) -> Case | None:
    return _own_name.first(study.pk, name) or _alias.first(study.pk, name)


@prepared
def _own_name(study: Parameter, name: Parameter) -> QuerySet[Case]:
    return Case.objects.filter(study=study, name=name)


@prepared
def _alias(study: Parameter, name: Parameter) -> QuerySet[Case]:
    return Case.objects.filter(aliases__study=study, aliases__name=name)


def printable(text: str) -> str:
    """A file's name as it can be stored and shown: macOS and Windows spell accents differently."""
    return "".join(c if c.isprintable() else "_" for c in unicodedata.normalize("NFC", text))


def stem(path: str) -> str:
    return _tidy(_without_suffix(PurePosixPath(path).name))


def repeated_stems(paths: Iterable[str]) -> set[str]:
    """The stems that occur in more than one folder, as `IM000001` does in a PACS export."""
    places = {(stem(path), path.rpartition("/")[0]) for path in paths}
    return {name for name, count in Counter(name for name, _ in places).items() if count > 1}


def candidates(path: str, origin: str, *, repeated: bool) -> list[str]:
    """Names for a file's case, best first."""
    relative = _without_suffix(path)
    names = [relative, str(PurePosixPath(origin, relative)), path]
    return [*([] if repeated else [stem(path)]), *map(_tidy, names)]


def _without_suffix(path: str) -> str:
    # The digits after the last dot of a UID, or of IM.001, are no file type.
    suffix = PurePosixPath(path).suffix
    return path if suffix[1:].isdigit() else path.removesuffix(suffix)


def _tidy(name: str) -> str:
    return printable(name).strip()[-_LONGEST:] or "image"
