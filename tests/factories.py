"""The shortest way to the rows that a test needs."""

from itertools import count

from annotate.accounts.models import User
from annotate.cases.models import Case
from annotate.jobs.models import Job
from annotate.jobs.work import run_job
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment, Round
from annotate.studies.creation import create_study
from annotate.studies.models import Member
from morphometry.protocols import builtin_source

_numbers = count(1)


def points(**positions):
    """Marks from `key=(x, y)`."""
    return {key: {"points": [[float(x), float(y)]]} for key, (x, y) in positions.items()}


# At 0.1 mm a pixel these give a TPA of 26.565°, saw size 15 and a rotation of 5.61 mm.
TPLO_MARKS = points(
    tarsal_centre=(500, 1500),
    eminence=(500, 300),
    plateau_cranial=(420, 270),
    plateau_caudal=(600, 360),
    tuberosity=(300, 420),
)


def make_user(username=None, **fields):
    return User.objects.create_user(username or f"user_{next(_numbers)}", **fields)


def make_study(protocol="tplo", *, kind="reliability", name=None, owner=None):
    """A study with its first round. `protocol` is a built-in name or YAML text."""
    source = protocol if "\n" in protocol else builtin_source(protocol)
    name = name or f"Study {next(_numbers)}"
    return create_study(name=name, protocol_source=source, kind=kind, owner=owner)


def make_member(study, *roles, name=None):
    """A member who can sign in; a reader unless roles are named."""
    user = make_user()
    flags = {f"is_{role}": True for role in roles or ["reader"]}
    return Member.objects.create(study=study, user=user, name=name or user.username, **flags)


def make_case(study, *, spacing=0.1, **fields):
    """A case without pixels."""
    number = next(_numbers)
    defaults = {"name": f"case_{number}", "patient_key": f"patient_{number}"}
    defaults |= {"width": 1000, "height": 1600}
    if spacing:
        defaults |= {"spacing_x_mm": spacing, "spacing_y_mm": spacing, "spacing_source": "manual"}
    return Case.objects.create(study=study, **defaults | fields)


def make_assignment(reader, case, *, round=1, mode="blind", purpose="reading", **fields):
    round_, _ = Round.objects.get_or_create(study=case.study, purpose=purpose, number=round)
    return Assignment.objects.create(round=round_, case=case, reader=reader, mode=mode, **fields)


def make_reading(reader, case, marks=TPLO_MARKS, *, seconds=10, **assignment):
    """A stored reading. Nothing is derived from it until a refresh is scheduled and run."""
    return Reading.objects.create(
        assignment=make_assignment(reader, case, state="submitted", **assignment),
        marks=marks,
        seconds=seconds,
        protocol_version=case.study.protocol_version,
    )


def run_jobs(*queues, may_fail=False):
    """Do what the workers would, for the general queue unless others are named."""
    waiting = Job.objects.filter(state="queued", queue__in=queues or ["general"]).order_by("pk")
    while job := waiting.first():
        run_job(job.pk)
        job.refresh_from_db()
        assert may_fail or job.state != "failed", f"{job.handler}: {job.message}"
