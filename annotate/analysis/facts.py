"""How a study was run, from its records."""

import math
from functools import partial

import numpy as np
from django.db.models import Count

from annotate import __version__
from annotate.analysis.loading import Loader
from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Trial
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment, Round
from morphometry.agreement.report.facts import Facts, Flow, MeanErrors, ModelFacts, RoundFacts
from morphometry.agreement.report.study_plots import Film
from morphometry.agreement.report.wording import counted

FILM_SIDE = 1600


def facts_of(loader: Loader) -> Facts:
    """Call once the loader has made its table."""
    study, version = loader.study, loader.study.protocol_version
    reasons = study.cases.exclude(exclusion_reason="").values_list("exclusion_reason")
    trainees = Reading.objects.live().filter(
        assignment__round__in=study.rounds.filter(purpose=Round.Purpose.CONCORDANCE)
    )
    return Facts(
        software=f"Fiducial {__version__}",
        protocol=f"“{study.protocol.name}” (version {version.number})",
        flow=Flow(
            screened=study.cases.count(),
            excluded=dict(reasons.annotate(n=Count("pk")).order_by("-n", "exclusion_reason")),
            concordance=study.cases.filter(exclusion_reason="", for_concordance=True).count(),
        ),
        rounds=[
            RoundFacts(*turn, len(t.cases), len(t.readers), t.readings, t.imported, t.drawn > 0)
            for turn, t in sorted(loader.rounds.items())
        ],
        simulated=study.simulated,
        plan=study.plan.get("sentence", ""),
        planned_cases=study.plan.get("cases", 0),
        scales={str(Case.SpacingSource(key).label): n for key, n in loader.scales.most_common()},
        days_between=loader.days_between,
        unblinded={m.name: loader.read_unblinded[m.pk] for m in loader.readers if m.unblinded_at},
        after_suggestion=loader.after_suggestion,
        concordance_readers=trainees.values("assignment__reader").distinct().count(),
        adjudicated=loader.adjudicated,
        skipped=Assignment.objects.filter(
            round__study=study, round__purpose=Round.Purpose.READING, state=Assignment.State.SKIPPED
        ).count(),
        models={v.name: _model(loader, v) for v in loader.models},
        film=partial(_film, loader),
    )


def _model(loader: Loader, version: ModelVersion) -> ModelFacts:
    unscored, lacking = loader.unscored[version.pk], loader.lacking[version.pk]
    if version.kind == ModelVersion.Kind.OUTSIDE:
        return ModelFacts(
            "An outside model, of which only the results were imported: whoever supplied them must "
            "confirm that it did not learn from these patients.",
            unscored,
            lacking=lacking,
        )
    card = version.card
    films = f", trained on {counted(card['films'], 'film')}" if "films" in card else ""
    # Training measures circles and lines in ways of its own, which must not stand beside ours.
    alike = {e.key for e in loader.study.protocol.inputs if e.kind in ("point", "outline")}
    internal = [
        MeanErrors(
            str(role.label),
            score["cases"],
            score["unit"],
            {key: error for key, error in score["by_input"].items() if key in alike},
        )
        for role in Trial.Role
        if (score := card.get("scores", {}).get(role))
    ]
    return ModelFacts(f"A {version.kind} model{films}.", unscored, internal, lacking)


def _film(loader: Loader, name: str) -> Film | None:
    """A case's image as it opens, unless its file says that it shows identifying text."""
    if name not in loader.films:
        return None
    case = Case.objects.get(pk=loader.case_ids[name])
    level = max(0, math.ceil(math.log2(max(case.width, case.height) / FILM_SIDE)))
    pixels = load_pixels(case, level=level)
    greys = np.interp(pixels, (case.window_black, case.window_white), (0, 1))
    x, y = case.spacing_mm or (1, 1)
    rows, columns = (side * 2**level for side in pixels.shape)
    return Film(greys, columns * x, rows * y)
