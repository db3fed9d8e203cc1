"""Importing readings, values and an outside model's results from files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from annotate.exchange import staging
from annotate.exchange.incoming import (
    Findings,
    Incoming,
    Key,
    Options,
    Unknown,
    read_files,
    read_records,
)
from annotate.exchange.plans import Plan, make_plan
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.names import quoted
from morphometry.formats.records import Record
from morphometry.progress import Progress, silent

Files = Iterable[tuple[File, bool]]
"""Each file, and whether the user named it: see `morphometry.formats.labels.files_at`."""


@dataclass
class Summary:
    """What an import adds, or would add."""

    readings: int = 0
    revised: int = 0
    suggestions: int = 0
    unchanged: int = 0
    cases: int = 0
    readers: dict[str, str | None] = field(default_factory=dict)
    """Each reader in the files, with the member that they are; None for a new one."""
    models: list[str] = field(default_factory=list)
    unknown: list[Unknown] = field(default_factory=list)
    conflicts: int = 0
    first_conflict: str = ""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = {
            "Readings added": self.readings,
            "Readings revised": self.revised,
            "Suggestions added": self.suggestions,
            "Already in the study": self.unchanged,
        }
        return " ".join(f"{label}: {count:,}." for label, count in parts.items() if count)


def preview_readings(
    *, study: Study, files: Files, options: Options, progress: Progress = silent
) -> Summary:
    """What `import_readings` would do, with the names that stand in its way. Stores nothing."""
    findings = read_files(study, files, options, progress)
    return summarise(findings, make_plan(study, findings.incoming, progress))


def import_readings(
    *,
    study: Study,
    files: Files,
    options: Options,
    actor: Member | None,
    progress: Progress = silent,
) -> Summary:
    """Store all that the files hold, or nothing. What the study already has is not added again."""
    study.require_unlocked()
    return _import(study, read_files(study, files, options, progress), options, actor, progress)


def import_records(
    *, study: Study, records: Iterable[Record], options: Options, actor: Member | None
) -> Summary:
    """As `import_readings`, for readings and suggestions that come in no file."""
    study.require_unlocked()
    return _import(study, read_records(study, records, options), options, actor, silent)


def _import(
    study: Study, findings: Findings, options: Options, actor: Member | None, progress: Progress
) -> Summary:
    if findings.unknown:
        raise _unknown_error(findings.unknown)
    plan = store_incoming(study, findings.incoming, options.replace, actor, progress)
    return summarise(findings, plan)


def store_incoming(
    study: Study,
    incoming: Mapping[Key, Incoming],
    replace: bool,
    actor: Member | None,
    progress: Progress,
) -> Plan:
    with staging.unpublished_import(study, progress) as source:

        def still_here(done: float, doing: str) -> None:
            progress(done, doing)
            with staging.step(source):
                pass

        plan = make_plan(study, incoming, still_here)
        if plan.conflicts and not replace:
            raise InputError(
                f"{plan.conflicts[0]} In all, {len(plan.conflicts):,} differ from the study's. "
                "Give repeat readings another round, or choose to replace the stored ones "
                "(on the command line, --replace)."
            )
        if plan.fresh or plan.revisions or plan.suggestions:
            staging.store(source, plan, actor, progress)
    return plan


def summarise(findings: Findings, plan: Plan) -> Summary:
    return Summary(
        readings=plan.counts["readings"],
        revised=plan.counts["revised"],
        suggestions=plan.counts["suggestions"],
        unchanged=plan.counts["unchanged"],
        cases=len({key.case for key in findings.incoming}),
        readers=findings.readers,
        models=sorted({key.name for key in findings.incoming if key.source == "model"}),
        unknown=findings.unknown,
        conflicts=len(plan.conflicts),
        first_conflict="".join(plan.conflicts[:1]),
        notes=findings.notes,
    )


def _unknown_error(unknown: list[Unknown]) -> InputError:
    lines = [
        f"{entry.where}: the study has no {entry.kind} {quoted(entry.name)}."
        + (f" Is it {quoted(entry.closest)}?" if entry.closest else "")
        for entry in unknown[:10]
    ]
    if len(unknown) > len(lines):
        lines.append(f"And {len(unknown) - len(lines):,} more unknown names.")
    advice = (
        "Nothing was stored. Correct, match (--match) or leave out (--skip-unknown) these names."
    )
    return InputError("\n".join([*lines, advice]))
