"""Restricted maximum likelihood for cases crossed with readers.

The model is value = mean + case + reader + case×reader + error. Cases are absorbed in closed form,
so one evaluation solves a system the size of the readers, and time is linear in the cases.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from morphometry.agreement.intervals import Integers, mean_over
from morphometry.agreement.median import Floats


class Fit(NamedTuple):
    mean: float
    case: float
    reader: float
    interaction: float
    error: float


def fit_reml(means: Floats, counts: Integers, within: float) -> Fit:
    """Variance components from `(cases, readers)` cell means, NaN where `counts` is zero.

    `within` is the sum of squares inside the cells. Where it is zero the interaction cannot be told
    from the error, and is returned as part of it.
    """
    read = counts > 0
    centre, scale = float(np.nanmean(means)), float(np.nanstd(means)) or 1.0
    values = np.where(read, (means - centre) / scale, 0.0)
    repeats = np.maximum(counts, 1) if within else np.ones_like(counts)
    observations = int(repeats[read].sum())
    # Readers who differ by exact constants would otherwise send the ratios to infinity.
    floor = within / scale**2 + 1e-9 * observations
    cases, readers = means.shape
    # Each ratio is searched on the scale at which the data can tell it from zero.
    units = np.array([cases / observations, readers / observations, 1.0])

    def ratios(position: Floats) -> Floats:
        found = np.zeros(3)
        found[: len(position)] = np.sinh(np.clip(position, -18, 18)) ** 2
        found *= units
        return found

    def profile(position: Floats) -> tuple[float, float, float]:
        """The deviance, with the mean and the error variance that minimise it (Bates 2015)."""
        case, reader, interaction = ratios(position)
        weights = read / (interaction + 1 / repeats)
        totals = weights.sum(axis=1)
        shares = weights / totals[:, None]
        between = totals / (1 + case * totals)
        case_means = (shares * values).sum(axis=1)
        inside = values - case_means[:, None]

        root = np.sqrt(reader)
        crossed = np.diag(weights.sum(axis=0)) + shares.T @ (shares * (between - totals)[:, None])
        system = np.empty((readers + 1, readers + 1))
        system[0, 0] = between.sum()
        system[0, 1:] = system[1:, 0] = root * (between @ shares)
        system[1:, 1:] = reader * crossed + np.eye(readers)
        pulls = (weights * inside).sum(axis=0) + (between * case_means) @ shares
        solution = np.linalg.solve(system, np.append(between @ case_means, root * pulls))

        biases = root * solution[1:]
        case_biases = shares @ biases
        squares = (
            (weights * (inside - biases + case_biases[:, None]) ** 2).sum()
            + between @ (case_means - case_biases - solution[0]) ** 2
            + solution[1:] @ solution[1:]
            + floor
        )
        deviance = (
            np.log1p(case * totals).sum()
            - np.log(weights[read]).sum()
            + np.linalg.slogdet(system)[1]
            + (observations - 1) * np.log(squares)
        )
        return float(deviance), float(solution[0]), float(squares / (observations - 1))

    noise = float(np.nanvar(means - mean_over(means, 1)[:, None])) / scale**2 + 1e-6
    start = np.arcsinh(np.sqrt(np.array([1 / noise, 0.3, 0.5]) / units))[: 3 if within else 2]
    simplex = np.vstack([start, start + 0.7 * np.eye(len(start))])
    best = minimize(  # type: ignore[call-overload]  # The stubs lack Nelder-Mead's options.
        lambda position: profile(position)[0],
        start,
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-6, "maxfev": 1500},
    ).x
    best = np.where(np.abs(best) < 1e-3, 0.0, best)
    _, mean, error = profile(best)
    case, reader, interaction = (ratios(best) * error * scale**2).tolist()
    return Fit(centre + mean * scale, case, reader, interaction, error * scale**2)
