"""All of a study's statistics: what `statistics.json` holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from morphometry.agreement.bland_altman import BlandAltman, bland_altman
from morphometry.agreement.comparison import Comparison
from morphometry.agreement.components import decompose
from morphometry.agreement.icc import Reliability, icc_of, inter_rater
from morphometry.agreement.intervals import Booleans, Estimate
from morphometry.agreement.kappa import panel_classes
from morphometry.agreement.measurement import Agreement, Distribution, agreement_of, distribution_of
from morphometry.agreement.ratings import Ratings
from morphometry.agreement.serialise import NOT_IN_JSON
from morphometry.agreement.study.assistance import Assistance, Pace, assistance_of, pace_of
from morphometry.agreement.study.attribution import Cause, Propagation
from morphometry.agreement.study.cohort import Cohort, cohort_of, groups_of, variables_of
from morphometry.agreement.study.comparisons import compare_sides, shares_readings, sources_of
from morphometry.agreement.study.landmarks import Example, Landmark, landmarks_of
from morphometry.agreement.study.models import ModelScore, score_model
from morphometry.agreement.study.sources import Side, Source, resolve
from morphometry.agreement.study.table import REFERENCE, StudyTable
from morphometry.errors import InputError
from morphometry.formats.names import quoted
from morphometry.progress import Progress, silent


@dataclass(frozen=True)
class Subgroup:
    cases: int
    distribution: Distribution
    icc: Reliability | None = None
    kappa: Estimate | None = None
    bland_altman: BlandAltman | None = None


@dataclass(frozen=True)
class StudyAgreement(Agreement):
    distribution: Distribution = field(default_factory=lambda: Distribution(0))
    """Of the consensus."""
    undefined: dict[str, int] = field(default_factory=dict)
    """How many readings give no value, by reason."""
    attribution: list[Cause] = field(default_factory=list)
    subgroups: dict[str, Subgroup] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """The readings of one mode."""

    mode: str
    cases: int
    readers: list[str]
    readings: int
    measurements: dict[str, StudyAgreement]
    landmarks: dict[str, Landmark]
    all_points: Landmark
    example: Example | None = field(metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class ChosenComparison(Comparison):
    overlapping: bool = False
    """Whether one side is partly made of the other's readings."""
    subgroups: dict[str, Subgroup] = field(default_factory=dict)


@dataclass(frozen=True)
class Statistics(Findings):
    """The blind readings' findings, and all else beside them."""

    assisted: Findings | None
    assistance: Assistance | None
    models: dict[str, ModelScore]
    comparisons: list[ChosenComparison]
    subgroup_variable: str | None
    cohort: Cohort
    time: list[Pace]


def analyse(
    table: StudyTable,
    *,
    comparisons: Sequence[tuple[Side, Side]] = (),
    subgroup: str | None = None,
    films: Collection[str] = (),
    progress: Progress = silent,
) -> Statistics:
    """`films` names the cases whose image may be drawn on."""
    groups: dict[str, Booleans] = {}
    if subgroup:
        subgroup = _variable(table, subgroup)
        groups = groups_of(table, subgroup)
    sources = sources_of(table)
    chosen = [_chosen(table, sources, x, y, groups) for x, y in comparisons]
    showable = np.array([name in films for name in table.cases], dtype=np.bool_)
    progress(0.1, "Comparing the readers")
    blind = findings_of(table, "blind", groups, showable)
    helped = bool((table.role == "assisted").any())
    assisted = findings_of(table, "assisted", groups, showable) if helped else None
    models = {}
    for index, name in enumerate(table.models):
        progress(0.6 + 0.4 * index / len(table.models), "Scoring the models")
        models[name] = score_model(table, sources, index)
    return Statistics(
        **vars(blind),
        assisted=assisted,
        assistance=assistance_of(table) if helped else None,
        models=models,
        comparisons=chosen,
        subgroup_variable=subgroup or None,
        cohort=cohort_of(table),
        time=pace_of(table),
    )


def findings_of(
    table: StudyTable, mode: str, groups: dict[str, Booleans], showable: Booleans
) -> Findings:
    rows = table.role == mode
    agreed = table.role == (REFERENCE if mode == "blind" else "assisted consensus")
    propagation = Propagation(table.protocol, table.tallies.samples[mode].readings())
    measurements: dict[str, StudyAgreement] = {}
    for key, entry in table.protocol.measurements_by_key.items():
        for calibrated in table.units_of(key, rows):
            ratings = table.ratings(key, mode, calibrated=calibrated)
            values = table.by_case(table.values(key, calibrated=calibrated), agreed)
            again = key in measurements
            measurements[f"{key}@{ratings.quantity.unit}" if again else key] = StudyAgreement(
                **vars(agreement_of(ratings)),
                distribution=distribution_of(values, ratings.quantity, table.patients),
                undefined={} if again else dict(table.tallies.undefined[mode, key].most_common()),
                attribution=[] if entry.classes else propagation.causes(key, calibrated=calibrated),
                subgroups={
                    name: _panel_subgroup(
                        _within(table, ratings, cases),
                        distribution_of(values[cases], ratings.quantity, table.patients[cases]),
                    )
                    for name, cases in groups.items()
                },
            )
    marks = landmarks_of(table, mode, showable)
    return Findings(
        mode=mode,
        cases=len(np.unique(table.case[rows])),
        readers=[table.readers[index] for index in np.unique(table.source[rows]).tolist()],
        readings=int(rows.sum()),
        measurements=measurements,
        landmarks=marks.each,
        all_points=marks.overall,
        example=marks.example,
    )


def _variable(table: StudyTable, name: str) -> str:
    known = variables_of(table)
    for variable in known:
        if variable.casefold() == name.casefold():
            return variable
    listed = ", ".join(known) or "none; add some with a case table"
    raise InputError(f"The cases have no variable {quoted(name)}. They have: {listed}.")


def _within(table: StudyTable, ratings: Ratings, cases: Booleans) -> Ratings:
    names = {table.cases[index] for index in np.flatnonzero(cases).tolist()}
    return ratings.only(np.array([name in names for name in ratings.cases], dtype=np.bool_))


def _panel_subgroup(ratings: Ratings, distribution: Distribution) -> Subgroup:
    if scale := ratings.quantity.scale:
        classes = panel_classes(ratings.first, scale, patients=ratings.patients)
        kappa = classes.fleiss or Estimate(reason=classes.reason)
        return Subgroup(len(ratings.cases), distribution, kappa=kappa)
    icc = inter_rater(decompose(ratings.values, ratings.patients))
    return Subgroup(len(ratings.cases), distribution, icc)


def _pair_subgroup(pair: Ratings) -> Subgroup:
    distribution = distribution_of(pair.first[:, 0], pair.quantity, pair.patients)
    if pair.quantity.scale:
        return _panel_subgroup(pair, distribution)
    limits = bland_altman(pair.values[:, 0], pair.values[:, 1], pair.patients)
    icc = icc_of(pair.first, pair.patients)
    return Subgroup(len(pair.cases), distribution, icc, bland_altman=limits)


def _chosen(
    table: StudyTable, sources: dict[str, Source], x: Side, y: Side, groups: dict[str, Booleans]
) -> ChosenComparison:
    x, y = resolve(table.protocol, {label: s.role for label, s in sources.items()}, x, y)
    compared = compare_sides(table, sources, x, y)
    return ChosenComparison(
        **vars(compared),
        overlapping=x.measurement == y.measurement
        and shares_readings(sources[x.source], sources[y.source]),
        subgroups={
            name: _pair_subgroup(_within(table, compared.ratings, cases))
            for name, cases in groups.items()
        },
    )
