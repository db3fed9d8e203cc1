"""The manual against the repository that it describes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import get_commands

import annotate

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def output_of(option):
    command = [sys.executable, "-m", "annotate", option]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def test_the_version_is_fiducials_and_not_djangos():
    assert output_of("--version") == f"{annotate.__version__}\n"


def test_the_manual_and_the_help_list_every_command():
    ours = {name for name, app in get_commands().items() if app.startswith("annotate.")}
    listed = re.findall(r"(?m)^\| `(\w+)", (ROOT / "docs/commands.md").read_text("utf-8"))
    assert set(listed) == ours
    assert set(re.findall(r"(?m)^  (\w+)", output_of("--help"))) == ours
