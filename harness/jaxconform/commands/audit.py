"""Run a script unchanged, and check the functions that it jits. Exits 1 on a wrong value or a known bug."""

import argparse
import dataclasses
import os
import pickle
import re
import signal
import sys
import tempfile
from pathlib import Path

from jaxconform.audit import launch
from jaxconform.audit.findings import Audit, conclude
from jaxconform.audit.records import Observations
from jaxconform.errors import InputError
from jaxconform.execute.commands import Ended, run_command
from jaxconform.explain.logs import failures_in, telling_line
from jaxconform.explain.matching import fits
from jaxconform.ledger.entries import Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.report.document import to_terminal
from jaxconform.text import first_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FLAGS] SCRIPT [-- ARGS]"
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("--once", action="store_true", help="leave out the second run, which tests the cache")
    parser.add_argument(
        "--calls", type=int, metavar="N", help="end the script once it has called a function N times"
    )
    parser.add_argument(
        "--timeout", type=float, default=600, metavar="SECONDS", help="for each run; default 600"
    )
    parser.set_defaults(passed_on=())


def _run(arguments: argparse.Namespace, folder: Path, first: bool) -> tuple[Ended, Observations]:
    print(f"running {arguments.script}{'' if first else ' again, to test the cache'}", file=sys.stderr)
    observations = folder / f"observations-{first}"
    plan = launch.Plan(
        arguments.script, tuple(arguments.passed_on), folder / "cache", observations, first, arguments.calls
    )
    (folder / "plan").write_bytes(pickle.dumps(plan))
    env = {**os.environ, "PYTHONUNBUFFERED": "1"}
    if env.get("JAX_COMPILATION_CACHE_DIR"):
        env["JAX_COMPILATION_CACHE_DIR"] = str(plan.cache)  # For the processes that the script starts.
    command = [sys.executable, "-P", "-m", launch.__name__, str(folder / "plan")]
    ended = run_command(command, env, arguments.timeout, signal.SIGUSR1)
    return ended, pickle.loads(observations.read_bytes()) if observations.exists() else Observations()


def _failure(ended: Ended, seen: Observations, script: str) -> str:
    if seen.checking:
        return f"The audit's own run of {seen.checking} on one device ended the process ({ended.how})."
    if ended.code is None:
        lines = re.findall(rf'File "[^"]*{re.escape(Path(script).name)}", line (\d+)', ended.output)
        where = f", at line {lines[0]}" if lines else ""
        return f"The script did not end ({ended.how}{where}). Raise --timeout, or end it early with --calls."
    return f"The script failed ({ended.how}): {first_line(telling_line(ended.output), 400)}".rstrip(": ")


def _with_failure(audit: Audit, ended: Ended, ledger: Ledger) -> Audit:
    seen, may_apply = dict(audit.seen), dict(audit.may_apply)
    for fit in fits(failures_in(f"{ended.output}\n{ended.how}"), ledger, audit.release)[:3]:
        if fit.distinctive and fit.entry.shows_on(audit.release):
            seen[fit.entry.name] = [f'Seen as the script failed: "{first_line(fit.seen, 100)}"']
        else:
            may_apply[fit.entry.name] = ["the script's failure"]
    return dataclasses.replace(audit, seen=seen, may_apply=may_apply)


def main(arguments: argparse.Namespace) -> int:
    if not os.path.isfile(arguments.script):
        raise InputError(f"there is no script {arguments.script}")
    if not 0 < arguments.timeout < float("inf") or (arguments.calls is not None and arguments.calls < 1):
        raise InputError("--timeout and --calls each take a number above 0")
    ledger, second, ending = load_ledger(), None, ""
    with tempfile.TemporaryDirectory(prefix="jaxconform-") as folder:
        ended, first = _run(arguments, Path(folder), first=True)
        if ended.code != 0:
            ending = _failure(ended, first, arguments.script)
        if first.release is None:
            raise InputError(ending or f"{arguments.script} never imports JAX, so there is nothing to audit")
        if not ending and not arguments.once and any(each.cache_writes for each in first.functions.values()):
            ended, second = _run(arguments, Path(folder), first=False)
            if ended.code != 0:
                ending = f"On its second run, with a warm cache: {_failure(ended, second, arguments.script)}"
    audit = conclude(first, second, ledger)
    if ending:
        audit = _with_failure(audit, ended, ledger)
    if not (audit.functions or audit.seen or audit.may_apply):
        raise InputError(ending or f"{arguments.script} calls no jitted function, so nothing was checked")
    print(to_terminal(audit.document(ending if audit.passed else f"{audit.verdict()} {ending}".strip())))
    return 1 if not audit.passed else 2 if ending else 0
