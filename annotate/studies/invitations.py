"""Links by which people join a study."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from annotate.accounts.models import User
from annotate.studies import audit, team
from annotate.studies.models import Invitation, Member, Study
from morphometry.errors import InputError

DEFAULT_DAYS = 7
MAX_DAYS = 90
MAX_PLACES = 100
MAX_PER_HOUR = 100


@transaction.atomic
def invite(
    *,
    study: Study,
    roles: Collection[str],
    places: int = 1,
    days: int = DEFAULT_DAYS,
    member: Member | None = None,
    actor: Member | None,
) -> tuple[Invitation, str]:
    """An invitation and its secret, which cannot be had again.

    With `member`, a reader known from a file, whoever accepts takes over that reader's readings.
    """
    now = timezone.now()
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"An invitation lasts 1 to {MAX_DAYS} days.")
    if not 1 <= places <= MAX_PLACES:
        raise InputError(f"An invitation is for 1 to {MAX_PLACES} people.")
    if member and (member.user_id or member.study_id != study.pk or places != 1):
        raise InputError("Only one person can become a reader from a file, and only once.")
    recent = study.audit_events.filter(created_at__gt=now - timedelta(hours=1))
    if recent.filter(action="invitation.created").count() >= MAX_PER_HOUR:
        raise InputError(f"A study makes at most {MAX_PER_HOUR} invitations an hour.")
    secret = secrets.token_urlsafe(24)
    invitation = study.invitations.create(
        secret_hash=_hashed(secret),
        roles=team.check_roles(roles),
        places=places,
        member=member,
        created_by=actor,
        expires_at=now + timedelta(days=days),
    )
    audit.record(
        study, actor, "invitation.created", invitation=invitation.pk, roles=invitation.roles
    )
    return invitation, secret


def link(request: HttpRequest, secret: str) -> str:
    path = reverse("studies:invitation", args=[secret])
    return (settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")) + path


def find_invitation(secret: str) -> Invitation | None:
    """The invitation with this secret, unless it has expired, is used up or was withdrawn."""
    return Invitation.objects.usable().filter(secret_hash=_hashed(secret)).first()


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User) -> Member:
    study = invitation.study
    if known := study.members.filter(user=user).first():
        _require_use_for(known, invitation)
    if not Invitation.objects.usable().filter(pk=invitation.pk).update(places=F("places") - 1):
        raise InputError("This invitation is no longer valid. Ask for a new one.")
    if invitation.member:
        member = _take_over(invitation.member, user, invitation.roles)
    else:
        member = team.add_member(study=study, user=user, roles=invitation.roles)
    audit.record(study, member, "member.joined", invitation=invitation.pk, roles=member.roles)
    return member


def _require_use_for(member: Member, invitation: Invitation) -> None:
    """A link must not be spent on someone who gains nothing, nor undo their removal."""
    if invitation.member:
        raise InputError(f"You are {member} in this study, so you cannot be {invitation.member}.")
    if member.removed_at and member.removed_at > invitation.created_at:
        raise InputError("You were removed after this link was made. Ask for a new one.")
    if not member.removed_at and set(invitation.roles) <= set(member.roles):
        raise InputError("You are in this study already. The link still works for someone else.")


def _take_over(member: Member, user: User, roles: Collection[str]) -> Member:
    if not Member.objects.filter(pk=member.pk, user=None).update(user=user):
        raise InputError(f"Somebody else has already joined as {member}.")
    member.user, member.removed_at = user, None
    team.give_roles(member, roles)
    return member


@transaction.atomic
def withdraw_invitation(*, invitation: Invitation, actor: Member | None) -> None:
    audit.record(invitation.study, actor, "invitation.withdrawn", invitation=invitation.pk)
    invitation.delete()


def _hashed(secret: str) -> str:
    """The secret is random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
