"""Studies, their settings and their audit log."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import JobStatus, Shape
from annotate.api.v1.protocols import ProtocolChoice, protocol_of
from annotate.demo.views import request_demo
from annotate.jobs.models import Job
from annotate.rounds.reminders import MAX_REMINDER_DAYS, set_reminder_days
from annotate.studies import blinding, creation, erasure, upkeep
from annotate.studies.models import AuditEvent, Member, Role, Study
from morphometry.errors import InputError

routes = Routes("Studies")


class OwnStudy(Shape):
    """A study, and your place in it."""

    slug = s.CharField(source="study.slug")
    name = s.CharField(source="study.name")
    kind = s.ChoiceField(Study.Kind.values, source="study.kind")
    simulated = s.BooleanField(source="study.simulated")
    reminder_days = s.IntegerField(source="study.reminder_days")
    created_at = s.DateTimeField(source="study.created_at")
    locked_at = s.DateTimeField(source="study.locked_at", allow_null=True)
    member = s.IntegerField(source="pk", help_text="Your id as a member.")
    roles = s.ListField(child=s.ChoiceField(Role.values))
    unblinded_at = s.DateTimeField(allow_null=True)


class NewStudy(ProtocolChoice):
    name = s.CharField(max_length=creation.MAX_NAME_LENGTH)
    kind = s.ChoiceField(Study.Kind.values, default=Study.Kind.RELIABILITY.value)
    owner_reads = s.BooleanField(
        default=True, help_text="If so, results are hidden from you until you have read."
    )


class StudySettings(Shape):
    name = s.CharField(max_length=creation.MAX_NAME_LENGTH)
    reminder_days = s.IntegerField(min_value=0, max_value=MAX_REMINDER_DAYS)


class Confirmation(Shape):
    confirm = s.CharField(help_text="The study's slug.")


class AuditFilter(Paging):
    action = s.CharField(required=False, help_text="Such as `case.calibrated`.")


class Event(s.ModelSerializer[AuditEvent]):
    class Meta:
        model = AuditEvent
        fields = ["id", "created_at", "actor", "action", "details"]


@routes.get("studies/", query=Paging, reply=OwnStudy)
def list_studies(user: User) -> QuerySet[Member]:
    """The studies that you are in."""
    return Member.objects.present().filter(user=user).select_related("study")


@routes.post("studies/", body=NewStudy, reply=OwnStudy, status=201)
def create_study(user: User, *, name: str, kind: str, owner_reads: bool, **choice: Any) -> Member:
    """Make a study, with its first round and with you as its manager."""
    protocol = protocol_of(user, **choice)
    study = creation.create_study(
        name=name,
        protocol_source=protocol.source,
        parameters={entry.key: entry.value for entry in protocol.parameters},
        kind=kind,
        owner=user,
        owner_reads=owner_reads,
    )
    return study.members.get(user=user)


@routes.get(STUDY, reply=OwnStudy)
def get_study(member: Member) -> Member:
    """One of your studies."""
    return member


@routes.patch(STUDY, Role.MANAGER, body=StudySettings, reply=OwnStudy)
@transaction.atomic
def change_study(member: Member, *, name: str = "", reminder_days: int | None = None) -> Member:
    """Rename a study, or set after how many idle days its readers are reminded."""
    if name:
        upkeep.rename_study(study=member.study, name=name, actor=member)
    if reminder_days is not None:
        set_reminder_days(study=member.study, days=reminder_days, actor=member)
    return member


@routes.post(f"{STUDY}lock/", Role.MANAGER, reply=OwnStudy)
def lock_study(member: Member) -> Member:
    """Stop all reading, and every change to the data."""
    upkeep.lock_study(study=member.study, actor=member)
    return member


@routes.post(f"{STUDY}unlock/", Role.MANAGER, reply=OwnStudy)
def unlock_study(member: Member) -> Member:
    """Let the data change again."""
    upkeep.unlock_study(study=member.study, actor=member)
    return member


@routes.post(f"{STUDY}unblind/", Role.MANAGER, Role.ANALYST, Role.ADJUDICATOR, reply=OwnStudy)
def unblind(member: Member) -> Member:
    """See the results although you still read. It is logged, reported and final."""
    if member.is_reader:
        blinding.unblind(member=member)
    return member


@routes.post(f"{STUDY}erase/", Role.MANAGER, body=Confirmation, reply=JobStatus, status=202)
def erase_study(member: Member, *, confirm: str) -> Job:
    """Erase a study and all its files, for good."""
    if confirm != member.study.slug:
        raise InputError("That is not the study's slug, so nothing was erased.")
    return erasure.erase_study(study=member.study, actor=member)


@routes.get(f"{STUDY}audit/", Role.MANAGER, query=AuditFilter, reply=Event)
def list_audit_events(member: Member, **filters: str) -> QuerySet[AuditEvent]:
    """The audit log, oldest first."""
    return member.study.audit_events.filter(**filters)


@routes.post("demo/", reply=JobStatus, status=202)
def create_demo(user: User) -> Job:
    """Make the demo's simulated studies."""
    return request_demo(user)
