"""What readers and models do, without the reading room or torch."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F

from annotate.learning.models import ModelVersion, Suggestion
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import finish_assignment
from tests.factories import TPLO_MARKS, make_case


def make_cases(study, count):
    return [make_case(study) for _ in range(count)]


@transaction.atomic
def submit(assignment, marks=TPLO_MARKS, seconds=10):
    finish_assignment(assignment)
    revision = assignment.readings.update(superseded=True) + 1
    return Reading.objects.create(
        assignment=assignment,
        revision=revision,
        marks=marks,
        seconds=seconds,
        protocol_version=assignment.reader.study.protocol_version,
    )


def read(reader, most=1000, marks=TPLO_MARKS):
    """Read until the queue is empty, or `most` cases. Returns the assignments, in order."""
    done = []
    while len(done) < most and (assignment := next_assignment(reader=reader)):
        submit(assignment, marks)
        done.append(assignment)
    return done


def case_ids(assignments):
    return [assignment.case_id for assignment in assignments]


def let_days_pass(days, **filters):
    times = ("created_at", "opened_at", "seen_at", "finished_at")
    earlier = {name: F(name) - timedelta(days=days) for name in times}
    Assignment.objects.filter(**filters).update(**earlier)


def make_model(study, usefulness, **fields):
    """A new current model with a suggestion for each case in `usefulness`."""
    number = study.model_versions.update(is_current=False) + 1
    version = ModelVersion.objects.create(
        **{"study": study, "number": number, "name": f"Model {number}", "kind": "quick"} | fields,
        is_current=True,
    )
    for case, value in usefulness.items():
        Suggestion.objects.create(
            model_version=version, case=case, marks=TPLO_MARKS, usefulness=value
        )
    return version
