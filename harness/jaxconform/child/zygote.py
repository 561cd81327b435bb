"""The zygote: a process that has imported JAX, starts no backend, and forks every other child.

It outlives its parent just long enough to end all of its descendants and remove their files.
"""

import contextlib
import ctypes
import gc
import importlib
import os
import pkgutil
import shutil
import signal
import tempfile
import traceback
import warnings
from collections.abc import Mapping
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from jaxconform.child import calls
from jaxconform.locations import PACKAGE

_PRELOADED = ("jax", "jax.numpy", "numpy.testing", "jaxconform.child.runner", "jaxconform.child.probes")
# Most forks would import these, JAX as it first lowers and laws as they load. A release may lack some.
_LIKELY = (
    "jaxlib.mlir.dialects.mhlo",
    "jaxlib.mlir.dialects.builtin",
    "jax.extend",
    "jax.experimental.compilation_cache.compilation_cache",
    "jax.experimental.multihost_utils",
    "jax.experimental.serialize_executable",
    "jax.extend.random",
    "jax._src.export.serialization",
    "jaxconform.generate.grammar",
    "jaxconform.generate.running",
    "numpy.random",
    "unittest.mock",
)
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def _prctl(option: int, value: int) -> None:
    if prctl := getattr(ctypes.CDLL(None), "prctl", None):
        prctl(option, ctypes.c_ulong(value))


class _Nursery:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._children: set[int] = set()

    def spawn(self, folder: Path, env: Mapping[str, str | None], cold: bool) -> int:
        descriptor = reduction.recv_handle(self._parent)
        with warnings.catch_warnings(action="ignore"):  # Python warns of NumPy's idle threads.
            pid = os.fork()
        if pid == 0:
            try:
                self._become_child(descriptor, folder, env, cold)
            except BaseException:
                traceback.print_exc()
            os._exit(70)
        os.close(descriptor)
        self._children.add(pid)
        return pid

    def _become_child(
        self, descriptor: int, folder: Path, env: Mapping[str, str | None], cold: bool
    ) -> NoReturn:
        os.setpgid(0, 0)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        self._parent.close()
        log = os.open(folder / "output", os.O_WRONLY | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        for name, value in {**env, "TMPDIR": str(folder / "tmp")}.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        tempfile.tempdir = None
        if not cold:
            calls.serve(descriptor)
        os.set_inheritable(descriptor, True)
        command = calls.boot_command("calls", descriptor)
        os.execv(command[0], command)

    def has_ended(self, pid: int) -> bool:
        return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def end(self, pid: int) -> int:
        """Ends a child and whatever it started. Returns its exit code, or minus its signal."""
        self._children.discard(pid)
        code = _kill(pid)
        while orphans := self._orphans():
            for orphan in orphans:
                _kill(orphan)
        return code

    def end_all(self) -> None:
        for pid in list(self._children):
            self.end(pid)

    def _orphans(self) -> set[int]:
        """Descendants that this process adopted as a subreaper, such as those that left their group."""
        try:
            listed = Path(f"/proc/self/task/{os.getpid()}/children").read_text()
        except OSError:
            return set()
        return set(map(int, listed.split())) - self._children


def _kill(pid: int) -> int:
    for send in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def serve(descriptor: int) -> NoReturn:
    parent = Connection(descriptor)
    nursery = _Nursery(parent)
    folder = parent.recv()
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # Collecting during the imports is wasted work, and collecting later would copy every page in each fork.
    gc.disable()
    for module in _PRELOADED:
        importlib.import_module(module)
    kit = pkgutil.iter_modules([str(PACKAGE / "kit")], "jaxconform.kit.")
    for module in (*_LIKELY, *(each.name for each in kit)):
        with contextlib.suppress(Exception):  # A law that needs it will show why.
            importlib.import_module(module)
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)  # Tracing makes many objects and few cycles.
    gc.enable()
    try:
        parent.send("ready")
        while True:
            method, *arguments = parent.recv()
            parent.send(getattr(nursery, method)(*arguments))
    except (EOFError, ConnectionError):
        pass
    finally:
        nursery.end_all()
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
