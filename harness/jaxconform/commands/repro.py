"""Confirm and shrink a failing case, and write repro.py and issue.md. Nothing is posted."""

import argparse
import dataclasses
import os
import sys
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.flags import parse_settings
from jaxconform.locations import CASES
from jaxconform.pipeline.setup import set_up, start_zygote
from jaxconform.report.folder import write_files
from jaxconform.repro.issue import to_issue
from jaxconform.repro.reproduce import NoDraft, reproduce

_FILES = ("repro.py", "issue.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case_id", metavar="CASE_ID")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the two files")
    parser.add_argument("--force", action="store_true", help="overwrite them if they exist")
    parser.add_argument("--laws", type=Path, action="append", default=[], help="a folder of your own laws")
    parser.add_argument("--subcase", metavar="NAME", help="which one to take, if several fail")
    parser.set_defaults(flags=[])


def main(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    if out.exists() and not out.is_dir():
        raise InputError(f"--out={out} is not a folder")
    if not arguments.force and (taken := [name for name in _FILES if os.path.lexists(out / name)]):
        raise InputError(f"{out / taken[0]} exists; choose another --out, or pass --force to overwrite it")
    settings = dataclasses.replace(
        parse_settings(arguments.flags, os.environ),
        cases=(arguments.case_id,),
        include=None,
        exclude=None,
        shard=None,
    )
    with start_zygote(settings) as zygote:
        setup = set_up(zygote, settings, [CASES, *arguments.laws])
        try:
            found = reproduce(zygote, setup, lambda step: print(step, file=sys.stderr), arguments.subcase)
        except NoDraft as reason:
            print(f"No draft: {reason}", file=sys.stderr)
            return 1
    issue = to_issue(found, setup.plan.laws[found.case.law]["rule"], os.environ)
    write_files(out, dict(zip(_FILES, (found.script, issue))))
    print(f"Wrote {out / _FILES[0]} and {out / _FILES[1]}, from {found.case.id}.")
    if found.bug:
        print(f"The ledger knows this bug as {found.bug.name}: {found.bug.upstream or 'no report found'}")
    return 0
