import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.jobs.models import Job
from annotate.jobs.supervisor import Supervisor
from annotate.site.commands import FileCommand
from annotate.site.schema import prepare_database


class Command(FileCommand):
    help = "Run workers without the web server, beside `start --no-workers`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            action="append",
            choices=Job.Queue.values,
            help="a queue to serve; repeat it for several (default: all)",
        )
        parser.add_argument(
            "--alive-file", type=Path, help="a file to keep touching while all is well"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        supervisor = Supervisor(options["queue"] or Job.Queue.values, options["alive_file"])
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: supervisor.stopping.set())
        supervisor.run()
