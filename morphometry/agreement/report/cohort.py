"""What a report says of its cases: the flow chart, the cohort and the subgroups."""

from collections.abc import Iterator, Mapping

from morphometry.agreement.measurement import Distribution
from morphometry.agreement.ratings import Quantity
from morphometry.agreement.report.document import Block, Plots, Section, Table
from morphometry.agreement.report.facts import Facts
from morphometry.agreement.report.pairs import Row
from morphometry.agreement.report.study_plots import Step, flow_chart
from morphometry.agreement.report.wording import (
    cell,
    count_cell,
    counted,
    estimate_cell,
    icc_cell,
    percent_cell,
    share_cell,
    titled,
)
from morphometry.agreement.study.analysis import Statistics, Subgroup
from morphometry.imaging.ages import OLDEST_AGE, oldest

_REASONS_DRAWN = 10
_UNITS = {"age": " (years)", "weight": " (kg)"}


def cohort_section(stats: Statistics, facts: Facts) -> Section:
    return Section("Cohort", [Plots([flow_chart(_steps(stats, facts))]), *_tables(stats, facts)])


def subgroup_table(variable: str, groups: Mapping[str, Subgroup], quantity: Quantity) -> Table:
    decimals = quantity.decimals + 1
    paired = any(group.bland_altman for group in groups.values())
    rows: list[Row] = []
    for name, group in groups.items():
        row: Row = [name, count_cell(group.cases)]
        if quantity.scale:
            row.append(estimate_cell(group.kappa))
        else:
            row += [cell(group.distribution.mean, decimals), cell(group.distribution.sd, decimals)]
            row += [icc_cell(group.icc), cell(group.icc.sem if group.icc else None, decimals)]
        if limits := group.bland_altman:
            row += [cell(limits.bias, decimals, limits.bias_ci)]
            row += [cell(limits.lower, decimals), cell(limits.upper, decimals)]
        rows.append(row)
    header = [titled("Mean", quantity), "SD", "ICC (95% CI)", "SEM"]
    header += ["Bias (95% CI)", "Lower limit", "Upper limit"] * paired
    note = (
        "Exploratory. An ICC also falls where a group's cases are more alike, so compare the SEM. "
        "A value that fewer than three patients have counts as “Other”."
    )
    if quantity.scale:
        header, note = ["Fleiss' kappa (95% CI)"], "Exploratory."
    return Table(f"By {variable}", ["Group", "Cases", *header], rows, note, sheet="Subgroups")


def _steps(stats: Statistics, facts: Facts) -> list[Step]:
    flow, cohort = facts.flow, stats.cohort
    reasons = list(flow.excluded.items())
    leaving = [f"{count:,} excluded: {reason}" for reason, count in reasons[:_REASONS_DRAWN]]
    if others := sum(count for _, count in reasons[_REASONS_DRAWN:]):
        leaving.append(f"{others:,} excluded for other reasons")
    if flow.concordance:
        leaving.append(f"{flow.concordance:,} set aside for concordance training")
    unread = flow.included - cohort.films
    steps = [
        Step(f"{counted(flow.screened, 'film')} screened", leaving),
        Step(f"{flow.included:,} included", [f"{unread:,} not read"] if unread else []),
        Step(f"{counted(cohort.films, 'film')} of {counted(cohort.patients, 'patient')} read"),
    ]
    if 0 < stats.cases < cohort.films:
        steps[-1] = Step(steps[-1].text, [f"{cohort.films - stats.cases:,} read only assisted"])
        steps.append(Step(f"{stats.cases:,} read blind"))
    return steps


def _tables(stats: Statistics, facts: Facts) -> Iterator[Block]:
    cohort = stats.cohort
    rows: list[Row] = [
        ["Patients", count_cell(cohort.patients), cell(None)],
        ["Films", count_cell(cohort.films), cell(None)],
    ]
    groups = {name.capitalize(): counts for name, counts in cohort.categories.items()}
    rows += [
        [f"{variable}: {name}", count_cell(count), percent_cell(count / cohort.films)]
        for variable, counts in (groups | {"Scale": dict(facts.scales)}).items()
        for name, count in counts.items()
    ]
    yield Table("Patients and films", ["Characteristic", "Number", "Share of films"], rows)

    rows = [
        _summary(name.capitalize() + _UNITS.get(name, ""), each, 1)
        for name, each in cohort.numbers.items()
    ]
    shares: list[Row] = []
    findings = stats if stats.readings or not stats.assisted else stats.assisted
    for result in findings.measurements.values():
        quantity, each = result.ratings.quantity, result.distribution
        if each.mean is not None:
            rows.append(_summary(titled(result.label, quantity), each, quantity.decimals))
        shares += [[f"{result.label} {name}", share_cell(s)] for name, s in each.shares.items()]
    note = f"Measurements are those of the consensus of {findings.mode} readings."
    if rows:
        header = ["Variable", "Films", "Mean", "SD", "Median", "Lowest", "Highest"]
        capped = any(each.maximum == oldest(name) for name, each in cohort.numbers.items())
        ages = f" Ages over {OLDEST_AGE} years count as {OLDEST_AGE}." if capped else ""
        yield Table("Values", header, rows, note + ages)
    if shares:
        yield Table("Thresholds and classes", ["Finding", "Films (95% CI)"], shares, note)


def _summary(name: str, each: Distribution, decimals: int) -> Row:
    values = (each.mean, each.sd, each.median, each.minimum, each.maximum)
    return [name, count_cell(each.cases), *(cell(value, decimals) for value in values)]
