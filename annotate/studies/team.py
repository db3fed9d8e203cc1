"""Who is in a study, and in which roles."""

from collections.abc import Collection
from itertools import count

from django.db import transaction
from django.utils import timezone

from annotate.accounts.models import User
from annotate.rounds.turns import release_assignments
from annotate.studies import audit
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError

MAX_NAME_LENGTH = 150
# Exports give the consensus this name in their `reader` column.
RESERVED_NAME = "consensus"


def add_member(*, study: Study, user: User, roles: Collection[str]) -> Member:
    """Put a user in a study. One who is or was in it keeps their name and their readings."""
    member = study.members.filter(user=user).first()
    if member is None:
        member = Member(study=study, user=user, name=_free_name(study, user.username))
    elif not member.removed_at:
        roles = [*roles, *member.roles]
    member.removed_at = None
    give_roles(member, roles)
    return member


def reader_from_file(study: Study, name: str) -> Member:
    """The member of that name. A new one cannot sign in until they are invited."""
    return study.members.get_or_create(name=_clean_name(name), defaults={"is_reader": True})[0]


def give_roles(member: Member, roles: Collection[str]) -> None:
    """Save the member with exactly these roles."""
    for role in Role:
        setattr(member, f"is_{role}", role in check_roles(roles))
    member.save()


def check_roles(roles: Collection[str]) -> list[str]:
    if not roles or not set(roles) <= set(Role.values):
        raise InputError(f"Choose at least one role among: {', '.join(Role.values)}.")
    return [role for role in Role.values if role in roles]


@transaction.atomic
def change_member(
    *, member: Member, roles: Collection[str], name: str | None = None, actor: Member | None
) -> None:
    """Set a member's roles and, if given, the name that tables and reports show."""
    study = member.study
    if Role.MANAGER not in roles:
        _require_another_manager(member)
        study.invitations.filter(created_by=member).delete()
    if name is not None and (name := _clean_name(name)) != member.name:
        study.require_unlocked()
        if study.members.filter(name=name).exists():
            raise InputError(f"Another member is already called “{name}”.")
        member.name = name
    if member.is_reader and Role.READER not in roles:
        release_assignments(member)
    give_roles(member, roles)
    audit.record(study, actor, "member.changed", member=member.pk, roles=member.roles)


@transaction.atomic
def remove_member(*, member: Member, actor: Member | None) -> None:
    """Shut someone out. Their readings stay, and the cases in their hands go back to the pool."""
    _require_another_manager(member)
    member.removed_at = timezone.now()
    member.save(update_fields=["removed_at"])
    member.study.invitations.filter(created_by=member).delete()
    member.study.invitations.filter(member=member).delete()
    release_assignments(member)
    audit.record(member.study, actor, "member.removed", member=member.pk)


def _require_another_manager(member: Member) -> None:
    managers = member.study.members.present().filter(is_manager=True)
    if list(managers.select_for_update(no_key=True).order_by("pk")) == [member]:
        raise InputError("A study needs a manager. Make somebody else one first.")


def _clean_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A reader's name has 1 to {MAX_NAME_LENGTH} characters.")
    if name.casefold() == RESERVED_NAME:
        raise InputError(f"“{name}” stands for the readers' consensus, so no reader can have it.")
    return name


def _free_name(study: Study, wish: str) -> str:
    taken = {RESERVED_NAME, *(member.name.casefold() for member in study.members.all())}
    names = (wish if n == 1 else f"{wish[: MAX_NAME_LENGTH - 6]} {n}" for n in count(1))
    return next(name for name in names if name.casefold() not in taken)
