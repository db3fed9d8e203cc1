"""A study's members, and the invitations that bring more."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Id, Shape
from annotate.api.v1.studies import OwnStudy
from annotate.studies import invitations, team
from annotate.studies.models import Invitation, Member, Role

routes = Routes("Team")


def _roles() -> s.ListField:
    return s.ListField(child=s.ChoiceField(Role.values), min_length=1, max_length=len(Role))


class MemberSettings(Shape):
    name = s.CharField(max_length=team.MAX_NAME_LENGTH, help_text="As tables and reports show it.")
    roles = _roles()


class Colleague(MemberSettings):
    id = s.IntegerField()
    username = s.CharField(
        source="user.username", allow_null=True, help_text="Null for a reader known from a file."
    )
    joined_at = s.DateTimeField()
    unblinded_at = s.DateTimeField(allow_null=True)
    removed_at = s.DateTimeField(allow_null=True)


class NewInvitation(Shape):
    roles = _roles()
    places = s.IntegerField(min_value=1, max_value=invitations.MAX_PLACES, default=1)
    days = s.IntegerField(
        min_value=1, max_value=invitations.MAX_DAYS, default=invitations.DEFAULT_DAYS
    )
    joins_as = Id(required=False, help_text="A reader from a file, whose readings they take over.")


class OpenInvitation(Shape):
    id = s.IntegerField()
    roles = _roles()
    places = s.IntegerField(help_text="How many more people it lets in.")
    joins_as = s.IntegerField(source="member_id", allow_null=True)
    expires_at = s.DateTimeField()


class Secret(Shape):
    secret = s.CharField(max_length=200, help_text="The last part of the invitation's link.")


class MadeInvitation(Secret):
    """The secret and the link cannot be had again."""

    invitation = OpenInvitation()
    link = s.SerializerMethodField()

    def get_link(self, made: dict[str, Any]) -> str:
        return invitations.link(self.context["request"], made["secret"])


@routes.get(f"{STUDY}members/", Role.MANAGER, query=Paging, reply=Colleague)
def list_members(member: Member) -> QuerySet[Member]:
    """Everyone who is or was in the study."""
    return member.study.members.select_related("user")


@routes.patch(f"{STUDY}members/<int:pk>/", Role.MANAGER, body=MemberSettings, reply=Colleague)
def change_member(
    member: Member, pk: int, *, name: str | None = None, roles: Sequence[str] = ()
) -> Member:
    """Set a member's roles or name."""
    person = get_object_or_404(member.study.members, pk=pk, removed_at=None)
    team.change_member(member=person, roles=roles or person.roles, name=name, actor=member)
    return person


@routes.delete(f"{STUDY}members/<int:pk>/", Role.MANAGER)
def remove_member(member: Member, pk: int) -> None:
    """Shut a member out. Their readings stay."""
    person = get_object_or_404(member.study.members, pk=pk, removed_at=None)
    team.remove_member(member=person, actor=member)


@routes.get(f"{STUDY}invitations/", Role.MANAGER, query=Paging, reply=OpenInvitation)
def list_invitations(member: Member) -> QuerySet[Invitation]:
    """The invitations that still work."""
    return member.study.invitations.usable()


@routes.post(
    f"{STUDY}invitations/", Role.MANAGER, body=NewInvitation, reply=MadeInvitation, status=201
)
def invite(member: Member, *, joins_as: int | None = None, **terms: Any) -> dict[str, object]:
    """Make a link by which people join."""
    study = member.study
    reader = get_object_or_404(study.members, pk=joins_as) if joins_as else None
    invitation, secret = invitations.invite(study=study, member=reader, actor=member, **terms)
    return {"invitation": invitation, "secret": secret}


@routes.delete(f"{STUDY}invitations/<int:pk>/", Role.MANAGER)
def withdraw_invitation(member: Member, pk: int) -> None:
    """Stop a link from working."""
    invitation = get_object_or_404(member.study.invitations, pk=pk)
    invitations.withdraw_invitation(invitation=invitation, actor=member)


@routes.post("join/", body=Secret, reply=OwnStudy)
def accept_invitation(user: User, *, secret: str) -> Member:
    """Join a study that you were invited to."""
    if not (invitation := invitations.find_invitation(secret)):
        raise Http404
    return invitations.accept_invitation(invitation=invitation, user=user)
