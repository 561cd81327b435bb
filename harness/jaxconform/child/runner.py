"""Running one case in this process."""

import contextlib
import dataclasses
import os
import resource
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from unittest import mock

from jaxconform.child import calls, shadow
from jaxconform.child.evidence import place_in_jax, wrong_values
from jaxconform.child.placement import misplacement, started_clients
from jaxconform.child.subcases import tracked
from jaxconform.child.threads import failures_in_threads_raised
from jaxconform.declare.catalog import load_file
from jaxconform.declare.corpus import CANNOT_TELL as CANNOT_TELL
from jaxconform.declare.corpus import run_as_main
from jaxconform.declare.has import first_lack
from jaxconform.declare.law_file import deprecations_allowed
from jaxconform.declare.source import CaseSource
from jaxconform.kit.control import ControlFailed
from jaxconform.model import Attempt, Case, FailureKind, Isolation, Status, Subcase
from jaxconform.text import clean

_OWN_FRAMES = (__name__, "jaxconform.declare.", "runpy")
_MEMORY_LIMIT_KIB = 450 * 1024
"""How much a shared process may grow before it is replaced. JAX's caches never shrink."""
_first_size: list[int] = []


def prepare(case: Case) -> None:
    """Does the slow start-up that should not count against the case's time limit."""
    load_file(case.file)


def lack(case: Case) -> Attempt | None:
    with deprecations_allowed(case.file):
        reason = first_lack(load_file(case.file)[case.law].needs, case.params, case.backend)
    reason = reason or (shadow.lack() if case.is_shadowed else None)
    return Attempt(Status.UNSUPPORTED, clean(reason)) if reason else None


def resume(case: Case, after: Subcase | None) -> Attempt:
    """Runs the subcases that follow that one, and tells the parent of each."""
    with tracked(after, calls.report):
        return run(case)


def run(case: Case, on_error: Callable[[BaseException], object] = lambda _: None) -> Attempt:
    started = _cpu_seconds()
    shared = case.isolation is Isolation.WARM
    before = _shared_state() if shared else None
    source = load_file(case.file)[case.law]
    launch_failed = False
    gpus = shadow.Shadow(calls.report)
    try:
        with gpus.cast() if case.is_shadowed else contextlib.nullcontext(), _rotation(case):
            attempt = _run(source, case)
    except BaseException as error:
        on_error(error)
        attempt = _failure(error)
        # A launch that fails on some devices can leave the others waiting, which would hang the next case.
        launch_failed = type(error).__name__ in ("XlaRuntimeError", "JaxRuntimeError")
    streams_lost = not _flush_streams()
    spoiled = shared and (launch_failed or streams_lost or _shared_state() != before or _has_outgrown_limit())
    return dataclasses.replace(attempt, cpu_seconds=_cpu_seconds() - started, spoiled=spoiled)


@contextlib.contextmanager
def _rotation(case: Case) -> Iterator[None]:
    if not case.unrotated:
        yield
        return
    from jaxconform.kit import meshes

    real = meshes.device_grid
    with mock.patch.object(meshes, "device_grid", lambda shape, shift=0: real(shape)):
        yield


def _flush_streams() -> bool:
    """False if the law closed one."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
        for descriptor in (1, 2):
            os.fstat(descriptor)
    except (AttributeError, OSError, ValueError):
        return False
    return True


def run_text(script: str) -> Attempt:
    """Runs a script that is to stand on its own."""
    path = Path(tempfile.mkdtemp(), "repro.py")
    path.write_text(script, encoding="utf-8")
    return run_file(path)


def run_file(path: Path, on_error: Callable[[BaseException], object] = lambda _: None) -> Attempt:
    try:
        return Attempt(Status.UNSUPPORTED if run_as_main(path).cannot_tell else Status.HELD)
    except BaseException as error:
        on_error(error)
        return _failure(error)


def _run(source: CaseSource, case: Case) -> Attempt:
    with _configured(source.options(case.params)):
        with deprecations_allowed(case.file), failures_in_threads_raised():
            ending = source.run(case)
        if ending.cannot_tell:
            return Attempt(Status.UNSUPPORTED)
        held = Attempt(Status.HELD, fingerprint=ending.fingerprint and clean(ending.fingerprint))
        return _misplaced(case, ending.values) or held


def _configured(options: Mapping[str, object]) -> contextlib.AbstractContextManager[None]:
    # The kit imports JAX, which a cold script must be the first to do.
    if not options:
        return contextlib.nullcontext()
    from jaxconform.kit.settings import configured

    return configured(**options)


def _misplaced(case: Case, values: Sequence[object]) -> Attempt | None:
    if "jax" not in sys.modules or not started_clients():
        return None
    # A law about choosing backends ends on one of its own choice.
    platforms = sys.modules["jax"].config.jax_platforms
    if case.isolation is not Isolation.WARM and platforms != case.backend.platforms:
        return None
    try:
        problem = misplacement(case.backend.host, values)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
    return Attempt(Status.UNCLEAR, clean(f"Placement check failed: {problem}")) if problem else None


def _failure(error: BaseException) -> Attempt:
    below_harness = error.__traceback__
    while below_harness and below_harness.tb_frame.f_globals.get("__name__", "").startswith(_OWN_FRAMES):
        below_harness = below_harness.tb_next
    details = clean("".join(traceback.format_exception(type(error), error, below_harness)))
    try:
        text = str(error)
    except UnicodeError as undecodable:
        text = f"(a message that is not text: {undecodable})"
    if isinstance(error, ControlFailed):
        return Attempt(Status.UNCLEAR, clean(f"Control failed: {text}"), details)
    kind = FailureKind.WRONG_VALUE if isinstance(error, AssertionError) else FailureKind.ERROR
    message = clean(f"{type(error).__name__}: {text}")
    values, place = clean(wrong_values(error), 500), clean(place_in_jax(error))
    return Attempt(Status.BROKE, message, details, kind=kind, values=values, place=place)


def _shared_state() -> object:
    import jax
    from jax._src import config

    # The trace context holds the current mesh, which is no option.
    return dict(jax.config.values), config.trace_context(), dict(os.environ), os.getcwd()


def _has_outgrown_limit() -> bool:
    size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _first_size[:] = _first_size or [size]
    return size - _first_size[0] > _MEMORY_LIMIT_KIB


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
