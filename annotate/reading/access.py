"""Finding the assignment that a token names."""

from uuid import UUID

from django.http import Http404

from annotate.rounds.models import Assignment
from annotate.rounds.turns import find_assignment
from annotate.studies.models import Member


def assignment_or_404(member: Member, token: UUID) -> Assignment:
    """A member's own assignment, for as long as they may see and revise it."""
    assignment = find_assignment(member, token)
    # A reading that was imported as plain values has no film to revise it on.
    if not assignment or not assignment.case.width:
        raise Http404
    return assignment
