"""What a study's manager does next."""

from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from annotate.rounds.models import Round
from annotate.rounds.progress import RoundProgress
from annotate.studies.models import Member, Study


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    page: str
    """The name of a URL that takes the study's slug."""
    action: str
    done: bool = False
    optional: bool = False


def next_steps(manager: Member, rounds: list[RoundProgress]) -> list[Step]:
    study = manager.study
    steps = [_films(study), _readers(study), _rounds(study, rounds), _reading(manager, rounds)]
    if study.kind == Study.Kind.CAMPAIGN:
        text = "Landmarks, measurements and consensus as tables, or a release with checksums."
        return [*steps, Step("Export the dataset", text, "exchange:export", "Export")]
    if study.kind == Study.Kind.VALIDATION:
        steps.insert(2, _model(study))
    text = "ICCs, Bland–Altman plots, the flow chart and a methods paragraph."
    return [_plan(study), *steps, Step("Get the report", text, "analysis:report", "Report")]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _plan(study: Study) -> Step:
    text = study.plan.get("sentence", "Work out how many cases and readers your question needs.")
    title = "Plan the sample size"
    return Step(title, text, "rounds:design", "Calculator", done=bool(study.plan), optional=True)


def _films(study: Study) -> Step:
    cases = study.cases.count()
    text = "Drop in DICOM, PNG or JPEG files, folders or ZIPs."
    if cases:
        planned = study.plan.get("cases", 0)
        text = _counted(cases, "case") + (f"; the plan needs {planned:,}." if planned else ".")
    return Step("Add the films", text, "cases:list", "Cases" if cases else "Add films", bool(cases))


def _readers(study: Study) -> Step:
    readers = study.members.filter(is_reader=True, removed_at=None).count()
    needed = study.plan.get("readers", 2 if study.kind == Study.Kind.RELIABILITY else 1)
    text = f"{_counted(readers, 'reader')}."
    if readers < needed:
        text = f"{_counted(readers, 'reader')} of at least {needed}. Send each colleague a link."
    return Step("Invite the readers", text, "studies:team", "Team", done=readers >= needed)


def _model(study: Study) -> Step:
    pinned = study.model_versions.filter(is_current=True).first()
    text = f"{pinned}." if pinned else "Take one from another study, or from a file."
    return Step("Pin the model to validate", text, "learning:models", "Models", done=bool(pinned))


def _rounds(study: Study, rounds: list[RoundProgress]) -> Step:
    reading = [p for p in rounds if p.round.purpose == Round.Purpose.READING]
    text = "Choose what is placed and by whom. Screen the films, or train the readers first."
    if study.kind != Study.Kind.CAMPAIGN and len(reading) < 2:
        text += " Intra-rater reliability needs a repeat round."
    started = any(progress.submitted for progress in rounds)
    return Step("Check the rounds", text, "rounds:list", "Rounds", started, optional=bool(reading))


def _reading(manager: Member, rounds: list[RoundProgress]) -> Step:
    submitted, left = sum(p.submitted for p in rounds), sum(p.left for p in rounds)
    text = "Each reader gets the films in an order of their own."
    if manager.study.kind == Study.Kind.CAMPAIGN:
        text = "Read the first few films. A model learns from them and pre-fills the rest."
    if submitted:
        text = f"{submitted:,} of {_counted(submitted + left, 'reading')} done."
    page, action = "rounds:progress", "Progress"
    if any(row.left for p in rounds for row in p.readers if row.reader == manager):
        page, action = "reading:room", "Go on reading" if submitted else "Start reading"
    return Step("Read the films", text, page, action, done=bool(submitted) and not left)
