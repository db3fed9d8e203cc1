"""What a report says of one measurement."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from morphometry.agreement.icc import Reliability
from morphometry.agreement.intervals import Booleans, among, independent_count, mean_over
from morphometry.agreement.kappa import PanelClasses
from morphometry.agreement.measurement import Agreement
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Ratings
from morphometry.agreement.report.document import Block, Cell, Plot, Plots, Section, Table, Text
from morphometry.agreement.report.pairs import (
    Row,
    confusion_table,
    outliers_table,
    pair_blocks,
    pair_sentence,
    pairs_table,
)
from morphometry.agreement.report.plots import histogram, pair_plots, panel_plots, reader_matrix
from morphometry.agreement.report.wording import (
    amount,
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
    places,
    share_cell,
    span,
    titled,
    with_interval,
)

ENOUGH_CASES = 30
ICC_IN_FULL = "two-way random effects, absolute agreement, single rater"
_FIRST_LOOK = "so the result is only a first look"
_METHODS = {"anova": ", by ANOVA", "reml": ", by REML, as not all were read equally often"}


def headline(result: Agreement) -> Text:
    """One plain sentence, and another where there are repeats."""
    return Text(_verdict(result), lead=f"{result.label}:")


def sizes_note(results: Iterable[Agreement]) -> Text:
    """What the headlines rest on, said once for all that rest on the same."""
    labels: dict[str, list[str]] = defaultdict(list)
    for result in results:
        labels[_size(result)].append(result.label)
    sentences = (
        f"For {listed(names)}, from {size}." if len(labels) > 1 else f"From {size}."
        for size, names in labels.items()
    )
    return Text(" ".join(sentences), "note")


def doubts(result: Agreement) -> Iterator[str]:
    """Why the design cannot support a conclusion about this measurement, if so."""
    ci, ratings = result.inter.ci, result.ratings
    if result.intra and result.intra.icc is not None:
        repeated = (~np.isnan(ratings.values[..., 1])).sum(axis=1) > 0
        if _too_few(ratings, repeated):
            yield f"fewer than {ENOUGH_CASES} patients were read again by a reader, {_FIRST_LOOK}"
    if result.inter.icc is None and not (result.classes and result.classes.fleiss):
        return
    if _too_few(ratings, ratings.shared):
        yield f"fewer than {ENOUGH_CASES} patients had two or more readers, {_FIRST_LOOK}"
    elif ci and ci[1] - ci[0] > 0.3:
        yield "the ICC's interval is more than 0.3 wide, which is too wide for a firm conclusion"
    elif _rests_on_these_readers(result):
        yield (
            "the result holds for these readers, but cannot be extended to readers in general. "
            "That needs more readers, not more cases"
        )


def measurement_blocks(
    result: Agreement, values: Floats, what: str, more: Sequence[Plot] = ()
) -> Iterator[Block]:
    """`values` has one per case, for the distribution, and `what` says what they are."""
    quantity, pair = result.ratings.quantity, result.pairs[0] if result.readers == 2 else None
    plots: list[Plot] = []
    if result.classes:
        yield _panel_table("Agreement on the class", [result.classes])
    else:
        yield _reliability_table(result)
        yield from _about_readers_in_general(result)
        if result.pairs:
            plots += pair_plots(pair) if pair else panel_plots(result.ratings)
        if len(values) > 1:
            plots.append(histogram(values, quantity, what))
    if len(result.pairs) > 3:
        plots.append(reader_matrix(result))
    if pair and not result.classes:
        yield Text(pair_sentence(pair))
    if plots:
        yield Plots([*plots, *more])
    if pair:
        yield from pair_blocks(pair, folded=not result.classes)
    elif result.pairs:
        yield pairs_table(result.pairs, quantity)
        if result.classes:
            counts = np.sum([p.classes.confusion for p in result.pairs if p.classes], axis=0)
            title = "Classes of every two readers, the earlier named by row"
            yield confusion_table(title, quantity.scale, counts.tolist(), folded=False)
        if result.thresholds:
            yield _panel_table("Agreement on the thresholds", result.thresholds)
    yield from _details(result)


def sheet_sections(results: list[Agreement], notes: list[str]) -> list[Section]:
    """The report on a spreadsheet that was made elsewhere."""
    summary: list[Block] = [*map(headline, results), sizes_note(results)]
    summary += [Text(f"{r.label}: {doubt}.", "warning") for r in results for doubt in doubts(r)]
    readers = dict.fromkeys(name for result in results for name in result.ratings.readers)
    summary += [Text(note, "note") for note in (f"Readers: {', '.join(readers)}.", *notes)]
    sections = [Section("Summary", summary)]
    for result in results:
        means = mean_over(mean_over(result.ratings.values, 2), 1)
        blocks = measurement_blocks(result, means, "the readers' mean")
        sections.append(Section(result.label, list(blocks) if result.cases else [headline(result)]))
    return sections


def _too_few(ratings: Ratings, cases: Booleans) -> bool:
    return independent_count(int(cases.sum()), among(ratings.patients, cases)) < ENOUGH_CASES


def _size(result: Agreement) -> str:
    size = f"{counted(result.readers, 'reader')} and {counted(result.cases, 'case')}"
    if result.readers > 1 and (shared := int(result.ratings.shared.sum())) < result.cases:
        return f"{size}, of which {shared:,} had two or more readers"
    return size


def _verdict(result: Agreement) -> str:
    inter, intra = result.inter, result.intra
    if classes := result.classes:
        if classes.exact is None:
            return f"agreement is undefined. {classes.reason}"
        kappa = classes.fleiss
        chance = "kappa is undefined"
        if kappa and kappa.value is not None:
            chance = f"Fleiss' kappa {with_interval(kappa.value, kappa.ci)}"
        return f"two readers gave the same class {percent(classes.exact)} of the time ({chance})."
    again = ""
    if intra and intra.icc is not None:
        again = f" Within a reader, agreement was {_word(intra)} ({_figure(intra)})."
    if inter.icc is None or inter.mdc95 is None:
        return f"agreement between readers is undefined. {inter.reason}{again}"
    return (
        f"agreement was {_word(inter)} ({_figure(inter)}); expect two readers within "
        f"{amount(inter.mdc95, result.ratings.quantity)} on 95% of films.{again}"
    )


def _word(result: Reliability) -> str:
    return result.grade or ("perfect" if result.sem == 0 else "not gradable")


def _figure(result: Reliability) -> str:
    return f"ICC {with_interval(result.icc or 0, result.ci)}"


def _reliability_table(result: Agreement) -> Table:
    quantity = result.ratings.quantity
    rows: list[Row] = [
        [
            name,
            icc_cell(each),
            each.grade or "–",
            Cell(span(each.ci_general, places(each.icc)), ci=each.ci_general)
            if each.ci_general
            else cell(None),
            cell(each.sem, quantity.decimals + 1),
            cell(each.mdc95, quantity.decimals + 1),
        ]
        for name, each in (("Between readers", result.inter), ("Within a reader", result.intra))
        if each
    ]
    header = ["Reliability", "ICC (95% CI, these readers)", "Grade", "95% CI, readers in general"]
    size = f"{counted(result.readings, 'reading')} of {counted(result.cases, 'case')}"
    note = f"ICC: {ICC_IN_FULL}, from {size}{_METHODS.get(result.inter.method or '', '')}."
    if result.patients < result.cases:
        note += f" Intervals allow for the cases being of {counted(result.patients, 'patient')}."
    note += (
        " SEM: standard error of measurement. MDC95: minimal detectable change, which 95% of the "
        "differences between two readings stay below."
    )
    return Table(
        "Reliability", [*header, titled("SEM", quantity), titled("MDC95", quantity)], rows, note
    )


def _rests_on_these_readers(result: Agreement) -> bool:
    these, general = result.inter.ci, result.inter.ci_general
    return bool(these and general and general[0] < these[0] - 0.1)


def _about_readers_in_general(result: Agreement) -> Iterator[Text]:
    if (general := result.inter.ci_general) and _rests_on_these_readers(result):
        yield Text(
            f"For readers other than these {result.readers}, the ICC could be as low as "
            f"{number(general[0])}: so few readers say little about how much readers differ. "
            "More readers would narrow that interval; more cases would not.",
            "note",
        )


def _panel_table(title: str, panels: list[PanelClasses]) -> Table:
    rows: list[Row] = [
        [
            panel.scale[1] if len(panel.scale) == 2 else f"{len(panel.scale)} classes",
            count_cell(panel.cases),
            percent_cell(panel.exact),
            percent_cell(panel.within_one if len(panel.scale) > 2 else None),
            estimate_cell(panel.fleiss) if panel.fleiss else cell(None, reason=panel.reason),
            *map(cell, (panel.alpha_nominal, panel.alpha_ordinal, panel.alpha_interval)),
        ]
        for panel in panels
    ]
    header = ["Scale", "Cases", "Same class", "Within one class", "Fleiss' kappa (95% CI)"]
    header += ["Alpha, nominal", "Alpha, ordinal", "Alpha, interval"]
    note = (
        "Of each reader's first reading. Shares are of pairs of readers; alpha is Krippendorff's."
    )
    kept = [at for at in range(len(header)) if any(row[at] != cell(None) for row in rows)]
    rows = [[row[at] for at in kept] for row in rows]
    return Table(title, [header[at] for at in kept], rows, note, sheet="Classes")


def _details(result: Agreement) -> Iterator[Table]:
    quantity, decimals = result.ratings.quantity, result.ratings.quantity.decimals + 1
    if result.classes:
        rows: list[Row] = [
            [
                r.reader,
                share_cell(twice.exact),
                estimate_cell(twice.kappa),
                estimate_cell(twice.linear),
            ]
            for r in result.by_reader
            if (twice := r.intra_classes)
        ]
        if rows:
            header = ["Reader", "Same class", "Kappa", "Linear weights"]
            yield Table(
                "Each reader's first class against their second", header, rows, sheet="Classes"
            )
        return
    header = ["Reader", "Cases", titled("Mean", quantity), titled("Bias from the others", quantity)]
    rows = [
        [
            r.reader,
            count_cell(r.cases),
            cell(r.mean, decimals),
            estimate_cell(r.bias, decimals),
            *[count_cell(r.repeated_cases), icc_cell(r.intra)] * bool(result.intra),
        ]
        for r in result.by_reader
    ]
    header += ["Read again", "Own intra-rater ICC"] * bool(result.intra)
    yield Table("Each reader", header, rows, folded=not result.intra)
    if variances := result.variances:
        rows = [
            [
                *(
                    form.name,
                    form.description,
                    cell(form.icc, places(form.icc), form.ci, form.reason),
                    cell(form.f),
                ),
                *(cell(df, 1 if df and df % 1 else 0) for df in (form.df1, form.df2)),
                p_cell(form.p),
            ]
            for form in result.forms
        ]
        header = ["Form", "Model", "ICC (95% CI)", "F", "df1", "df2", "p"]
        note = "Of each reader's first reading. F tests an ICC of zero."
        yield Table("All six forms of the ICC", header, rows, note, folded=True)
        parts = {
            "Cases": variances.case,
            "Readers": variances.reader,
            "Case × reader": variances.interaction,
            "Error": variances.error,
        }
        known = {name: value for name, value in parts.items() if value is not None}
        total = sum(known.values())
        rows = [[name, cell(v, decimals + 1), percent_cell(v / total)] for name, v in known.items()]
        note = "A negative ANOVA estimate is shown, and used, as it is." * (min(known.values()) < 0)
        yield Table("Variance components", ["Source", "Variance", "Share"], rows, note, folded=True)
    if result.outliers and result.outliers.worst:
        yield outliers_table(result.outliers, quantity)
