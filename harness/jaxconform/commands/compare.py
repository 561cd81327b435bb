"""Say which bugs go, arrive and stay between two runs, and what newly fails. Exits 1 on a regression."""

import argparse
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.ledger.files import load_ledger
from jaxconform.report.changes import changes, is_regression
from jaxconform.report.comparison import compare, never_started
from jaxconform.report.document import escape_markdown, to_markdown, to_terminal
from jaxconform.report.results_file import read_run
from jaxconform.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD.json")
    parser.add_argument("new", type=Path, metavar="NEW.json")
    parser.add_argument("--all", action="store_true", help="list every bug, not just the worst")
    parser.add_argument("--cases", action="store_true", help="also list the cases that changed, by law")
    parser.add_argument("--markdown", action="store_true", help="print Markdown, as for a job summary")
    parser.add_argument(
        "--known", type=Path, action="append", default=[], help="an overlay that the runs used"
    )


def main(arguments: argparse.Namespace) -> int:
    old, new = read_run(arguments.old), read_run(arguments.new)
    if line := never_started(new, "new"):
        print(escape_markdown(line) if arguments.markdown else clean(line))
        return 1
    if line := never_started(old, "old"):
        raise InputError(line)
    found = changes(old, new)
    # Released programs build this namespace by hand.
    option = vars(arguments).get
    ledger = load_ledger(option("known", ()))
    document = compare(found, old, new, ledger, option("all", False), option("cases", False))
    print((to_markdown if arguments.markdown else to_terminal)(document))
    return int(is_regression(found, new))
