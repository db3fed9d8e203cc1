"""The demo: one simulated study for each of the three papers' protocols."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from annotate.accounts.models import User
from annotate.analysis.refresh import schedule_refresh
from annotate.cases import adding
from annotate.cases.models import Case
from annotate.demo.phantoms import KNEE, LEGS, STIFLE, Anatomy, Phantom, Random, draw_phantom
from annotate.demo.readers import Hand
from annotate.jobs.work import Work
from annotate.learning.models import Suggestion
from annotate.learning.versions import make_current, outside_model
from annotate.reading.models import Reading
from annotate.rounds import planning
from annotate.rounds.models import Assignment, Mode, Round
from annotate.rounds.screening import exclude_cases, include_cases
from annotate.studies import team
from annotate.studies.creation import create_study
from annotate.studies.models import Member, Role, Study
from morphometry.marks import Marks
from morphometry.progress import Progress, silent
from morphometry.protocols import builtin_source, load_protocol

FILMS = 16
WASHOUT_DAYS = 28
READERS = {"Simulated reader A": 0.8, "Simulated reader B": 1.0, "Simulated reader C": 1.3}
"""Each one's error, as a multiple of the study's."""


@dataclass(frozen=True)
class Design:
    name: str
    protocol: str
    anatomy: Anatomy
    error_mm: float
    seconds: float
    """The usual time for a reading."""

    @property
    def model_error_mm(self) -> float:
        return 1.4 * self.error_mm


DESIGNS = (
    Design("Demo: TPLO planning", "tplo", STIFLE, error_mm=0.45, seconds=25),
    Design("Demo: tibial slope", "tibial_slope", KNEE, error_mm=0.7, seconds=55),
    Design("Demo: limb length", "limb_length", LEGS, error_mm=1.1, seconds=90),
)


def create_demo(*, owner: User | None, progress: Progress = silent) -> list[Study]:
    """The owner's demo studies, each made whole if they lack it. Without an owner, the site's."""
    existing = Study.objects.filter(simulated=True)
    if owner:
        existing = existing.filter(members__user=owner, members__removed_at=None)
    studies = []
    for index, design in enumerate(DESIGNS):
        if not (study := existing.filter(name=design.name).first()):
            random = np.random.default_rng(index)
            protocol = load_protocol(builtin_source(design.protocol))
            films = []
            for number in range(FILMS):
                progress(
                    (index + number / FILMS) / len(DESIGNS), f"Drawing films for “{design.name}”"
                )
                phantom = draw_phantom(protocol, design.anatomy, random)
                films.append((phantom, adding.prepare(phantom.radiograph)))
            study = _create_study(design, films, owner, random)
        studies.append(study)
    return studies


def run(work: Work) -> None:
    create_demo(owner=work.job.user, progress=work.progress)


@transaction.atomic
def _create_study(
    design: Design, films: list[tuple[Phantom, adding.Prepared]], owner: User | None, random: Random
) -> Study:
    study = create_study(
        name=design.name, protocol_source=builtin_source(design.protocol), owner=owner
    )
    study.simulated = True
    study.save(update_fields=["simulated"])
    for member in study.members.all():
        team.give_roles(member, list(Role))
    cases = {
        adding.store(study=study, names=[f"phantom_{number:02}"], image=image)[0]: phantom
        for number, (phantom, image) in enumerate(films, 1)
    }
    left_out, _ = cases.popitem()
    include_cases(study=study, cases=study.cases.all(), actor=None)
    exclude_cases(
        study=study,
        cases=study.cases.filter(pk=left_out.pk),
        reason="Poor exposure (simulated)",
        actor=None,
    )
    hands = {
        team.reader_from_file(study, name): Hand(design.error_mm * factor, random)
        for name, factor in READERS.items()
    }
    _read_blind_twice(study, design, cases, hands)
    _open_assisted_round(study, design, cases, *next(iter(hands.items())))
    schedule_refresh(study)
    return study


def _read_blind_twice(
    study: Study, design: Design, cases: dict[Case, Phantom], hands: dict[Member, Hand]
) -> None:
    reader_ids = [reader.pk for reader in hands]
    first = study.rounds.get()
    planning.change_round(round_=first, actor=None, reader_ids=reader_ids)
    second = planning.create_round(
        study=study, actor=None, reader_ids=reader_ids, repeats=first, washout_days=WASHOUT_DAYS
    )
    for round_, days_ago in ((first, WASHOUT_DAYS + 9), (second, 7)):
        for reader, hand in hands.items():
            turns = (
                (Assignment(case=case, mode=Mode.BLIND), hand.read(phantom, case.pk))
                for case, phantom in cases.items()
            )
            _store(
                round_,
                reader,
                turns,
                timezone.now() - timedelta(days=days_ago),
                design.seconds,
                hand.random,
            )
        planning.close_round(round_=round_, actor=None)


def _open_assisted_round(
    study: Study, design: Design, cases: dict[Case, Phantom], reader: Member, hand: Hand
) -> None:
    """A round for the visitor to try. Being assisted, it hides no result from them."""
    model, guess = outside_model(study, "Simulated model"), Hand(design.model_error_mm, hand.random)
    suggestions = Suggestion.objects.bulk_create(
        Suggestion(model_version=model, case=case, marks=guess.read(phantom, case.pk))
        for case, phantom in cases.items()
    )
    make_current(version=model, actor=None)
    round_ = planning.create_round(study=study, actor=None, mode=Mode.ASSISTED)
    turns = (
        (
            Assignment(case=s.case, mode=Mode.ASSISTED, suggestion=s),
            hand.correct(s.marks, cases[s.case], s.case.pk),
        )
        for s in suggestions
    )
    _store(
        round_, reader, turns, timezone.now() - timedelta(days=1), design.seconds / 2, hand.random
    )


def _store(
    round_: Round,
    reader: Member,
    turns: Iterable[tuple[Assignment, Marks]],
    start: datetime,
    usual_seconds: float,
    random: Random,
) -> None:
    """One sitting's readings, dated in the past, which the reading room would not allow."""
    for assignment, marks in turns:
        seconds = round(usual_seconds * random.lognormal(0, 0.3), 1)
        assignment.round, assignment.reader = round_, reader
        assignment.state = Assignment.State.SUBMITTED
        assignment.created_at = assignment.opened_at = assignment.seen_at = start
        start = assignment.finished_at = start + timedelta(seconds=seconds)
        assignment.save()
        Reading.objects.create(
            assignment=assignment,
            marks=marks,
            seconds=seconds,
            protocol_version=round_.study.protocol_version,
            created_at=start,
        )
