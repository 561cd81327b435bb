"""Name the known bugs that fit an error message, a log or a bug's name. Exits 1 if nothing fits."""

import argparse
import os
import re
import sys
from pathlib import Path

from jaxconform.errors import InputError, suggestion
from jaxconform.explain.logs import SIZE_LIMIT, failures_in
from jaxconform.explain.matching import Fit, fits
from jaxconform.ledger.entries import Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.releases.index import parse_release
from jaxconform.report.bugs import describe_bug
from jaxconform.report.document import Document, Section, to_terminal
from jaxconform.text import clean, decode, first_line, plural
from jaxconform.version import installed

_SHOWN = 5
_FILE_NAME = re.compile(r"[\w./~+-]*(/[\w.+-]*|\.(log|txt|out|err))")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", metavar="TEXT", help="a message, a log file, - for standard input, or a bug's name"
    )
    parser.add_argument(
        "--jax", metavar="RELEASE", help="the release that failed; default: the installed one"
    )
    parser.add_argument("--known", type=Path, action="append", default=[], help="add a ledger overlay")


def _log(argument: str) -> str:
    if argument != "-" and not os.path.exists(argument):
        if _FILE_NAME.fullmatch(argument):
            raise InputError(f"there is no file {argument}; give a log, an error message or a bug's name")
        return argument
    name = "standard input" if argument == "-" else argument
    try:
        with open(sys.stdin.fileno() if argument == "-" else argument, "rb") as file:
            raw = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if len(raw) > SIZE_LIMIT:
        raise InputError(
            f"{name} is larger than the limit of {SIZE_LIMIT >> 20} MiB for a log; "
            "give its end, as in: tail -n 2000 FILE | jaxconform explain -"
        )
    return decode(raw, errors="replace")


def _evidence(fit: Fit) -> tuple[str, ...]:
    clues = f", and the log names {', '.join(fit.clues)}" if fit.clues else ""
    return (f'Fits: the message has "{first_line(fit.seen, 100)}"{clues}',)


def _explain_log(log: str, ledger: Ledger, release: str | None) -> int:
    if not log.strip():
        raise InputError("the text is empty; give a log, an error message or a bug's name")
    found = fits(failures_in(log), ledger, release)
    if not found:
        hint = suggestion(log, ledger.entries) if log.isidentifier() else ""
        advice = " A common message fits only with its traceback, so give all of that."
        print(clean(f"No known bug fits.{hint or advice}"))
        return 1
    headings = {True: "It looks like", False: "A faulty program gives this message too, but it may be"}
    sections = [
        Section(
            heading,
            [
                describe_bug(fit.entry, release, _evidence(fit))
                for fit in found[:_SHOWN]
                if fit.distinctive is sure
            ],
        )
        for sure, heading in headings.items()
    ]
    more = f"; the others are {', '.join(fit.entry.name for fit in found[_SHOWN:])}" if found[_SHOWN:] else ""
    print(to_terminal(Document(f"{plural(len(found), 'known bug')} in all{more}", [], sections)).lstrip())
    return 0


def main(arguments: argparse.Namespace) -> int:
    ledger = load_ledger(arguments.known)
    release = str(parse_release(arguments.jax)) if arguments.jax else installed("jax")
    name = re.sub(r"^corpus/|\[\w+\]$", "", arguments.text.strip())
    if name not in ledger.entries:
        return _explain_log(_log(arguments.text), ledger, release)
    item = describe_bug(ledger.entries[name], release)
    print(clean("\n    ".join([item.title, *item.lines])))
    return 0
