"""Making `jax.jit` and `jax.pmap` return watched functions."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

import jax

from jaxconform.audit import features
from jaxconform.audit.records import Function, Observations, is_users
from jaxconform.audit.signatures import Parameters
from jaxconform.audit.watch import Watched, Watcher


class Enough(BaseException):
    """Ends the program. It is no Exception, so that the program's own handlers let it through."""


def _innermost(function: Any) -> Any:
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    return function


def identify(function: Any) -> Function:
    """Libraries such as Equinox jit a wrapper of their own, so the line that asked them to stands for it."""
    inner = _innermost(function)
    name = getattr(inner, "__qualname__", type(inner).__name__).rpartition("<locals>.")[2]
    code = getattr(inner, "__code__", None)
    if code and is_users(code.co_filename):
        return Function(name, f"{os.path.basename(code.co_filename)}:{code.co_firstlineno}")
    frame: Any = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename) and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame is None:
        return Function(name, "a library", of_library=True)
    file = frame.f_code.co_filename
    return Function(name, f"{os.path.basename(file)}:{frame.f_lineno}", of_library=not is_users(file))


class Hooks:
    def __init__(self, seen: Observations, saved: Callable[[], None], check: bool, calls: int | None) -> None:
        self._seen = seen
        self._saved = saved
        self._check = check
        self._calls = calls
        self._watchers: dict[tuple[str, str], Watcher] = {}

    def watch(self, jitted: Any, function: Any, settings: dict[str, Any], kind: str = "jit") -> Watched:
        record = identify(function)
        if record.key not in self._watchers:
            self._seen.functions[record.key] = record
            self._watchers[record.key] = Watcher(record, self._seen, self._saved, self._check)
        watcher = self._watchers[record.key]
        watcher.record.features |= features.of_settings(record.name, settings)
        if kind == "pmap":
            watcher.record.features |= (
                {kind} if settings.get("axis_name") else {kind, "pmap with no axis name"}
            )

        def after() -> None:
            if self._calls and watcher.record.calls >= self._calls and not record.of_library:
                self._seen.stopped_at = record.name
                raise Enough

        return Watched(jitted, Parameters(function, settings), watcher, after)

    def _replacement(self, transform: Callable[..., Any], kind: str) -> Callable[..., Any]:
        @functools.wraps(transform)
        def replaced(*args: Any, **settings: Any) -> Any:
            if not args and "fun" not in settings:
                transform(**settings)  # A JAX that needs the function here says so itself.
                return functools.partial(replaced, **settings)
            # jit accepts any iterable, and this reads each of them a second time.
            settings = {
                key: tuple(each) if inspect.isgenerator(each) else each for key, each in settings.items()
            }
            jitted = transform(*args, **settings)
            if sys._getframe(1).f_globals.get("__name__", "").startswith(("jax.", "jaxconform.")):
                return jitted
            settings = {"axis_name": args[1], **settings} if kind == "pmap" and args[1:] else settings
            return self.watch(jitted, args[0] if args else settings["fun"], settings, kind)

        return replaced

    def install(self) -> None:
        vars(jax).update({kind: self._replacement(getattr(jax, kind), kind) for kind in ("jit", "pmap")})
        if (module := sys.modules.get("jax.experimental.pjit")) is None:
            from jax.experimental import pjit as module
        if "pjit" in vars(module):
            vars(module)["pjit"] = self._replacement(vars(module)["pjit"], "jit")
