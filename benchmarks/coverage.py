"""How often each ICC interval holds the truth of its own question, in seeded simulation.

    python -m benchmarks.coverage [--studies 1000]

"These readers" keeps one panel's biases and draws new cases: the classical interval's question.
"Readers in general" draws a new panel for every study: the pivotal interval's question.
"""

import argparse
from typing import NamedTuple

import numpy as np

from morphometry.agreement.icc import icc_of
from morphometry.agreement.median import Floats

CASE_SD, ERROR_SD = 3.0, 1.0


class Design(NamedTuple):
    readers: int
    bias_sd: float
    cases: int = 50
    missing: float = 0.0
    films_per_patient: int = 1


class Coverage(NamedTuple):
    classical_these: float
    classical_general: float
    pivotal_general: float


def coverage(design: Design, studies: int, seed: int = 0) -> Coverage:
    random = np.random.default_rng([seed, design.readers, design.cases])
    truth = CASE_SD**2 / (CASE_SD**2 + design.bias_sd**2 + ERROR_SD**2)
    patients = np.arange(design.cases) // design.films_per_patient
    clusters = patients if design.films_per_patient > 1 else None
    # The fixed panel has exactly the population's variance, so both questions have one truth.
    panel = np.arange(design.readers) / np.arange(design.readers).std(ddof=1) * design.bias_sd

    def draw(columns: int) -> Floats:
        """Unit noise, of which a patient's films share 70%."""
        shared = random.normal(size=(patients.max() + 1, columns))[patients]
        return random.normal(0.7**0.5 * shared, 0.3**0.5, (design.cases, columns))

    hits = np.zeros(3)
    for _ in range(studies):
        values = CASE_SD * draw(1) + ERROR_SD * draw(design.readers)
        values[random.random(values.shape) < design.missing] = np.nan
        these = icc_of(values + panel, clusters)
        general = icc_of(values + random.normal(0, design.bias_sd, design.readers), clusters)
        intervals = (these.ci, general.ci, general.ci_general)
        hits += [ci is not None and ci[0] <= truth <= ci[1] for ci in intervals]
    return Coverage(*(hits / studies).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    designs = [Design(readers, bias) for readers in (2, 3, 10) for bias in (0.0, 1.0)]
    designs += [Design(3, 1.0, missing=0.2), Design(3, 0.0, cases=100, films_per_patient=2)]
    print("| readers | bias SD | cases | missing | films a patient | classical, these readers "
          "| classical, in general | pivotal, in general |")  # fmt: skip
    print("| --- " * 8 + "|")
    for design in designs:
        shares = (f"{share:.1%}" for share in coverage(design, studies))
        print("| " + " | ".join([*(f"{part:g}" for part in design), *shares]) + " |", flush=True)


if __name__ == "__main__":
    main()
