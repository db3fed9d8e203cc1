"""Random draws that a round's seed decides, so that the database and Python agree on them."""

import random
from functools import lru_cache
from itertools import combinations
from math import comb
from typing import overload

from django.db.models import F
from django.db.models.expressions import Combinable, CombinedExpression

from annotate.rounds.models import Round

# The largest prime whose square fits the databases' 64-bit integers.
PRIME = 2**31 - 1
MAX_BASE_PANELS = 40


@overload
def draw(number: int, round_: Round, purpose: str) -> int: ...
@overload
def draw(number: Combinable, round_: Round, purpose: str) -> CombinedExpression: ...
def draw(number: int | Combinable, round_: Round, purpose: str) -> int | CombinedExpression:
    """A uniform value below `PRIME` for a case's id: a random quadratic, as Carter and Wegman's."""
    scale, shift, offset = _coefficients(f"{round_.seed} {purpose}")
    mixed = (number * scale + shift) % PRIME
    return (mixed * mixed + offset) % PRIME


@lru_cache(maxsize=256)
def _coefficients(key: str) -> list[int]:
    return random.Random(key).sample(range(1, PRIME), 3)


def panels(*, readers: int, size: int) -> list[frozenset[int]]:
    """Groups of `size` among readers numbered from 0: a cyclic block design.

    Every reader is in equally many groups. So is every pair, until there are so many possible
    groups that a sample has to stand for them.
    """
    others = range(1, readers)
    if comb(readers - 1, size - 1) <= MAX_BASE_PANELS:
        bases = [list(base) for base in combinations(others, size - 1)]
    else:
        generator = random.Random(0)
        bases = [generator.sample(others, size - 1) for _ in range(MAX_BASE_PANELS)]
    return [
        frozenset((reader + turn) % readers for reader in (0, *base))
        for base in bases
        for turn in range(readers)
    ]


def panel_number(round_: Round, panel_count: int) -> CombinedExpression:
    """A case's panel. Each block of ids takes every panel once, starting from a random one."""
    return (F("pk") + draw(F("pk") / panel_count, round_, "panel")) % panel_count
