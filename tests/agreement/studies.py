"""Small simulated studies of a protocol whose measurements are easy to work out by hand."""

import numpy as np

from morphometry.agreement.derivation import Observation, ObservedCase
from morphometry.agreement.study.tabulation import StudyCase, tabulate
from morphometry.marks import Spacing
from morphometry.protocols import load_protocol

SOURCE = """
name: Triangle
landmarks:
  - key: base
  - key: tip
  - key: side
measurements:
  - key: reach
    value: distance(base, tip)
    tolerances: [1]
    thresholds:
      - above: 50
  - key: width
    value: distance(base, side)
  - key: opening
    value: angle(tip, base, side)
"""
PROTOCOL = load_protocol(SOURCE)
MILLIMETRE = Spacing(1.0, 1.0)


def marks(reach, width=30.0):
    """`reach` and `width` are exactly these, at a millimetre a pixel."""
    return {
        "base": {"points": [[100.0, 100.0]]},
        "tip": {"points": [[100.0 + reach, 100.0]]},
        "side": {"points": [[100.0, 100.0 + width]]},
    }


def read(source, reach, role="blind", width=30.0, **fields):
    return Observation(source, role, marks(reach, width), **fields)


def reaches(cases=40, readers=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(50, 5, (cases, 1)) + random.normal(size=(cases, readers))


def panel(row):
    return [read("abcdefgh"[at], reach) for at, reach in enumerate(row)]


def table_of(cases, *, spacings=None, metadata=None, patients=None, protocol=PROTOCOL):
    """`cases` holds each one's observations."""
    everyone = [observation for case in cases for observation in case]
    return tabulate(
        protocol,
        [
            StudyCase(
                f"Case {at}",
                str(patients[at] if patients else at),
                ObservedCase(spacings[at] if spacings else MILLIMETRE, observations),
                metadata[at] if metadata else {},
            )
            for at, observations in enumerate(cases)
        ],
        readers=sorted({o.source for o in everyone if o.role in ("blind", "assisted")}),
        models=sorted({o.source for o in everyone if o.role == "model"}),
    )
