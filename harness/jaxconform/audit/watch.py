"""Standing between a program and its jitted functions, to count what JAX does and check what it returns."""

import collections
import concurrent.futures
import contextlib
import functools
import threading
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import jax.monitoring
from jax._src import core

from jaxconform.audit import features
from jaxconform.audit.records import Comparison, Function, Observations, Values
from jaxconform.audit.signatures import Parameters, Signature
from jaxconform.audit.sites import sites_of
from jaxconform.audit.values import SIZE_LIMIT, Checker, Copy
from jaxconform.text import first_line

T = TypeVar("T")
_COMPILED = "/jax/core/compile/backend_compile_duration"
_TRACED = "/jax/core/compile/jaxpr_trace_duration"
_CACHE = "/jax/compilation_cache/"
_CHECKED_CALLS = (1, 2, 10, 100, 1000)
"""The first call alone would not do: zeros in a fresh model hide many faults."""
_CHECKED_PROGRAMS = 4
_REASONS = 5
_NOT_TWICE = {
    "pmap": "it is a pmap, which says what each device does",
    "io_callback": "it has an io_callback, which must not run twice",
    "rng_uniform": "it draws from a stateful generator",
}
_thread = threading.local()


def _count(event: str, *_: object, **facts: object) -> None:
    # JAX compiles these to move arguments into place.
    is_helper = any(name in str(facts.get("fun_name")) for name in ("_multi_slice", "_identity_fn"))
    if not is_helper and (events := getattr(_thread, "events", None)) is not None:
        events[event] += 1


@functools.cache
def _listen() -> None:
    jax.monitoring.register_event_listener(_count)
    jax.monitoring.register_event_duration_secs_listener(_count)


@contextlib.contextmanager
def _counting() -> Iterator[collections.Counter[str]]:
    _thread.events = events = collections.Counter[str]()
    try:
        yield events
    finally:
        _thread.events = None


def _aside(function: Callable[[], T]) -> T:
    """Runs it in a thread, which has neither the program's current mesh nor its other contexts."""
    x64 = jax.config.values["jax_enable_x64"]

    def guarded() -> T:
        if jax.config.values["jax_enable_x64"] != x64:
            raise ValueError("it runs in a scope of 64-bit mode")
        with (
            jax.transfer_guard("allow"),
            jax.debug_nans(False),
            jax.debug_infs(False),
            jax.numpy_dtype_promotion("standard"),
            jax.numpy_rank_promotion("allow"),
        ):
            return function()

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(guarded).result()


@dataclass(eq=False)
class _Program:
    signature: Signature
    jaxpr: Any = None
    checker: Checker | None = None
    calls: int = 0
    sharded: bool = False
    obstacle: str = ""
    """Why its values cannot be checked."""


class Watcher:
    """Of one function. It outlives the jitted objects, since a program may make a new one for each call."""

    def __init__(self, record: Function, seen: Observations, saved: Callable[[], None], check: bool) -> None:
        _listen()
        self.record = record
        self._seen = seen
        self._saved = saved
        self._check = check
        self._programs: dict[Signature, _Program] = {}
        self._last: Signature | None = None
        self._reasons: dict[str, str] = {}

    def call(self, jitted: "Watched", run: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if getattr(_thread, "events", None) is not None:
            return run(*args, **kwargs)  # It is part of another function's program.
        if not core.trace_state_clean():
            with self.working("it is called under a transformation"):
                result = run(*args, **kwargs)
            self._note(Comparison(Values.NOT_CHECKED, "it is called under a transformation"))
            self.record.calls += 1
            return result
        try:
            signature, leaves = jitted.parameters.split(args, kwargs)
            program = self._programs.setdefault(signature, _Program(signature))
        except Exception:
            return run(*args, **kwargs)  # JAX has its own words for an argument that it refuses.
        reason = self._reason(program, jitted, kwargs)
        program.calls += 1
        self.record.calls += 1
        with self.working(reason) as events:
            if program.calls == 1 or not jitted.called:
                self._trace(program, jitted, args, kwargs)
                events.pop(_TRACED, None)
            jitted.called = True
            inputs = self._copies(program, leaves)
            result = run(*args, **kwargs)
            self.record.traces += bool(
                events[_TRACED] and events[_COMPILED] and program.calls > 1 and not reason
            )
        if inputs is not None or program.calls == 1:
            self._inspect(program, leaves, inputs, result)
        return result

    @contextlib.contextmanager
    def working(self, reason: str) -> Iterator[collections.Counter[str]]:
        """Puts down to this function whatever JAX compiles meanwhile."""
        with _counting() as events:
            yield events
        if not events[_COMPILED]:
            return
        record = self.record
        if record.compilations:
            reason = reason or "the same arguments met another configuration, or cleared caches"
            if reason in record.reasons or len(record.reasons) < _REASONS:
                record.reasons[reason] = record.reasons.get(reason, 0) + 1
        record.compilations += 1
        record.cache_requests += events[f"{_CACHE}compile_requests_use_cache"]
        record.cache_hits += events[f"{_CACHE}cache_hits"]
        record.cache_writes += events[f"{_CACHE}cache_misses"]
        self._saved()

    def _reason(self, program: _Program, jitted: "Watched", kwargs: Mapping[str, Any]) -> str:
        """Why this call would compile, if it does."""
        last, self._last = self._last, program.signature
        if last is None:
            return ""
        if program.calls:
            return "" if jitted.called else "jit was applied to a new function object"
        if program.signature.retypes_keyword(last, kwargs):
            self.record.features.add("static keyword of two types")
        try:
            kind, example = program.signature.change_from(last)
        except Exception:
            return "its arguments changed"  # Some pytrees cannot be rebuilt around stand-in leaves.
        return self._reasons.setdefault(kind, f"{kind}: {example}" if example else kind)

    def _trace(self, program: _Program, jitted: "Watched", args: Any, kwargs: Any) -> None:
        """JAX keeps this trace for the call itself, so the user's Python runs no more often than it would."""
        try:
            jaxpr = jitted.jitted.trace(*args, **kwargs).jaxpr
        except Exception:
            return
        known = (each.jaxpr for each in self._programs.values() if each.jaxpr is not None)
        self.record.traces += not any(each.eqns is jaxpr.eqns for each in known)
        if program.jaxpr is None:
            self.record.features |= features.of_program(jaxpr)
            self.record.sites |= sites_of(jaxpr)
            with contextlib.suppress(Exception):
                self.record.constants.add(_aside(lambda: features.constants_digest(jaxpr)))
        if program.jaxpr is None or program.jaxpr.eqns is not jaxpr.eqns:
            program.checker = None
        program.jaxpr = jaxpr

    def _obstacle(self, program: _Program, leaves: list[Any]) -> str | None:
        if obstacle := next((why for name, why in _NOT_TWICE.items() if name in self.record.features), None):
            return obstacle
        if program.jaxpr is None:
            return "JAX does not hand over its program"
        if any("Ref" in type(each).__name__ for each in program.jaxpr.in_avals) or any(
            "Write" in type(each).__name__ for each in program.jaxpr.effects
        ):
            return "it changes mutable arrays"
        if any(not getattr(each, "is_fully_addressable", True) for each in leaves):
            return "its arrays span several processes"
        avals = (*program.jaxpr.in_avals, *program.jaxpr.out_avals)
        if sum(each.size * each.dtype.itemsize for each in avals if hasattr(each, "dtype")) > SIZE_LIMIT:
            return f"its arguments and results exceed {SIZE_LIMIT >> 30} GiB"
        return None

    def _copies(self, program: _Program, leaves: list[Any]) -> list[Copy] | None:
        """The arguments of a call that is to be checked, taken before it can donate them."""
        due = self._check and program.calls in _CHECKED_CALLS and (program.calls == 1 or program.sharded)
        found = self.record.comparison and self.record.comparison.values is Values.DIFFERENT
        if not due or found or program not in list(self._programs.values())[:_CHECKED_PROGRAMS]:
            return None
        if jax.device_count() == 1:
            return None
        try:
            if (obstacle := self._obstacle(program, leaves)) is None:
                return _aside(lambda: list(map(Copy.of, leaves)))
        except Exception as error:
            obstacle = first_line(f"{type(error).__name__}: {error}")
        program.obstacle = obstacle
        return None

    def _inspect(self, program: _Program, leaves: list[Any], inputs: list[Copy] | None, result: Any) -> None:
        named = jax.tree_util.tree_leaves_with_path(result)
        outputs = [leaf for _, leaf in named]
        found = features.of_arrays(leaves, outputs)
        self.record.features |= found
        program.sharded = "sharded" in found
        if not program.sharded:
            self._note(Comparison(Values.ONE_DEVICE))
        elif program.obstacle:
            self._note(Comparison(Values.NOT_CHECKED, program.obstacle))
        elif inputs is not None:
            jax.block_until_ready(outputs)  # A failure of the call itself belongs to the program.
            names = [f"result{jax.tree_util.keystr(path)}" for path, _ in named]
            checker = program.checker = program.checker or Checker(program.jaxpr)
            self._seen.checking = self.record.name
            self._saved()
            try:
                comparison = _aside(lambda: checker.compare(inputs, list(map(Copy.of, outputs)), names))
                self.record.compared_calls += 1
            except Exception as error:
                why = f"its program does not run unsplit ({first_line(f'{type(error).__name__}: {error}')})"
                comparison = Comparison(Values.NOT_CHECKED, why)
            if comparison.values is Values.DIFFERENT:
                detail = f"On call {self.record.calls}, {comparison.detail}"
                comparison = Comparison(Values.DIFFERENT, detail, comparison.culprit)
            self._seen.checking = None
            self._note(comparison)
        self._saved()

    def _note(self, comparison: Comparison) -> None:
        old = self.record.comparison
        if old is None or comparison.values.value > old.values.value:
            self.record.comparison = comparison


class _Proxy:
    """It passes for the object that it holds."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_inner"), name)

    def __repr__(self) -> str:
        return repr(self._inner)

    def __reduce__(self) -> Any:
        return (lambda inner: inner, (self._inner,))

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._inner)


class Watched(_Proxy):
    def __init__(
        self, jitted: Any, parameters: Parameters, watcher: Watcher, after: Callable[[], None]
    ) -> None:
        super().__init__(jitted)
        functools.update_wrapper(self, getattr(jitted, "__wrapped__", jitted), updated=())
        self.jitted, self.parameters, self.watcher, self.called = jitted, parameters, watcher, False
        self._after = after

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.through(self.jitted, args, kwargs)

    def __get__(self, owner: object, kind: type | None = None) -> Any:
        return self if owner is None else types.MethodType(self, owner)

    def through(self, run: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        result = self.watcher.call(self, run, args, kwargs)
        self._after()
        return result

    def lower(self, /, *args: Any, **kwargs: Any) -> Any:
        return _Lowered(self.jitted.lower(*args, **kwargs), self)


class _Lowered(_Proxy):
    def __init__(self, lowered: Any, owner: Watched) -> None:
        super().__init__(lowered)
        self._owner = owner

    def compile(self, *args: Any, **kwargs: Any) -> Any:
        with self._owner.watcher.working("it was compiled ahead of time again"):
            compiled = self._inner.compile(*args, **kwargs)
        # Its calls leave out the static arguments, without which the function cannot be traced.
        return compiled if self._owner.parameters.has_static else _Compiled(compiled, self._owner)


class _Compiled(_Proxy):
    def __init__(self, compiled: Any, owner: Watched) -> None:
        super().__init__(compiled)
        self._owner = owner

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._owner.through(self._inner, args, kwargs)
