"""Run the suite in any folder. It takes pytest's arguments, the suite's flags and folders of laws."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pytest

from jaxconform.flags import SuiteFlags
from jaxconform.locations import PACKAGE


def _help() -> str:
    parser = argparse.ArgumentParser(
        "jaxconform run",
        usage="%(prog)s [--FLAG=VALUE ...] [PATH or CASE_ID ...]",
        description="Run the suite, or the laws under each PATH.",
        add_help=False,
    )
    own = parser.add_argument_group("the suite's flags")
    values = SuiteFlags().values
    for name in values:
        # After a line break, absl explains a repeatable flag once more.
        text = values[name].help.partition(";\n")[0].replace("%", "%%")
        if values[name].boolean:
            own.add_argument(f"--{name}", action="store_true", help=text)
        else:
            own.add_argument(f"--{name}", metavar="VALUE", help=text)
    own.add_argument("--laws", metavar="PATH", help="Add your own laws, with the known.toml beside them.")
    own.add_argument("--flagfile", metavar="PATH", help="Read flags from a file, one on each line.")
    theirs = parser.add_argument_group("some of pytest's flags")
    theirs.add_argument("-n", metavar="N", help="Workers, or auto.")
    theirs.add_argument("-k", metavar="EXPRESSION", help="Run the ids that match.")
    for flag, text in {
        "-x": "Stop at the first failure.",
        "-v": "Also list the known bugs, and why cases are unsupported.",
        "--lf": "Run what failed last time.",
        "--collect-only": "List the cases.",
        "--helpfull": "List all of pytest's flags.",
    }.items():
        theirs.add_argument(flag, action="store_true", help=text)
    return parser.format_help()


def run(arguments: Sequence[str]) -> int:
    """The folder's own pytest configuration and conftest files are for another suite, so none is read."""
    if "--help" in arguments or "-h" in arguments:
        print(_help(), end="")
        return 0
    own = [
        "-p",
        "jaxconform.plugin",
        "-c",
        str(PACKAGE / "pytest.ini"),
        f"--rootdir={Path.cwd()}",
        "--noconftest",
    ]
    return int(pytest.main([*own, *("--help" if each == "--helpfull" else each for each in arguments)]))
