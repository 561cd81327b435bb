"""The process in which a script is audited: `python -m jaxconform.audit.launch PLAN`.

The script may set variables that JAX reads as it is imported, so nothing here imports JAX before it does.
"""

import contextlib
import faulthandler
import importlib.abc
import os
import pickle
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from jaxconform.audit.records import Observations


@dataclass(frozen=True)
class Plan:
    script: str
    arguments: tuple[str, ...]
    cache: Path
    observations: Path
    check_values: bool
    calls: int | None


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self._name = name
        self._then = then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._name:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                self._then()

            spec.loader.exec_module = exec_module
        return spec


def _show(error: BaseException) -> None:
    """As Python would have, without the audit's own frames."""
    shown = traceback.TracebackException.from_exception(error)
    own = (os.path.dirname(__file__), "<frozen runpy>")
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(own)]
    print("".join(shown.format()), end="", file=sys.stderr)


def main(plan: Plan) -> None:
    seen, owner, lock = Observations(), os.getpid(), threading.Lock()
    stack = contextlib.ExitStack()

    def save() -> None:
        """A crash or a hang then loses nothing that was already known."""
        if os.getpid() == owner:
            with lock:
                partial = plan.observations.with_suffix(".partial")
                partial.write_bytes(pickle.dumps(seen))
                partial.replace(plan.observations)

    def on_import() -> None:
        from jaxconform.audit.cache import redirected
        from jaxconform.audit.hooks import Hooks

        seen.release = sys.modules["jax"].__version__
        stack.enter_context(redirected(plan.cache, seen))
        Hooks(seen, save, plan.check_values, plan.calls).install()
        save()

    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    sys.meta_path.insert(0, _AfterImport("jax", on_import))
    sys.argv = [plan.script, *plan.arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(plan.script)))
    try:
        runpy.run_path(plan.script, run_name="__main__")
    except SystemExit:
        raise
    except BaseException as error:
        if seen.stopped_at is None:
            _show(error)
            sys.exit(1)
    finally:
        # The cache stays redirected for whatever the script's threads and exit handlers still compile.
        _KEPT.append(stack)
        save()


_KEPT: list[contextlib.ExitStack] = []

if __name__ == "__main__":
    main(pickle.loads(Path(sys.argv[1]).read_bytes()))
