"""A study's report, from its summary to its checklist."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from morphometry.agreement.intervals import independent_count
from morphometry.agreement.report.cohort import cohort_section, subgroup_table
from morphometry.agreement.report.document import Block, Plots, Section, Table, Text
from morphometry.agreement.report.facts import Facts
from morphometry.agreement.report.marks import landmark_blocks, landmark_sentence
from morphometry.agreement.report.methods import (
    checklist_section,
    lapses_in_blinding,
    methods_section,
    scale_sentence,
)
from morphometry.agreement.report.models import (
    assistance_blocks,
    model_blocks,
    model_doubts,
    model_sentence,
)
from morphometry.agreement.report.pairs import Row, outliers_table, pair_blocks, pair_sentence
from morphometry.agreement.report.pictures import short
from morphometry.agreement.report.plots import pair_plots
from morphometry.agreement.report.reliability import (
    ENOUGH_CASES,
    doubts,
    headline,
    measurement_blocks,
    sizes_note,
)
from morphometry.agreement.report.study_plots import causes, forest, pace
from morphometry.agreement.report.wording import (
    cell,
    count_cell,
    counted,
    listed,
    percent_cell,
    titled,
)
from morphometry.agreement.study.analysis import (
    ChosenComparison,
    Findings,
    Statistics,
    StudyAgreement,
)
from morphometry.agreement.study.assistance import Assistance
from morphometry.agreement.study.sources import model_label
from morphometry.agreement.study.table import StudyTable

SHORTEST_WASHOUT_DAYS = 7
ASSISTED_CAVEAT = (
    "These readers began from the same suggestions, so they agree with the model as much as with "
    "the anatomy. The figures overstate reliability and must not be reported as such."
)


def study_sections(table: StudyTable, stats: Statistics, facts: Facts) -> list[Section]:
    variable = stats.subgroup_variable or ""
    sections = [
        Section("Summary", list(_summary(table, stats, facts))),
        cohort_section(stats, facts),
    ]
    sections += _findings(stats, facts, variable)
    for number, pair in enumerate(stats.comparisons, start=1):
        title = f"Comparison {number}: {pair.ratings.quantity.label}".removesuffix(": ")
        sections.append(Section(title, list(_comparison(pair, variable))))
    for name, score in stats.models.items():
        blocks = model_blocks(score, facts.model(name))
        sections.append(Section(model_label(name), list(blocks)))
    if stats.assisted and stats.assistance:
        sections += _assisted(stats.assisted, stats.assistance, facts, variable)
    if stats.time:
        sections.append(Section("Time", list(_time(stats))))
    return [*sections, methods_section(stats, facts), checklist_section(stats, facts)]


def _summary(table: StudyTable, stats: Statistics, facts: Facts) -> Iterator[Block]:
    if stats.readings:
        yield from _headlines(stats)
    for number, pair in enumerate(stats.comparisons, start=1):
        yield Text(pair_sentence(pair), lead=f"Comparison {number}:")
    for name, score in stats.models.items():
        yield Text(model_sentence(score, facts.model(name)), lead=f"{model_label(name)}:")
    yield from (Text(warning, "warning") for warning in _warnings(table, stats, facts))
    if table.scaled.any():
        yield Text(scale_sentence(facts), "note")
    rows = [
        (f"{short(result.label, 28)}{kind}", each)
        for result in stats.measurements.values()
        for kind, each in (("", result.inter), (", within a reader", result.intra))
        if each and each.icc is not None
    ]
    if rows:
        yield Plots([forest(rows)])


def _headlines(findings: Findings) -> Iterator[Text]:
    results = findings.measurements.values()
    measured = [result for result in results if result.cases]
    yield from map(headline, measured)
    if sentence := landmark_sentence(findings):
        yield Text(sentence, lead="Landmarks:")
    if measured:
        yield sizes_note(measured)
    if absent := [result.label for result in results if not result.cases]:
        yield Text(f"No reading has all that is needed for {listed(absent)}.", "note")
    yield from _why_few(measured)


def _why_few(results: list[StudyAgreement]) -> Iterator[Text]:
    """What keeps most readings out of a measurement, such as a missing scale."""
    labels = defaultdict(list)
    for result in results:
        if sum(result.undefined.values()) > result.readings:
            labels[max(result.undefined, key=result.undefined.__getitem__)].append(result.label)
    for reason, some in labels.items():
        yield Text(f"Most readings give no value for {listed(some)}: {reason.rstrip('.')}.", "note")


def _warnings(table: StudyTable, stats: Statistics, facts: Facts) -> Iterator[str]:
    if facts.simulated:
        yield "The films and readers are simulated: these figures say nothing about real ones."
    if not stats.readings:
        yield "There are no blind readings, and only blind readings can show reliability."
    elif len(stats.readers) == 1:
        yield "Only one reader has read blind, so nothing can be said of agreement between readers."
    labels: dict[str, list[str]] = defaultdict(list)
    for result in stats.measurements.values():
        for doubt in doubts(result):
            labels[doubt].append(result.label)
    measured = sum(result.cases > 0 for result in stats.measurements.values())
    for doubt, names in labels.items():
        which = "every measurement" if len(names) == measured > 2 else listed(names)
        yield f"For {which}, {doubt}."
    for number, pair in enumerate(stats.comparisons, start=1):
        yield from (f"Comparison {number}: {doubt}" for doubt in _pair_doubts(pair))
    for name, score in stats.models.items():
        missed = model_doubts(score, facts.model(name))
        yield from (f"{model_label(name)}: {doubt}" for doubt in missed)
    if stats.readings and stats.cases < facts.planned_cases:
        yield f"Only {stats.cases:,} of the {facts.planned_cases:,} planned cases were read blind."
    yield from lapses_in_blinding(facts)
    if hasty := sum(days < SHORTEST_WASHOUT_DAYS for days in facts.days_between):
        yield (
            f"{counted(hasty, 'repeat')} came within {SHORTEST_WASHOUT_DAYS} days of the reading "
            "before. Memory may inflate the agreement of a reader with themselves."
        )
    if any(result.cases and result.unit.startswith("px") for result in stats.measurements.values()):
        yield (
            "Some films have no scale. Their lengths are in pixels and are analysed apart; if "
            "those films differ in magnification or size, their ICC is inflated."
        )
    for entry in table.protocol.exclusions:
        if cases := table.tallies.excludable.get(entry.key):
            yield (
                f"In {counted(len(cases), 'case')} a reading meets the protocol's exclusion "
                f"“{entry.label}”. They count here until they are excluded."
            )


def _assisted(
    findings: Findings, assistance: Assistance, facts: Facts, variable: str
) -> Iterator[Section]:
    blocks = list(assistance_blocks(assistance))
    if findings.readings == findings.cases:
        note = f"Each of {counted(findings.cases, 'case')} was read once with suggestions."
        yield Section("Assisted reading", [Text(note), *blocks])
        return
    caveat = Text(ASSISTED_CAVEAT, "warning")
    yield Section("Assisted reading", [caveat, *_headlines(findings), *blocks])
    for section in _findings(findings, facts, variable):
        yield replace(section, title=f"{section.title}, assisted", minor=True)


def _findings(findings: Findings, facts: Facts, variable: str) -> Iterator[Section]:
    for result in findings.measurements.values():
        if result.cases:
            more = [causes(result.label, result.attribution)] if result.attribution[1:] else []
            values = result.distribution.values
            blocks = list(measurement_blocks(result, values, "the consensus", more))
            shown = [block for block in blocks if not (isinstance(block, Table) and block.folded)]
            folded = [block for block in blocks if isinstance(block, Table) and block.folded]
            yield Section(result.label, [*shown, *_in_the_study(result, variable), *folded])
    if marks := list(landmark_blocks(findings, facts)):
        yield Section("Landmarks", marks)


def _in_the_study(result: StudyAgreement, variable: str) -> Iterator[Block]:
    quantity = result.ratings.quantity
    if result.undefined:
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in result.undefined.items())
        yield Text(f"Readings that give no value: {reasons}.", "note")
    if len(result.attribution) > 1:
        rows: list[Row] = [
            [cause.label, cell(cause.rms, quantity.decimals + 1), percent_cell(cause.share)]
            for cause in result.attribution
        ]
        note = (
            "One landmark at a time is put where each reader put it, with the rest on the "
            "consensus. Errors that move together, and so cancel or add, are not shown."
        )
        header = ["Landmark", titled("RMS effect", quantity), "Share"]
        yield Table("Causes of disagreement", header, rows, note, folded=True)
    if result.subgroups:
        yield subgroup_table(variable, result.subgroups, quantity)


def _pair_doubts(pair: ChosenComparison) -> Iterator[str]:
    if pair.overlapping:
        yield "One side is partly made of the other, which flatters their agreement."
    if 0 < independent_count(pair.cases, pair.ratings.patients) < ENOUGH_CASES:
        yield f"With fewer than {ENOUGH_CASES} patients, this is only a first look."


def _comparison(pair: ChosenComparison, variable: str) -> Iterator[Block]:
    quantity = pair.ratings.quantity
    yield Text(pair_sentence(pair))
    yield from (Text(doubt, "warning") for doubt in _pair_doubts(pair))
    yield Plots(pair_plots(pair))
    yield from pair_blocks(pair)
    if pair.outliers and pair.outliers.worst:
        yield outliers_table(pair.outliers, quantity)
    if pair.subgroups:
        yield subgroup_table(variable, pair.subgroups, quantity)


def _time(stats: Statistics) -> Iterator[Block]:
    yield Plots([pace(stats.time)])
    rows: list[Row] = [
        [p.reader, p.mode, count_cell(p.readings), *(cell(s, 1) for s in (p.mean, *p.quartiles))]
        for p in stats.time
    ]
    header = [
        "Reader",
        "Mode",
        "Readings",
        "Mean (s)",
        "Lower quartile",
        "Median",
        "Upper quartile",
    ]
    yield Table("Time per case", header, rows, "Idle time is not counted.")
