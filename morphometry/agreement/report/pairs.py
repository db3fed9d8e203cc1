"""The tables of a comparison between two sources."""

from collections.abc import Iterator, Mapping, Sequence

from morphometry.agreement.comparison import Comparison, Outliers
from morphometry.agreement.kappa import PairClasses
from morphometry.agreement.ratings import Quantity
from morphometry.agreement.report.document import Block, Cell, Table
from morphometry.agreement.report.wording import (
    amount,
    cell,
    count_cell,
    counted,
    estimate_cell,
    icc_cell,
    p_cell,
    p_value,
    percent,
    share_cell,
    titled,
    with_interval,
)

Row = list[Cell | str]


def pair_sentence(pair: Comparison) -> str:
    quantity, cases = pair.ratings.quantity, counted(pair.cases, "case")
    if pair.classes and pair.classes.exact.value is not None:
        kappa = pair.classes.kappa
        chance = "" if kappa.value is None else f" (kappa {with_interval(kappa.value, kappa.ci)})"
        same = percent(pair.classes.exact.value)
        return f"{pair.x} and {pair.y} gave the same class in {same} of {cases}{chance}."
    if pair.bias is None or pair.lower is None or pair.upper is None:
        return f"{pair.x} and {pair.y} have {cases} in common, which is too few to compare them."
    icc = pair.icc
    graded = f"{icc.grade}, " if icc.grade else ""
    agreement = "" if icc.icc is None else f" ({graded}ICC {with_interval(icc.icc, icc.ci)})"
    return (
        f"In {cases}, {pair.x} read on average {amount(abs(pair.bias), quantity)} "
        f"{'lower' if pair.bias < 0 else 'higher'} than {pair.y}, and 95% of differences are "
        f"expected between {amount(pair.lower, quantity)} and {amount(pair.upper, quantity)}"
        f"{agreement}."
    )


def pair_blocks(pair: Comparison, *, folded: bool = False) -> Iterator[Block]:
    if pair.classes and pair.cases:
        yield from class_tables(pair, pair.classes, "Classes", folded=folded)
    elif pair.bias is not None:
        yield Table(
            f"{pair.x} against {pair.y}",
            ["Figure", "Value (95% CI)"],
            list(_figures(pair)),
            note=f"Every difference is {pair.x} minus {pair.y}, in {counted(pair.cases, 'case')}.",
            folded=folded,
            sheet="Comparisons",
        )
        for classes in pair.thresholds:
            yield from class_tables(pair, classes, f"Threshold {classes.scale[1]}", folded=True)


def pairs_table(pairs: Sequence[Comparison], quantity: Quantity) -> Table:
    decimals = quantity.decimals + 1
    rows: list[Row] = []
    for pair in pairs:
        row: Row = [f"{pair.x} − {pair.y}", count_cell(pair.cases)]
        if classes := pair.classes:
            kappas = (classes.kappa, classes.linear, classes.quadratic)
            rows.append([*row, share_cell(classes.exact), *map(estimate_cell, kappas)])
        elif (limits := pair.bland_altman) and pair.closeness:
            row += [icc_cell(pair.icc), cell(limits.bias, decimals, limits.bias_ci, limits.reason)]
            sizes = (limits.lower, limits.upper, pair.closeness.mae.value)
            rows.append([*row, *(cell(size, decimals) for size in sizes)])
    sizes_named = ("Bias", "Lower limit", "Upper limit", "Mean absolute difference")
    header = ["ICC", *(titled(name, quantity) for name in sizes_named)]
    if quantity.scale:
        header = ["Same class", "Kappa", "Linear weights", "Quadratic weights"]
    return Table("Reader by reader", ["Readers", "Cases", *header], rows, folded=len(rows) > 3)


def class_tables(
    pair: Comparison, classes: PairClasses, name: str, *, folded: bool
) -> Iterator[Table]:
    yield confusion_table(
        f"{name}: {pair.x} by row, {pair.y} by column", classes.scale, classes.confusion, folded
    )
    rows: list[Row] = [
        ["Same class", share_cell(classes.exact)],
        ["Cohen's kappa", estimate_cell(classes.kappa)],
    ]
    note = "Weights count steps on the declared scale, classes that nobody chose included."
    if accuracy := classes.accuracy:
        names = (
            "Sensitivity",
            "Specificity",
            "Positive predictive value",
            "Negative predictive value",
        )
        shares = (accuracy.sensitivity, accuracy.specificity, accuracy.ppv, accuracy.npv)
        rows += [[label, share_cell(share)] for label, share in zip(names, shares, strict=True)]
        note = f"{pair.x} is taken as the reference, and “{classes.scale[1]}” as positive."
    else:
        rows.insert(1, ["Within one class", share_cell(classes.within_one)])
        rows.append(["Kappa, linear weights", estimate_cell(classes.linear)])
        rows.append(["Kappa, quadratic weights", estimate_cell(classes.quadratic)])
    title = f"{name}: agreement of {pair.x} and {pair.y}"
    yield Table(title, ["Figure", "Value (95% CI)"], rows, note, folded, "Comparisons")


def confusion_table(
    title: str, scale: Sequence[str], counts: Sequence[Sequence[int]], folded: bool
) -> Table:
    rows: list[Row] = [
        [name, *(Cell(f"{n:,}", n, strong=at == row) for at, n in enumerate(counts[row]))]
        for row, name in enumerate(scale)
    ]
    return Table(title, ["Class", *scale], rows, folded=folded, sheet="Confusion")


def outliers_table(outliers: Outliers, quantity: Quantity) -> Table:
    rows: list[Row] = [
        [
            Cell(outlier.case, case=outlier.case, numeric=False),
            cell(outlier.range, quantity.decimals),
            *_ends(outlier.values, quantity),
        ]
        for outlier in outliers.worst
    ]
    note = f"The 5% of cases with the widest disagreement: {outliers.count:,}"
    note += f", of which the first {len(rows)} are listed." if len(rows) < outliers.count else "."
    note += " They are part of every other figure."
    if (trimmed := outliers.trimmed) and trimmed.icc is not None:
        note += (
            " Sensitivity analysis, not a result: without them the ICC of first readings would be "
            f"{with_interval(trimmed.icc, trimmed.ci)}. Dropping the worst cases flatters it."
        )
    header = ["Case", titled("Range", quantity), "Lowest", "Highest"]
    return Table("Outliers to review", header, rows, note, folded=True)


def _ends(values: Mapping[str, float], quantity: Quantity) -> list[str]:
    ranked = sorted(values, key=values.__getitem__)
    return [f"{amount(values[name], quantity)} ({name})" for name in (ranked[0], ranked[-1])]


def _figures(pair: Comparison) -> Iterator[Row]:
    quantity, limits, close = pair.ratings.quantity, pair.bland_altman, pair.closeness
    assert limits
    assert close
    decimals = quantity.decimals + 1
    yield ["ICC, two-way random, absolute agreement, single rater", icc_cell(pair.icc)]
    for name, value, ci in (
        ("Bias: the signed mean difference", limits.bias, limits.bias_ci),
        ("SD of the differences", limits.sd, None),
        ("Lower limit of agreement", limits.lower, limits.lower_ci),
        ("Upper limit of agreement", limits.upper, limits.upper_ci),
        ("Mean absolute difference", close.mae.value, close.mae.ci),
        ("Median absolute difference", close.median_error, None),
        ("Root mean square difference", close.rmse, None),
        (f"Repeatability coefficient of {pair.x}", limits.repeatability_x, None),
        (f"Repeatability coefficient of {pair.y}", limits.repeatability_y, None),
    ):
        if value is not None:
            yield [titled(name, quantity), cell(value, decimals, ci, limits.reason)]
    for within in close.within:
        yield [f"Within {within.tolerance:g}{quantity.suffix}", share_cell(within.share)]
    if slope := limits.slope:
        tested = "" if slope.p is None else f" (p {'= ' * (slope.p >= 0.001)}{p_value(slope.p)})"
        yield [f"Proportional bias: slope of difference on mean{tested}", estimate_cell(slope, 3)]
    yield ["Pearson's r", estimate_cell(close.pearson)]
    yield ["Lin's concordance", estimate_cell(close.concordance)]
    if time := pair.seconds:
        yield [f"Mean time of {pair.x} (s)", cell(time.mean_x, 1)]
        yield [f"Mean time of {pair.y} (s)", cell(time.mean_y, 1)]
        yield [
            f"Difference in time (s), in {time.cases:,} cases",
            estimate_cell(time.difference, 1),
        ]
        yield ["Paired t test of time, p", p_cell(time.difference.p)]
