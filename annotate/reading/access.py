"""Finding the assignment that a token names."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from annotate.rounds.models import Assignment
from annotate.rounds.turns import accessible_assignments
from annotate.studies.models import Member


def assignment_or_404(member: Member, token: UUID) -> Assignment:
    """A member's own assignment, for as long as they may see and revise it."""
    assignments = accessible_assignments(member).select_related("round", "case")
    assignment = get_object_or_404(assignments, token=token)
    assignment.reader = member
    return assignment
