from argparse import ArgumentParser
from typing import Any

from annotate.jobs.models import Job
from annotate.jobs.priority import LOWEST, give_way
from annotate.jobs.queue import finish
from annotate.learning import loop, schedule
from annotate.learning.models import ModelVersion, Trial
from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study
from inference.examples import KINDS
from morphometry.errors import InputError


class Command(SiteCommand):
    help = "Train a model on a study's consensus, and make it current if it is no worse."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--model", choices=KINDS, default="quick")
        parser.add_argument(
            "--all",
            action="store_true",
            help="hold out only the test split, and make the result current without scoring it",
        )
        parser.add_argument("--seed", type=int, default=0)

    def run_from_argv(self, argv: list[str]) -> None:
        # Here and not in `run`, so that a program that uses `call_command` keeps its priority.
        give_way(LOWEST)
        super().run_from_argv(argv)

    def run(self, *args: Any, **options: Any) -> None:
        study = find_study(options["study"])
        job = loop.start_training(
            study=study,
            actor=None,
            kind=options["model"],
            use_all=options["all"],
            seed=options["seed"],
        )
        self.see_through(job)
        if not options["all"]:
            for test in schedule.model_jobs(study).active().filter(handler=schedule.TEST):
                self.see_through(test)
        self.describe(study.model_versions.get(number=job.result["version"]))

    def see_through(self, job: Job) -> None:
        with self.progress() as progress:
            finish(job.pk, progress)
        try:
            job.refresh_from_db()
        except Job.DoesNotExist:
            raise InputError("A patient or the study was erased meanwhile. Run it again.") from None
        if job.state != Job.State.DONE:
            raise InputError(job.message if job.state == Job.State.FAILED else "It was cancelled.")

    def describe(self, version: ModelVersion) -> None:
        card = version.card
        state = "is current" if version.is_current else "is kept, but is not current"
        self.stdout.write(f"{version} {state}. {card['verdict']}")
        self.stdout.write(f"Training films: {card['films']}, in {card['seconds']:.0f} s.")
        for role, score in card["scores"].items():
            error = f"{score['mean']:.2f} {score['unit']}"
            self.stdout.write(f"Mean error, {Trial.Role(role).label} ({score['cases']}): {error}.")
        if not card["scores"]:
            self.stdout.write("Not validated.")
