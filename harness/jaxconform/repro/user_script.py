"""From a user's failing script to a short one that was seen to fail in the same way."""

import ast
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from jaxconform.child import probes
from jaxconform.errors import InputError
from jaxconform.execute.processes import ChildLost, Zygote
from jaxconform.explain.logs import Failure
from jaxconform.explain.matching import Fit, fits
from jaxconform.judge.symptom import same_symptom
from jaxconform.ledger.entries import Ledger
from jaxconform.model import Attempt, FailureKind, Status
from jaxconform.privacy import anonymize
from jaxconform.repro.candidate import Trial, run_candidate
from jaxconform.repro.edits import without_line
from jaxconform.repro.reduction import Reducer
from jaxconform.repro.reproduce import NoDraft
from jaxconform.text import first_line, plural, read_text
from jaxconform.version import installed

SIZE_LIMIT = 256 * 1024
_PATIENCE_SECONDS = 15.0


@dataclass(frozen=True)
class Reduced:
    script: str
    failure: Attempt
    fits: list[Fit]
    system: str
    stands_alone: bool
    """It fails without the modules and the files around the original."""


def read_script(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(f"{path} is larger than the limit of {SIZE_LIMIT >> 10} KiB for a script")
    text = read_text(path, "the script")
    try:
        ast.parse(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None
    return text


def lines_of(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


@dataclass
class _Runner:
    zygote: Zygote
    home: Path
    timeout: float
    inputs: Path | None = None
    cold: bool = True
    cache: Path | None = None

    def __call__(self, text: str) -> Trial:
        with self.zygote.spawn({}, self.cold) as child:
            try:
                trial = child.call(
                    run_candidate, text, self.home, self.inputs, self.cache, timeout=self.timeout
                )
            except ChildLost as lost:
                return Trial(lost.attempt, uses_jax="jax" in text)
            if trial.attempt.message.startswith("SystemExit"):
                # Its status says nothing, so what it printed last has to stay too.
                last = child.output().strip().rpartition("\n")[2]
                return Trial(trial.attempt, f"{trial.check} {last}", trial.uses_jax)
            return trial


def _same(trial: Trial, wanted: Trial) -> bool:
    a, b = trial.attempt, wanted.attempt
    if wanted.check:
        return (trial.check, a.message, a.values) == (wanted.check, b.message, b.values)
    if b.kind is FailureKind.CRASH and "Check failed" in b.message and "Check failed" not in a.message:
        return False
    return same_symptom(a, b) and a.place == b.place


def _runnable(run: _Runner, text: str, progress: Callable[[str], None]) -> tuple[str, Trial]:
    """The script less the statements that change the user's files, and how it ends."""
    while True:
        trial = run(text)
        if trial.refused_line:
            progress(f"leaving a statement out, since {trial.attempt.message.partition(': ')[2]}")
            text = without_line(text, trial.refused_line)
        elif run.inputs is None and trial.attempt.message.startswith(("FileNotFoundError", "OSError")):
            run.inputs = Path.cwd()
        else:
            return text, trial


def _confirm(wanted: Trial, path: Path) -> None:
    attempt, message = wanted.attempt, first_line(wanted.attempt.message, 400)
    if attempt.status is not Status.BROKE:
        raise NoDraft(f"{path} {'passes' if attempt.status is Status.HELD else 'cannot tell'} on this JAX.")
    if not wanted.uses_jax:
        raise NoDraft(f"{path} fails without importing JAX: {message}")
    if attempt.kind is FailureKind.ERROR and not (attempt.place or wanted.check):
        raise NoDraft(f"{path} fails in its own code, not in JAX or in an assertion: {message}")


def reduce_script(
    zygote: Zygote,
    path: Path,
    ledger: Ledger,
    timeout: float,
    seconds: float,
    progress: Callable[[str], None],
) -> Reduced:
    text = read_script(path)
    run = _Runner(zygote, path.resolve().parent, timeout)
    progress(f"confirming {path}")
    started = time.monotonic()
    text, wanted = _runnable(run, text, progress)
    _confirm(wanted, path)
    if wanted.attempt.kind is not FailureKind.HANG:
        run.timeout = min(timeout, 3 * (time.monotonic() - started) + _PATIENCE_SECONDS)
    # A fork that has imported JAX is much quicker, and more so with a cache. Either may hide the failure.
    for cold, cache in ((False, zygote.folder / "cache"), (False, None), (True, None)):
        run.cold, run.cache = cold, cache
        if _same(run(text), wanted):
            break
    else:
        raise NoDraft(f"{path} does not fail twice in the same way. Fix its seeds, and try again.")
    accepted = [text]

    def still_fails(candidate: str) -> bool:
        if same := _same(run(candidate), wanted):
            if lines_of(candidate) < lines_of(accepted[-1]):
                progress(f"{plural(lines_of(candidate), 'line')}")
            accepted.append(candidate)
        return same

    deadline = time.monotonic() + seconds
    Reducer(text, still_fails, lambda: time.monotonic() < deadline, wanted.literals).run()
    if time.monotonic() >= deadline:
        progress("time is up; more --minutes may cut it further")
    run.cold, run.cache, run.timeout = True, None, timeout
    # The last one failed in a fork. If a new interpreter disagrees, an earlier and longer one is taken.
    for script in dict.fromkeys([accepted[-1], accepted[len(accepted) // 2], text]):
        private = anonymize(script, os.environ)
        alone = _Runner(zygote, zygote.folder, timeout)(private)
        if (stands_alone := _same(alone, wanted)) or _same(run(script), wanted):
            break
    failure = alone.attempt if stands_alone else wanted.attempt
    with zygote.spawn({}, cold=True) as child:
        system = child.call(probes.system_information)
    found = fits([Failure(failure.message, f"{script}\n{failure.details}")], ledger, installed("jax"))
    return Reduced(private if stands_alone else script, failure, found, system, stands_alone)
