"""The report's job on 10,000 cases × 5 readers × 19 landmarks, and on a tenth of the cases.

    python -m benchmarks.report [--cases 10000]

Each job runs in a new process, so its time includes loading SciPy and matplotlib. The study of ten
cases shows how much of the time is that, and drawing a fixed number of figures.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.site import Site

READERS = 5
MISSING = 0.02
"""The share of readings left out, which makes the job take the slower road of REML."""


def seed(cases: int) -> None:
    """Runs inside the site. Cases vary about the protocol's schematic, and readers about a case."""
    from django.db import transaction

    from annotate.cases.models import Case
    from annotate.reading.models import Reading
    from annotate.rounds.models import Assignment
    from annotate.studies.creation import create_study
    from morphometry.protocols import builtin_source

    random = np.random.default_rng(0)
    with transaction.atomic():
        source = builtin_source("cephalometric")
        study = create_study(name=f"n{cases}", protocol_source=source, owner=None)
        inputs, round_ = study.protocol.inputs, study.rounds.get()
        shape = np.array([entry.schematic[0] for entry in inputs])
        shape = 300 + 1300 * (shape - shape.min(axis=0)) / np.ptp(shape, axis=0).max()
        readers = [study.members.create(name=f"reader_{n}") for n in range(READERS)]
        scale = {"spacing_x_mm": 0.1, "spacing_y_mm": 0.1, "spacing_source": "manual"}
        made = Case.objects.bulk_create(
            Case(study=study, name=str(n), patient_key=str(n), width=1935, height=2400, **scale)
            for n in range(cases)
        )
        truths = {case.pk: random.normal(shape, 35) for case in made}
        turns = Assignment.objects.bulk_create(
            Assignment(round=round_, case=case, reader=reader, mode="blind", state="submitted")
            for case in made
            for reader in readers
            if random.random() > MISSING
        )
        for start in range(0, len(turns), 2000):
            readings = []
            for turn in turns[start : start + 2000]:
                points = random.normal(truths[turn.case_id], 10).round(2).tolist()
                marks = {e.key: {"points": [xy]} for e, xy in zip(inputs, points, strict=True)}
                seconds = random.lognormal(4, 0.3)
                version = study.protocol_version
                readings.append(
                    Reading(assignment=turn, marks=marks, seconds=seconds, protocol_version=version)
                )
            Reading.objects.bulk_create(readings)


def run(cases: int) -> None:
    """Runs inside the site, and prints a row of the table."""
    from annotate.analysis.reports import request_report
    from annotate.jobs.queue import finishing_jobs
    from annotate.studies.models import Member

    actor = Member.objects.filter(study__slug=f"n{cases}").earliest("pk")
    wall, cpu = time.perf_counter(), time.process_time()
    with finishing_jobs():
        request_report(actor=actor, options={})
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {cases:,} | {wall:.1f} | {cpu:.1f} | {megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    most = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        site.command("migrate")
        print("| cases | seconds | CPU seconds | peak MB |\n| --- | --- | --- | --- |")
        for cases in (10, most // 10, most):
            site.python(f"from benchmarks.report import seed; seed({cases})")
            print(site.python(f"from benchmarks.report import run; run({cases})"), flush=True)


if __name__ == "__main__":
    main()
