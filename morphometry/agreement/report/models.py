"""What a report says of models, and of assisted reading."""

from collections.abc import Iterator
from typing import NamedTuple

from morphometry.agreement.equivalence import MARGIN, Equivalence
from morphometry.agreement.ratings import Quantity
from morphometry.agreement.report.document import Block, Plots, Table, Text
from morphometry.agreement.report.facts import MeanErrors, ModelFacts
from morphometry.agreement.report.marks import distance_cells, distance_header, overlap_table
from morphometry.agreement.report.pairs import Row, outliers_table, pair_blocks, pair_sentence
from morphometry.agreement.report.plots import pair_plots
from morphometry.agreement.report.wording import (
    cell,
    count_cell,
    counted,
    estimate_cell,
    icc_cell,
    listed,
    number,
    p_cell,
    percent,
    percent_cell,
    share_cell,
    span,
    titled,
)
from morphometry.agreement.study.assistance import Assistance
from morphometry.agreement.study.models import ModelScore

_VERDICTS = {
    "interchangeable": "It is interchangeable with a reader for",
    "not interchangeable": "It is not interchangeable with a reader for",
    "inconclusive": "The data cannot tell whether it could replace a reader for",
}


class EquivalenceTest(NamedTuple):
    quantity: Quantity
    result: Equivalence

    @property
    def label(self) -> str:
        return titled(self.quantity.label, self.quantity)

    @property
    def decimals(self) -> int:
        return self.quantity.decimals + 1


def model_sentence(score: ModelScore, facts: ModelFacts) -> str:
    if not score.cases:
        return "It is not scored: no case that is new to it has both its marks and a blind reading."
    parts = [f"It was scored on {counted(score.cases, 'case')}."]
    if keys := _scored_twice(score, facts):
        here, there = (
            f"{number(r.mean(keys) or 0)} {r.unit}" for r in (_here(score), facts.internal[-1])
        )
        parts.append(
            f"Its mean error was {here} here, and {there} when it was trained "
            f"({facts.internal[-1].held_out})."
        )
    elif (points := score.all_points) and points.mean_radial_error is not None:
        error = f"{number(points.mean_radial_error)} {points.unit}"
        parts.append(f"Its points lay on average {error} from the consensus.")
    if score.unmatched:
        parts.append(
            f"Readers did not measure {listed(score.unmatched)}, so there it can only be judged "
            "by a chosen comparison with another measurement."
        )
    for verdict, words in _VERDICTS.items():
        if names := [t.quantity.label for t in tests_of(score) if t.result.verdict == verdict]:
            parts.append(f"{words} {listed(names)}.")
    return " ".join(parts)


def model_doubts(score: ModelScore, facts: ModelFacts) -> Iterator[str]:
    """What the model's figures leave out. A model that fails on the hard films looks better."""
    if facts.lacking:
        yield (
            f"It has no result for {counted(facts.lacking, 'case')} read blind. If it is still "
            "making suggestions, make the report again when it has finished."
        )
    failures = [
        f"{each.consensus.ratings.quantity.label} in {counted(each.failures, 'case')}"
        for each in score.measurements.values()
        if each.failures
    ]
    if failures:
        yield f"It gave no value, unlike readers, for {listed(failures)}. Its figures omit those."


def model_blocks(score: ModelScore, facts: ModelFacts) -> Iterator[Block]:
    yield Text(f"{facts.description} {model_sentence(score, facts)}")
    if facts.unscored:
        left_out = counted(facts.unscored, "case")
        yield Text(f"Left out, because the model learned from their patients: {left_out}.", "note")
    if keys := _scored_twice(score, facts):
        yield _internal_table(score, facts, keys)
    if tests := tests_of(score):
        yield _equivalence_table(tests)
    if left_out_rows := _left_out(tests):
        header = ["Measurement", "Reader left out", "Cases", "Reader's error", "Model's error"]
        note = "Mean distances from the consensus of the same other readers."
        header.append("Model minus reader (95% CI)")
        yield Table("Model and left-out reader", header, left_out_rows, note, folded=True)
    panels: list[Row] = [
        [
            each.consensus.ratings.quantity.label,
            *map(icc_cell, (each.readers_alone, each.with_model)),
        ]
        for each in score.measurements.values()
        if each.with_model
    ]
    if panels:
        header = ["Measurement", "ICC of the readers", "ICC with the model"]
        yield Table("The model as one more reader", header, panels)
    if flags := _flag_rows(score):
        header = ["Real error", "Sensitivity (95% CI)", "Specificity (95% CI)"]
        note = (
            "The model flags a film without seeing any reading. A real error is a difference from "
            "the consensus beyond the protocol's widest tolerance."
        )
        yield Table("Does the model's flag find its errors?", header, flags, note, sheet="Flags")
    if marks := [*score.landmarks.values(), *filter(None, [score.all_points])]:
        unit = marks[0].unit
        rows: list[Row] = [[each.label, *distance_cells(each)] for each in marks]
        yield Table("The model's radial error", distance_header(unit), rows, folded=len(rows) > 8)
        if overlaps := {each.label: each.overlap for each in marks if each.overlap}:
            yield overlap_table("Outlines, model against consensus", overlaps, unit)
    for each in score.measurements.values():
        pair = each.consensus
        yield Text(pair.ratings.quantity.label, "heading")
        yield Text(pair_sentence(pair))
        yield Plots(pair_plots(pair))
        yield from pair_blocks(pair, folded=True)
        if pair.outliers and pair.outliers.worst:
            yield outliers_table(pair.outliers, pair.ratings.quantity)


def assistance_blocks(assistance: Assistance) -> Iterator[Block]:
    unit, pull = assistance.unit, assistance.anchoring
    rows: list[Row] = [
        [
            *(each.label, count_cell(each.suggested), percent_cell(each.moved / each.suggested)),
            *(cell(each.mean_move), cell(each.largest_move)),
        ]
        for each in assistance.corrections.values()
    ]
    if rows:
        header = ["Landmark", "Suggested", "Moved", f"Mean move ({unit})", f"Largest ({unit})"]
        yield Table("Corrections", header, rows, "The mean is of the marks that were moved.")
    if pull.difference.ci and pull.blind and pull.assisted is not None:
        change = 1 - pull.assisted / pull.blind
        yield Text(
            f"readers who saw the suggestion ended {number(pull.assisted)} {unit} from it, and "
            f"those who did not {number(pull.blind)} {unit}: {percent(abs(change))} "
            f"{'closer' if change > 0 else 'further'} (95% CI of the difference "
            f"{span(pull.difference.ci)} {unit}).",
            lead="Anchoring:",
        )
    else:
        yield Text(
            "not estimated. It needs cases that a draw sent to blind or to assisted reading, with "
            "the model's marks on both kinds. Give an assisted round a blind share.",
            lead="Anchoring:",
        )
    arms = {f"Distance from the suggestion ({unit})": pull, "Time per case (s)": assistance.seconds}
    rows = [
        [
            *(name, count_cell(each.blind_cases), cell(each.blind)),
            *(count_cell(each.assisted_cases), cell(each.assisted)),
            *(estimate_cell(each.difference), p_cell(each.difference.p)),
        ]
        for name, each in arms.items()
        if each.blind_cases and each.assisted_cases
    ]
    if rows:
        header = ["Figure", "Blind cases", "Blind", "Assisted cases", "Assisted"]
        yield Table("Randomised cases", [*header, "Assisted minus blind (95% CI)", "p"], rows)


def tests_of(score: ModelScore) -> list[EquivalenceTest]:
    tests = [
        EquivalenceTest(each.consensus.ratings.quantity, each.equivalence)
        for each in score.measurements.values()
        if each.equivalence
    ]
    if (points := score.all_points) and points.equivalence:
        tests.append(EquivalenceTest(Quantity("Landmarks", points.unit), points.equivalence))
    return tests


def _here(score: ModelScore) -> MeanErrors:
    marks = score.landmarks
    errors = {key: each.mean_radial_error or 0.0 for key, each in marks.items()}
    return MeanErrors("", score.cases, next(iter(marks.values())).unit, errors)


def _scored_twice(score: ModelScore, facts: ModelFacts) -> list[str]:
    """The inputs that have an error both here and from the model's training."""
    return [key for key in score.landmarks if facts.internal and key in facts.internal[-1].errors]


def _internal_table(score: ModelScore, facts: ModelFacts, keys: list[str]) -> Table:
    columns = {f"Internal, {r.held_out}": r for r in facts.internal} | {"Here": _here(score)}
    results = columns.values()
    rows: list[Row] = [["Cases", *(count_cell(r.cases) for r in results)]]
    for key in keys:
        rows.append([score.landmarks[key].label, *(cell(r.errors.get(key)) for r in results)])
    rows.append(["Mean of these", *(cell(r.mean(keys)) for r in results)])
    header = ["Mean error", *(f"{name} ({r.unit})" for name, r in columns.items())]
    note = (
        "Distance from the consensus. Internal results are from the study that trained the model, "
        "against its readers; for a pinned model, the last column is the external result."
    )
    return Table("Internal result and result here", header, rows, note, sheet="Validation")


def _equivalence_table(tests: list[EquivalenceTest]) -> Table:
    rows: list[Row] = []
    for test in tests:
        each = test.result
        sizes = (cell(rms, test.decimals) for rms in (each.rms_model, each.rms_readers))
        index = cell(each.index.value, 2 * test.decimals - 2 or 1, each.index.ci, each.reason)
        rows.append([test.label, count_cell(each.cases), *sizes, index, each.verdict or "–"])
    header = ["Measurement", "Cases", "RMS, model to reader", "RMS, reader to reader"]
    note = (
        "The index is the difference of the two mean squares: at zero or below, the model agrees "
        "with readers as they do with each other. It is interchangeable if, with 95% confidence, "
        f"its RMS difference is at most {MARGIN:g} times theirs."
    )
    return Table("Individual equivalence", [*header, "Index (95% CI)", "Verdict"], rows, note)


def _flag_rows(score: ModelScore) -> list[Row]:
    rows: list[Row] = []
    for each in score.measurements.values():
        if flag := each.flag:
            quantity = each.consensus.ratings.quantity
            name = f"{quantity.label}, over {flag.tolerance:g}{quantity.suffix}"
            rows.append([name, share_cell(flag.sensitivity), share_cell(flag.specificity)])
    return rows


def _left_out(tests: list[EquivalenceTest]) -> list[Row]:
    return [
        [
            *(test.label, own.reader, count_cell(own.cases)),
            *(cell(error, test.decimals) for error in (own.reader_error, own.model_error)),
            estimate_cell(own.difference, test.decimals),
        ]
        for test in tests
        for own in test.result.left_out
    ]
