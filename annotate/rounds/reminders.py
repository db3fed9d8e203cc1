"""E-mail to readers who have cases waiting."""

from collections.abc import Iterable
from datetime import timedelta
from smtplib import SMTPException

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.rounds import concordance, pool
from annotate.rounds.models import Assignment
from annotate.studies import audit
from annotate.studies.models import Member, MemberQuerySet, Study
from morphometry.errors import InputError

SEND = "annotate.rounds.reminders.send"
LEAST_INTERVAL = timedelta(hours=20)
MAX_REMINDER_DAYS = 90
NOBODY = (
    "There is nobody to remind: each reader has nothing to read now, has no e-mail address, or was"
    " reminded in the last day."
)


def remind_readers(*, study: Study, actor: Member) -> Job:
    """Write to every reader who has an address and a case to read, at most once a day."""
    if not settings.EMAIL_CONFIGURED:
        raise InputError("This site sends no e-mail. Its administrator can set that up.")
    readers = list(_unreminded(study, LEAST_INTERVAL).values_list("pk", flat=True))
    if not readers:
        raise InputError(NOBODY)
    # Telling who has nothing to read takes a pass over the study for each, so the job does it.
    return enqueue(SEND, title="Sending reminders", study=study, reader_ids=readers, asker=actor.pk)


@transaction.atomic
def set_reminder_days(*, study: Study, days: int, actor: Member | None) -> None:
    if not 0 <= days <= MAX_REMINDER_DAYS:
        raise InputError(f"Reminders come after 1 to {MAX_REMINDER_DAYS} days, or 0 for never.")
    study.reminder_days = days
    study.save(update_fields=["reminder_days"])
    audit.record(study, actor, "reminders.changed", days=days)


def remind_idle_readers() -> None:
    """Remind those who have been away for as long as their study allows."""
    for study in Study.objects.filter(reminder_days__gt=0, locked_at=None):
        period = timedelta(days=study.reminder_days)
        since = timezone.now() - period
        active = Assignment.objects.filter(round__study=study, finished_at__gt=since)
        idle = _unreminded(study, period).filter(joined_at__lt=since)
        if readers := _with_cases_waiting(idle.exclude(pk__in=active.values("reader"))):
            enqueue(SEND, title="Sending reminders", study=study, reader_ids=readers)


def send(work: Work, reader_ids: list[int], asker: int | None = None) -> None:
    """A reader is marked before the message goes, so a failing server is tried only once a day."""
    study, failed = work.study, 0
    link = settings.PUBLIC_URL and settings.PUBLIC_URL + reverse("reading:room", args=[study.slug])
    waiting = _unreminded(study, LEAST_INTERVAL)
    reader_ids = _with_cases_waiting(waiting.filter(pk__in=reader_ids))
    if asker:
        if not reader_ids:
            raise InputError(NOBODY)
        audit.record(study, study.members.get(pk=asker), "readers.reminded", reader_ids=reader_ids)
    waiting = waiting.filter(pk__in=reader_ids)
    for pk, name, address in waiting.values_list("pk", "name", "user__email"):
        study.members.filter(pk=pk).update(reminded_at=timezone.now())
        body = render_to_string("rounds/reminder.txt", {"name": name, "study": study, "link": link})
        try:
            send_mail(f"[Fiducial] Cases are waiting in {study.name}", body, None, [address or ""])
        except (SMTPException, OSError):
            failed += 1
    if failed:
        raise InputError(f"The mail server did not take {failed} of the messages.")


def _unreminded(study: Study, period: timedelta) -> MemberQuerySet:
    due = Q(reminded_at=None) | Q(reminded_at__lt=timezone.now() - period)
    return study.members.readers().filter(due, user__is_active=True).exclude(user__email="")


def _with_cases_waiting(readers: Iterable[Member]) -> list[int]:
    return [reader.pk for reader in readers if _has_a_case_now(reader)]


def _has_a_case_now(reader: Member) -> bool:
    for round_ in pool.open_rounds(reader):
        in_hand = round_.assignments.filter(
            reader=reader, state=Assignment.State.OPEN, case__exclusion_reason=""
        )
        new = pool.own_share(pool.available(round_, reader), round_, reader)
        if in_hand.exists() or new.exists():
            return True
        if concordance.holds_back(round_, reader):
            break
    return False
