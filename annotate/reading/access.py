"""Finding the assignment that a token names."""

from uuid import UUID

from django.http import Http404

from annotate.rounds.models import Assignment
from annotate.rounds.turns import find_assignment
from annotate.studies.models import Member


def assignment_or_404(member: Member, token: UUID) -> Assignment:
    """A member's own assignment, for as long as they may see and revise it."""
    if assignment := find_assignment(member, token):
        return assignment
    raise Http404
