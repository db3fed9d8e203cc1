"""Renaming, locking and unlocking a study."""

from django.db import transaction
from django.utils import timezone

from annotate.studies import audit
from annotate.studies.creation import clean_name
from annotate.studies.models import Member, Study
from morphometry.errors import InputError


@transaction.atomic
def rename_study(*, study: Study, name: str, actor: Member | None) -> None:
    """The slug stays, so that links and scripts go on working."""
    study.name = clean_name(name)
    study.save(update_fields=["name"])
    audit.record(study, actor, "study.renamed")


@transaction.atomic
def lock_study(*, study: Study, actor: Member | None) -> None:
    """Stop all reading and every change to cases, rounds and the protocol."""
    study.require_unlocked()
    study.locked_at = timezone.now()
    study.save(update_fields=["locked_at"])
    audit.record(study, actor, "study.locked")


@transaction.atomic
def unlock_study(*, study: Study, actor: Member | None) -> None:
    if not study.locked_at:
        raise InputError("This study is not locked.")
    study.locked_at = None
    study.save(update_fields=["locked_at"])
    audit.record(study, actor, "study.unlocked")
