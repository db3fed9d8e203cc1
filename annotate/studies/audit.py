"""A study's audit log: writing to it, and reading it as words."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from annotate.studies.models import AuditEvent, Member, Study

MOST_LISTED = 12


class Line(NamedTuple):
    when: datetime
    who: str
    what: str
    details: str


def record(study: Study, actor: Member | None, action: str, **details: object) -> None:
    """Log an action such as "case.calibrated". Details are ids and counts, never names."""
    AuditEvent.objects.create(study=study, actor=actor, action=action, details=details)


def in_words(study: Study, events: Iterable[AuditEvent]) -> list[Line]:
    """Events as people read them, with members and rounds under the names that they have today."""
    members = {member.pk: member.name for member in study.members.all()}
    rounds = {round_.pk: str(round_) for round_ in study.rounds.all()}
    names = {"round": rounds, "repeats": rounds}
    names |= dict.fromkeys(["member", "reference", "reader_ids"], members)
    return [
        Line(
            when=event.created_at,
            who=members.get(event.actor_id or 0, "Command or worker"),
            what=action_words(event.action),
            details="; ".join(
                _detail(key, value, names.get(key, {})) for key, value in event.details.items()
            ),
        )
        for event in events
    ]


def action_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize()


def _detail(key: str, value: object, names: dict[int, str]) -> str:
    values = value if isinstance(value, list) else [value]
    words = [_word(v, names) for v in values[:MOST_LISTED]]
    more = f" and {len(values) - MOST_LISTED:,} more" if len(values) > MOST_LISTED else ""
    if key in ("round", "member") and isinstance(value, int) and value in names:
        return words[0]
    if key in ("case", "case_ids"):
        return f"Case{pluralize(values)} {', '.join(words)}{more}"
    return f"{key.replace('_', ' ')}: {', '.join(words)}{more}"


def _word(value: object, names: dict[int, str]) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return names.get(value, str(value)) if isinstance(value, int) else str(value)
