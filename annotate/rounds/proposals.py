"""Finding the cases that meet one of the protocol's computed exclusions. People decide on them."""

from collections import defaultdict

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Consensus
from annotate.jobs.work import Work
from annotate.learning.models import Suggestion
from morphometry.protocols import evaluate_batch

CASES_PER_BATCH = 500


def find_exclusions(work: Work) -> dict[str, list[int]]:
    """Case ids by the exclusion's key.

    The consensus decides, and the current model fills in what readers were not asked to place.
    """
    study = work.study
    found: dict[str, list[int]] = defaultdict(list)
    bring_up_to_date(study)
    case_ids = list(study.cases.included().readable().order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(case_ids), CASES_PER_BATCH):
        work.progress(start / len(case_ids), "Checking the cases")
        batch = case_ids[start : start + CASES_PER_BATCH]
        cases = list(study.cases.filter(pk__in=batch).only("study", "spacing_x_mm", "spacing_y_mm"))
        agreed = Consensus.objects.filter(case__in=batch, preferred=True)
        suggested = Suggestion.objects.published().filter(
            case__in=batch, model_version__is_current=True
        )
        read, guessed = (dict(rows.values_list("case", "marks")) for rows in (agreed, suggested))
        marks = [guessed.get(case.pk, {}) | read.get(case.pk, {}) for case in cases]
        results = evaluate_batch(study.protocol, marks, [case.spacing_mm for case in cases])
        for key, applies in results.exclusions.items():
            found[key] += [case.pk for case, met in zip(cases, applies, strict=True) if met]
    return found
