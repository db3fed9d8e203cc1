"""The `fiducial` command."""

import gc
import os
import sys

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

from annotate import __version__


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotate.site.settings"
    # A command mostly makes objects that last, which collecting often, or on exit, only slows.
    gc.set_threshold(50_000)
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(_usage())
        case ["version" | "--version"]:
            print(__version__)
        case _:
            execute_from_command_line(sys.argv)
    gc.freeze()


def _usage() -> str:
    """Django's own list would bury these commands among thirty of its own."""
    django.setup()
    commands = [
        f"  {name:<17}{load_command_class(app, name).help}"
        for name, app in sorted(get_commands().items())
        if app.startswith("annotate.")
    ]
    return "\n".join(
        [
            "usage: fiducial COMMAND [OPTIONS]\n",
            "`fiducial start` runs the site. `fiducial COMMAND --help` lists the options.\n",
            *commands,
            "\nDjango's commands work too; `fiducial help --commands` names them all.",
        ]
    )


if __name__ == "__main__":
    main()
