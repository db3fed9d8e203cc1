"""Writing to a study's audit log."""

from annotate.studies.models import AuditEvent, Member, Study


def record(study: Study, actor: Member | None, action: str, **details: object) -> None:
    """Log an action such as "case.calibrated". Details are ids and counts, never names."""
    AuditEvent.objects.create(study=study, actor=actor, action=action, details=details)
