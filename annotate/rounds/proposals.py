"""Finding the cases that meet one of the protocol's computed exclusions. People decide on them."""

from collections import defaultdict

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Consensus
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.learning.models import Suggestion
from annotate.studies.blinding import hidden_among
from annotate.studies.models import Member, Study
from morphometry.protocols import evaluate_batch

FIND_EXCLUSIONS = f"{__name__}.find_exclusions"
CASES_PER_BATCH = 500
MOST_PROPOSED = 500


def request_search(study: Study) -> Job:
    return enqueue(FIND_EXCLUSIONS, title="Checking the exclusion rules", study=study)


def latest_search(study: Study) -> Job | None:
    return study.jobs.filter(handler=FIND_EXCLUSIONS).order_by("pk").last()


def proposed(member: Member, job: Job | None, key: str) -> list[int]:
    """The cases found for a rule that still count. Meeting it is a result, so blinding applies."""
    found = job.result.get(key, []) if job else []
    included = set(member.study.cases.included().values_list("pk", flat=True)) if found else set()
    case_ids = [pk for pk in found if pk in included][:MOST_PROPOSED]
    hidden = hidden_among(member, case_ids)
    return [pk for pk in case_ids if pk not in hidden]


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
