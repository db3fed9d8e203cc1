from typing import Any

from annotate.site.commands import SiteCommand


class Command(SiteCommand):
    help = "Create three studies of drawn films with simulated readers. It downloads nothing."

    def run(self, *args: Any, **options: Any) -> None:
        from annotate.demo.studies import create_demo

        with self.progress() as progress:
            studies = create_demo(owner=None, progress=progress)
        for study in studies:
            self.stdout.write(study.slug)
