"""What a hunt calls in its child processes."""

import dataclasses
import os
import re
import resource
import time
import traceback
from collections.abc import Sequence

from jaxconform.child import calls
from jaxconform.generate import primitives
from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.features import facts_of
from jaxconform.generate.grammar import Machine, draw
from jaxconform.generate.program import Program
from jaxconform.generate.running import ProgramRaised, Refused, has, run_script
from jaxconform.generate.script import Script, write_script
from jaxconform.model import Attempt, Backend, FailureKind, Stage, Status
from jaxconform.text import clean

_GROWTH_LIMIT_KIB = 400 * 1024
_STEERING = 0.85
"""The share of programs in a costly bug's region that is skipped. The rest may meet its neighbours."""
_NEEDS_A_BACKEND = re.compile(r"(pmap|callback)\(")
_first_size: list[int] = []

Region = frozenset[tuple[str, str]]


def start(searching: bool) -> tuple[int, list[str]]:
    """Returns the process id. A search is quicker to compile, and reports the first use of each primitive."""
    import jax

    if searching and "jax_disable_most_optimizations" in jax.config.values:
        jax.config.update("jax_disable_most_optimizations", True)  # type: ignore[no-untyped-call]
    jax.devices()
    return os.getpid(), primitives.watch(calls.report) if searching else []


def _has_outgrown_limit() -> bool:
    size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _first_size[:] = _first_size or [size]
    return size - _first_size[0] > _GROWTH_LIMIT_KIB


def run(script: Script) -> Attempt:
    started, launch_failed = time.process_time(), False
    try:
        run_script(script)
        attempt = Attempt(Status.HELD)
    except Refused as reason:
        attempt = Attempt(Status.UNSUPPORTED, str(reason), clean(str(reason.__cause__)))
    except AssertionError as error:
        attempt = Attempt(Status.BROKE, clean(f"AssertionError: {error}"), kind=FailureKind.WRONG_VALUE)
    except ProgramRaised as error:
        details = clean("".join(traceback.format_exception(error.__cause__, limit=-4)))
        attempt = Attempt(Status.BROKE, clean(str(error)), details, kind=FailureKind.ERROR)
        # A launch that fails on some devices can leave the others waiting.
        launch_failed = "RuntimeError" in type(error.__cause__).__name__ and "compile" not in str(error)[-60:]
    spoiled = launch_failed or _has_outgrown_limit()
    return dataclasses.replace(attempt, cpu_seconds=time.process_time() - started, spoiled=spoiled)


def check(program: Program, backend: Backend) -> Attempt:
    return run(write_script(evaluate(program), has, backend))


def script_for(program: Program, backend: Backend, hangs: bool) -> Script:
    return write_script(evaluate(program), has, backend, hangs=hangs)


def _is_avoided(trace: Trace, regions: Sequence[Region]) -> bool:
    share = int(trace.program.id, 16) % 100 / 100
    return share < _STEERING and any(map(facts_of(trace).issuperset, regions))


def search(seed: str, family: str, backend: Backend, avoided: Sequence[Region]) -> Attempt | None:
    """Reports the program first, since it may end the process. Returns None if it steers round it."""
    trace = draw(seed, family, Machine(backend.devices, has))
    if avoided and _is_avoided(trace, avoided):
        return None
    calls.report(trace.program)
    script = write_script(trace, has, backend)
    if backend.stage is Stage.COMPILED and _NEEDS_A_BACKEND.search(script.text):
        return Attempt(Status.UNSUPPORTED, "A pmap or a callback needs a backend that has started.")
    return run(script)
