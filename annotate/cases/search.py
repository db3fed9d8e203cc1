"""Finding cases."""

import math
from contextlib import suppress

from django.db.models import Q, QuerySet

from annotate.cases import patients
from annotate.cases.models import Alias, Case
from annotate.studies.models import Study
from morphometry.formats.names import fold

SHOW = {
    "no_scale": ("Without a scale", Q(spacing_source=Case.SpacingSource.NONE)),
    "detector": ("Scale at the detector", Q(spacing_source=Case.SpacingSource.DETECTOR)),
    "manual": ("Scale set by hand", Q(spacing_source=Case.SpacingSource.MANUAL)),
    "burned_in": ("May show identifying text", Q(burned_in=True)),
    "excluded": ("Excluded", ~Q(exclusion_reason="")),
    "no_image": ("Without an image", Q(width=0)),
    **{split: (f"Split: {split}", Q(split=split)) for split in Case.Split.values},
}
"""The filters, each with its label."""


def find_cases(study: Study, *, text: str = "", show: str = "") -> QuerySet[Case]:
    """`text` is part of a name or alias, a whole patient id or accession number, or `key=value`."""
    cases = study.cases.filter(SHOW[show][1] if show in SHOW else Q())
    if not (text := text.strip()):
        return cases
    aliases = Alias.objects.filter(study=study, name__icontains=text).values("case")
    matches = Q(name__icontains=text) | Q(pk__in=aliases) | patients.identified_by(study, text)
    return cases.filter(matches | _metadata_is(text))


def _metadata_is(text: str) -> Q:
    key, equals, value = text.partition("=")
    # Folded as a table's headers are, which leaves no double underscore to start another lookup.
    if not equals or not (key := fold(key)):
        return Q()
    matches = Q((f"metadata__{key}__iexact", value.strip()))
    with suppress(ValueError):
        if math.isfinite(number := float(value)):
            matches |= Q((f"metadata__{key}__exact", number))
    return matches
