"""Making a study's report: the same for the job behind the page and for the command."""

from typing import NamedTuple

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.erasure import delete_folders, delete_reports
from annotate.analysis.facts import facts_of
from annotate.analysis.loading import Loader
from annotate.analysis.models import Report
from annotate.analysis.rendering import Rendition, draw
from annotate.analysis.reports import PAGE, Choices, Options
from annotate.jobs.work import Work
from annotate.studies.models import Study
from morphometry.agreement.report.study import study_sections
from morphometry.agreement.serialise import plain, to_json
from morphometry.agreement.study.analysis import analyse
from morphometry.agreement.study.cohort import variables_of
from morphometry.agreement.study.comparisons import sources_of
from morphometry.agreement.study.sources import Side
from morphometry.progress import Progress, silent


class Built(NamedTuple):
    files: dict[str, bytes]
    rendition: Rendition
    case_ids: dict[str, int]
    choices: Choices


def build_report(study: Study, options: Options, progress: Progress = silent) -> Built:
    def part(start: float, share: float) -> Progress:
        return lambda done, doing: progress(start + share * done, doing)

    loader = Loader(study)
    table = loader.table(part(0, 0.5))
    statistics = analyse(
        table,
        comparisons=[(Side(*x), Side(*y)) for x, y in options.get("comparisons", [])],
        subgroup=options.get("subgroup"),
        films=loader.films,
        progress=part(0.5, 0.15),
    )
    facts = facts_of(loader)
    rendition = draw(study.name, study_sections(table, statistics, facts), part(0.65, 0.3))
    progress(0.95, "Writing the files")
    numbers = plain(statistics)
    assert isinstance(numbers, dict)
    numbers |= {"flow": facts.flow, "unblinded": facts.unblinded, "simulated": facts.simulated}
    for name, model in facts.models.items():
        numbers["models"][name]["internal"] = [result._asdict() for result in model.internal]
    choices = Choices(
        sources=[(label, source.role) for label, source in sources_of(table).items()],
        variables=variables_of(table),
    )
    files = {"statistics.json": to_json(numbers), **rendition.files()}
    return Built(files, rendition, loader.case_ids, choices)


def make_report(work: Work, report_id: int) -> None:
    """The job behind `request_report`."""
    study, row = work.study, Report.objects.filter(pk=report_id, made_at=None)
    # The report needs no derived row, but one that came later would mark it as out of date.
    bring_up_to_date(study)
    row.update(started_at=timezone.now(), outdated=False)
    if not (report := row.first()):
        return
    built = build_report(study, report.options, work.progress)
    page = reverse("analysis:report", args=[study.slug])
    links = {
        name: reverse("rounds:review", args=[study.slug, pk]) for name, pk in built.case_ids.items()
    }
    body = built.rendition.body(folder=f"{page}{report.pk}/", links=links)

    delete_folders([report.folder])
    for name, content in (built.files | {PAGE: body.encode()}).items():
        default_storage.save(f"{report.folder}/{name}", ContentFile(content))
    with work.commit():
        if row.update(made_at=timezone.now(), files=list(built.files), choices=built.choices):
            delete_reports(study.reports.filter(pk__lt=report.pk))
    if not study.reports.filter(pk=report.pk).exists():
        # A patient was erased meanwhile, or a later report has taken its place.
        delete_folders([report.folder])
