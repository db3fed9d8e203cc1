"""The methods paragraph and the GRRAS checklist, from what really happened."""

import statistics
from collections.abc import Iterator

from morphometry.agreement.equivalence import MARGIN
from morphometry.agreement.report.document import Section, Table, Text
from morphometry.agreement.report.facts import Facts
from morphometry.agreement.report.models import tests_of
from morphometry.agreement.report.reliability import ICC_IN_FULL
from morphometry.agreement.report.wording import counted, listed
from morphometry.agreement.study.analysis import Statistics, StudyAgreement

_YOURS = "For the authors to write."


def methods_section(stats: Statistics, facts: Facts) -> Section:
    parts = (_material(stats, facts), _reading(stats, facts), _analysis(stats, facts))
    note = "Written from the study's records. Add the setting and the readers' experience."
    return Section("Methods", [*(Text(" ".join(part)) for part in parts), Text(note, "note")])


def checklist_section(stats: Statistics, facts: Facts) -> Section:
    """The 15 items of Kottner and others (2011), J Clin Epidemiol 64:96."""
    kinds = ["inter-rater"] * (len(stats.readers) > 1)
    kinds += ["intra-rater"] * any(result.intra for result in stats.measurements.values())
    studied = f"{listed(kinds).capitalize()} reliability and agreement. " * bool(kinds)
    blind = (
        f"{counted(len(stats.readers), 'reader')}, {counted(stats.cases, 'case')} and "
        f"{counted(stats.readings, 'blind reading')}."
    )
    described = [*stats.cohort.numbers, *stats.cohort.categories]
    cohort = (
        f"{listed(described)}: see Cohort." if described else "no characteristics are recorded."
    )
    items = [
        ("Title or abstract says what was studied", studied + _YOURS),
        ("The measuring method is described", f"The protocol {facts.protocol}: see Methods."),
        ("The population of subjects", _YOURS),
        ("The population of raters", _YOURS),
        ("What is known already, and why this study", _YOURS),
        ("How the sample size was chosen", facts.plan or f"None was recorded. {_YOURS}"),
        ("How subjects and raters were sampled", f"The flow chart gives the exclusions. {_YOURS}"),
        ("The rating process: intervals, information, blinding", "See Methods."),
        ("Whether ratings were independent", " ".join(_blinding(stats, facts)) or _YOURS),
        ("The statistical analysis", "See Methods."),
        ("The actual numbers of raters, subjects and ratings", blind),
        (
            "The raters' and subjects' characteristics",
            f"Subjects: {cohort} Raters: {_YOURS.lower()}",
        ),
        ("Estimates with their uncertainty", "See each measurement."),
        (
            "What the results mean in practice",
            f"Set each MDC95 beside what matters clinically. {_YOURS}",
        ),
        ("Detailed results are available", "tables.xlsx and statistics.json, with this report."),
    ]
    rows = [[f"{number}. {item}", answer] for number, (item, answer) in enumerate(items, start=1)]
    title = "Guidelines for Reporting Reliability and Agreement Studies"
    return Section(
        "GRRAS checklist", [Table(title, ["Item", "In this study"], rows, sheet="GRRAS")]
    )


def _material(stats: Statistics, facts: Facts) -> Iterator[str]:
    flow, cohort = facts.flow, stats.cohort
    if facts.simulated:
        yield "The films and the readers of this study are simulated."
    read = f"{counted(cohort.films, 'film')} of {counted(cohort.patients, 'patient')}"
    reasons = listed(f"{reason}: {count:,}" for reason, count in flow.excluded.items())
    left = [f"{_were(sum(flow.excluded.values()))} excluded ({reasons})"] if reasons else []
    left += [f"{_were(flow.concordance)} set aside for concordance training"] * bool(
        flow.concordance
    )
    if unread := flow.included - cohort.films:
        left.append(f"{_were(unread)} not read")
    if left:
        yield f"Of {counted(flow.screened, 'radiograph')}, {listed(left)}, which left {read}."
    else:
        yield f"The study comprised {read}, and none was excluded."
    if facts.plan:
        yield facts.plan
    yield f"Measurements followed the protocol {facts.protocol}, in {facts.software}."
    measured = (stats.assisted if stats.assisted and not stats.readings else stats).measurements
    if labels := [
        result.label for key, result in measured.items() if result.cases and "@" not in key
    ]:
        yield f"They were {listed(labels)}." if labels[1:] else f"The only one was {labels[0]}."
    if facts.scales:
        yield scale_sentence(facts)


def _were(count: int) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'}"


def scale_sentence(facts: Facts) -> str:
    sources = "; ".join(f"{name} ({counted(n, 'film')})" for name, n in facts.scales.items())
    return f"Source of the millimetre scale: {sources}."


def _reading(stats: Statistics, facts: Facts) -> Iterator[str]:
    if facts.concordance_readers:
        yield f"{counted(facts.concordance_readers, 'reader')} trained on separate cases."
    for each in facts.rounds:
        how = "blind" if each.mode == "blind" else "from a model's suggestions"
        who = counted(each.readers, "reader")
        if each.readings == each.readers * each.cases:
            did = f"{who} {'each ' * (each.readers > 1)}read {counted(each.cases, 'case')}"
        else:
            did = f"{who} made {counted(each.readings, 'reading')} of {counted(each.cases, 'case')}"
        drawn = ", on cases allocated at random" * each.randomised
        yield f"Round {each.number} was read {how}{drawn}: {did}."
    if days := facts.days_between:
        yield (
            f"A reader read a case again after a median of {statistics.median(days):.0f} days "
            f"(range {int(min(days))} to {max(days):.0f})."
        )
    yield from _blinding(stats, facts)
    if facts.skipped:
        yield f"Readers skipped a case {counted(facts.skipped, 'time')}."
    if facts.adjudicated:
        yield (
            f"An adjudicator set the reference in {counted(facts.adjudicated, 'case')}; "
            "those readings are not part of the reliability estimates."
        )
    if stats.assisted:
        yield "Assisted readings were analysed apart from blind ones."


def _blinding(stats: Statistics, facts: Facts) -> Iterator[str]:
    imported = sum(each.imported for each in facts.rounds if each.mode == "blind")
    if stats.readings > imported:
        yield (
            "In blind reading each reader had their own random order, and the software withheld "
            "other readings, their own earlier ones, suggestions, names, metadata and values."
        )
    if imported:
        yield (
            f"{'All the' if imported == stats.readings else f'{imported:,} of the'} blind readings "
            "were imported, so the software did not enforce their blinding."
        )
    yield from lapses_in_blinding(facts)


def lapses_in_blinding(facts: Facts) -> Iterator[str]:
    for name, after in facts.unblinded.items():
        yield f"{name} was unblinded to the results, and then made {counted(after, 'reading')}."
    if facts.after_suggestion:
        yield (
            f"In {counted(facts.after_suggestion, 'blind reading')} the reader had seen a model's "
            "suggestion for that case in an earlier round, and may have remembered it."
        )


def _analysis(stats: Statistics, facts: Facts) -> Iterator[str]:
    results: list[StudyAgreement] = list(stats.measurements.values())
    results += stats.assisted.measurements.values() if stats.assisted else []
    scored = (each for score in stats.models.values() for each in score.measurements.values())
    pairs = [*stats.comparisons, *(each.consensus for each in scored)]
    fits = [*(e for r in results for e in (r.inter, r.intra)), *(pair.icc for pair in pairs)]
    estimates = [e for e in fits if e and e.icc is not None]
    if estimates:
        names = {"anova": "analysis of variance", "reml": "restricted maximum likelihood"}
        used = [name for key, name in names.items() if any(e.method == key for e in estimates)]
        fitted = " where data were complete, and otherwise by ".join(used)
        yield f"Reliability is the intraclass correlation (ICC; {ICC_IN_FULL}), by {fitted}."
        repeated = [r for r in results if r.intra and r.intra.icc is not None]
        if any(result.variances for result in repeated):
            yield (
                "Repeated readings gave variance components for case, reader, their interaction "
                "and error, and from them inter-rater and intra-rater ICCs."
            )
        elif repeated:
            yield "For the intra-rater ICC, a reader's rounds took the place of readers."
        yield (
            "Its F-based 95% confidence interval, which applies to these readers, was graded after "
            "Koo and Li (below 0.5 poor, to 0.75 moderate, to 0.9 good, then excellent); a "
            "generalised pivotal interval is given for readers in general. The standard error of "
            "measurement (SEM) comes from the variance components, and the minimal detectable "
            "change is 1.96 × √2 × SEM."
        )
    if stats.comparisons:
        chosen = listed(f"{pair.x} against {pair.y}" for pair in stats.comparisons)
        yield f"The analysis also set {chosen}."
    every_pair = [*pairs, *(pair for result in results for pair in result.pairs)]
    if any(pair.bias is not None for pair in every_pair):
        yield "Agreement is given as the bias and 95% limits of Bland and Altman."
    if any(pair.cases and (pair.classes or pair.thresholds) for pair in every_pair):
        panel = ", and a panel's with Fleiss' kappa and Krippendorff's alpha"
        panel *= any(r.pairs and (r.classes or r.thresholds) for r in results)
        yield (
            "Two sources' classes were compared with Cohen's kappa (plain, and weighted on the "
            f"declared scale){panel}; proportions have Wilson intervals."
        )
    if any(pair.seconds for pair in pairs):
        yield "Times per case were compared with a paired t test."
    if stats.subgroup_variable:
        yield f"Subgroups by {stats.subgroup_variable} are exploratory."
    if stats.all_points.points:
        yield (
            "A landmark's error is its distance from the consensus: the midpoint of two readers, "
            "or the geometric median of more."
        )
    if stats.cohort.patients < stats.cohort.films:
        yield "Intervals were widened by the design effect of having several films of one patient."
    if any(score.cases for score in stats.models.values()):
        ruled = ", as adjudicated" * bool(facts.adjudicated)
        yield (
            f"Models were scored against the consensus of blind readings{ruled}, leaving out "
            "patients that they are known to have learned from."
        )
    if any(test.result.verdict for score in stats.models.values() for test in tests_of(score)):
        yield (
            "A model counted as interchangeable with a reader if its root "
            f"mean square difference from readers was shown to be at most {MARGIN:g} times that "
            "between readers (individual equivalence, after Obuchowski)."
        )
    yield (
        "Outliers were kept, except in a labelled sensitivity analysis. No p value was adjusted "
        "for multiple comparisons."
    )
