import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from annotate.pacs.extra import require_extra
from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study
from morphometry.errors import InputError


class Command(SiteCommand):
    help = "Listen for DICOM C-STORE, and add what arrives to a study, until Ctrl+C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "--from",
            dest="senders",
            action="append",
            required=True,
            metavar="TITLE",
            help="the AE title of a sender to accept; repeat it for several",
        )
        parser.add_argument("--title", default="FIDUCIAL", help="our own AE title")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=11112)
        parser.add_argument("--frame", type=int, help="for images with several, counting from 1")

    def run(self, *args: Any, **options: Any) -> None:
        require_extra()
        from annotate.pacs.dimse import start_receiver

        study = find_study(options["study"])
        study.require_unlocked()
        try:
            server = start_receiver(
                study=study,
                address=(options["host"], options["port"]),
                title=options["title"],
                senders=options["senders"],
                report=self.stderr.write,
                frame=options["frame"],
            )
        except (ValueError, OverflowError) as error:
            raise InputError(f"An AE title or the port is not valid: {error}") from None
        host, port = server.server_address[:2]
        self.stdout.write(f"Listening as {options['title']} on {host!s}:{port}.")
        self.stdout.flush()
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(60)
        server.shutdown()
