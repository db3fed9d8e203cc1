import io

import pytest
from django.core.management import call_command

from annotate.cases.adding import add_image
from morphometry.imaging import read_image


@pytest.fixture
def add(study):
    """`add(name, file_content)` is a case of the study."""
    return lambda name, content: add_image(study=study, name=name, image=read_image(content))[0]


@pytest.fixture
def folder(tmp_path):
    """`folder({path: content})` writes the files, and gives the folder that they are in."""

    def write(files, name="films"):
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture
def import_images(study):
    """Runs the command on the study, and gives what it printed to standard output."""

    def run(*arguments):
        call_command(
            "import_images", study.slug, *map(str, arguments), stdout=(out := io.StringIO())
        )
        return out.getvalue()

    return run
