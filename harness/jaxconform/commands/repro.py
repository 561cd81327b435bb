"""Confirm and shrink a failure, and write repro.py and issue.md. Nothing is posted."""

import argparse
import dataclasses
import os
import re
import sys
from pathlib import Path

from jaxconform.declare.law import CORPUS
from jaxconform.errors import InputError, suggestion
from jaxconform.execute.processes import Zygote
from jaxconform.flags import Settings, parse_settings
from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES, overlays_beside
from jaxconform.pipeline.setup import Setup, set_up, start_zygote
from jaxconform.report.bugs import standing
from jaxconform.report.folder import write_files
from jaxconform.repro.issue import script_issue, to_issue, tracker
from jaxconform.repro.reproduce import NoDraft, reproduce
from jaxconform.repro.user_script import lines_of, reduce_script
from jaxconform.text import plural

_FILES = ("repro.py", "issue.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "case_id", metavar="TARGET", help="a case id, a bug's name, or a failing Python script"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the two files")
    parser.add_argument("--force", action="store_true", help="overwrite them if they exist")
    parser.add_argument("--laws", type=Path, action="append", default=[], help="a folder of your own laws")
    parser.add_argument("--subcase", metavar="NAME", help="which one to take, if several fail")
    parser.add_argument(
        "--minutes", type=float, default=5, help="the time for cutting a script down; default 5"
    )
    parser.set_defaults(flags=[])


def _progress(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def _advise(bug: Entry | None) -> None:
    if bug:
        print(f"The ledger knows this bug as {bug.name}: {bug.upstream or 'no report found'}")
    if not (bug and bug.upstream):
        print(f"File it at {tracker(bug)}")


def _of_script(path: Path, out: Path, settings: Settings, ledger: Ledger, minutes: float) -> None:
    if not 0 <= minutes < float("inf"):
        raise InputError("--minutes takes a number of at least 0")
    if path.resolve() == (out / _FILES[0]).resolve():
        raise InputError(f"{path} would be overwritten; choose another --out")
    # The script gets the user's own environment, less what would skip its assertions or touch their cache.
    left_out = ("PYTHONOPTIMIZE", "JAX_COMPILATION_CACHE_DIR")
    env = {name: value for name, value in os.environ.items() if name not in left_out}
    # The frames inside JAX say where it failed, which has to stay the same.
    with Zygote({"OPENBLAS_NUM_THREADS": "1", **env, "JAX_TRACEBACK_FILTERING": "off"}) as zygote:
        found = reduce_script(zygote, path, ledger, settings.timeout, 60 * minutes, _progress)
    length = plural(lines_of(found.script), "line")
    if not found.stands_alone:
        write_files(out, {_FILES[0]: found.script})
        (out / _FILES[1]).unlink(missing_ok=True)
        raise NoDraft(
            f"{out / _FILES[0]} is down to {length}, but needs your own modules or files, so nobody else "
            "could run it. Paste in what it takes from them, and give it to repro again."
        )
    sure = next((fit.entry for fit in found.fits if fit.distinctive), None)
    write_files(out, dict(zip(_FILES, (found.script, script_issue(found, sure, os.environ)))))
    print(f"Wrote {out / _FILES[0]}, of {length}, and {out / _FILES[1]}.")
    if others := [
        fit.entry.name for fit in found.fits if fit.entry is not sure and (fit.distinctive or not sure)
    ]:
        print(f"It may be {' or '.join(others[:3])}; jaxconform explain NAME tells more.")
    _advise(sure)


def _case_of_bug(zygote: Zygote, settings: Settings, roots: list[Path], bug: Entry) -> Setup:
    """Its script if it has one, and else the first case of a law that is expected to show it here."""
    laws = {law for clause in bug.clauses for law in clause.laws}
    wanted = "|".join(rf"^{re.escape(law)}\[" for law in sorted(laws))
    setup = set_up(zygote, dataclasses.replace(settings, cases=(), include=wanted), roots)
    cases = [
        case
        for case in setup.plan.cases
        if any(clause.bug == bug.name for clause in setup.ledger.expecting(case, setup.release))
    ]
    if not cases:
        raise NoDraft(f"no case here is expected to show {bug.name}. {standing(bug, setup.release)}")
    case = min(cases, key=lambda each: (each.law != f"{CORPUS}/{bug.name}", each.devices))
    return dataclasses.replace(setup, plan=dataclasses.replace(setup.plan, cases=[case]))


def _of_case(arguments: argparse.Namespace, settings: Settings, bug: Entry | None) -> None:
    out, roots = arguments.out, [CASES, *arguments.laws]
    with start_zygote(settings) as zygote:
        setup = _case_of_bug(zygote, settings, roots, bug) if bug else set_up(zygote, settings, roots)
        found = reproduce(zygote, setup, _progress, arguments.subcase)
    issue = to_issue(found, setup.plan.laws[found.case.law]["rule"], os.environ)
    write_files(out, dict(zip(_FILES, (found.script, issue))))
    print(f"Wrote {out / _FILES[0]} and {out / _FILES[1]}, from {found.case.id}.")
    _advise(found.bug)


def main(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    target: str = arguments.case_id
    if out.exists() and not out.is_dir():
        raise InputError(f"--out={out} is not a folder")
    if not arguments.force and (taken := [name for name in _FILES if os.path.lexists(out / name)]):
        raise InputError(f"{out / taken[0]} exists; choose another --out, or pass --force to overwrite it")
    flags = [*(f"--known={file}" for file in overlays_beside(arguments.laws)), *arguments.flags]
    settings = dataclasses.replace(
        parse_settings(flags, os.environ), cases=(target,), include=None, exclude=None, shard=None
    )
    ledger = load_ledger(settings.overlays)
    try:
        if os.path.isfile(target):
            _of_script(Path(target), out, settings, ledger, vars(arguments).get("minutes", 5))
        elif target.endswith(".py"):
            raise InputError(f"there is no script {target}")
        elif target.isidentifier() and target not in ledger.entries:
            raise InputError(
                f"{target} is not a case id, a script or a known bug.{suggestion(target, ledger.entries)}"
            )
        else:
            _of_case(arguments, settings, ledger.entries.get(target))
    except NoDraft as reason:
        print(f"No draft: {reason}", file=sys.stderr)
        return 1
    return 0
