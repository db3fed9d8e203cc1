from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from annotate.site.commands import SiteCommand
from annotate.studies.creation import clean_name, create_study
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.protocols import BUILTIN_NAMES, protocol_source


class Command(SiteCommand):
    help = "Create a study, managed by the site's administrators, and print its short name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument(
            "--protocol",
            required=True,
            metavar="NAME_OR_FILE",
            help=f"a protocol file, or one of: {', '.join(BUILTIN_NAMES)}",
        )
        parser.add_argument("--kind", choices=Study.Kind.values, default=Study.Kind.RELIABILITY)

    def run(self, *, study: str, protocol: str, kind: str, **options: Any) -> None:
        name = clean_name(study)
        # Other commands find a study by this name, and must not find an older one.
        if Study.objects.filter(Q(name=name) | Q(slug=name)).exists():
            raise InputError(f"There is already a study {name!r}. Choose another name.")
        source = protocol_source(protocol)
        self.stdout.write(
            create_study(name=name, protocol_source=source, kind=kind, owner=None).slug
        )
