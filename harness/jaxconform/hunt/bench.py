"""A worker's processes: one that runs program after program, and fresh ones that confirm findings."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from jaxconform.execute.environment import backend_environment
from jaxconform.execute.processes import Child, ChildLost, Zygote
from jaxconform.generate.program import Program
from jaxconform.generate.script import Script
from jaxconform.hunt import trials
from jaxconform.model import Attempt, Backend, FailureKind

T = TypeVar("T")
_IDLE_SECONDS = 2.5
"""A process that uses no CPU for this long is deadlocked. A slow one is not, however busy the machine."""
_IDLE_TICKS = 2


def _cpu_ticks(pid: int) -> int:
    """Of the process and of the children that it is waiting for."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return int(fields[11]) + int(fields[12]) + sum(_cpu_ticks(int(each)) for each in children)


class Bench:
    def __init__(self, env: dict[str, str], timeout: float, keep_going: Callable[[], bool]) -> None:
        self._timeout, self._keep_going = timeout, keep_going
        self._zygote = Zygote(env, self._watch)
        self._warm: dict[str, tuple[Child, int]] = {}
        self.cpu_seconds = 0.0
        """Of its calls so far."""
        self.primitives: dict[str, bool] = {}
        """Whether each has been used."""
        self.drawn: Program | None = None
        """The last program that a search has begun."""
        self._watched: tuple[int, int, float] | None = None
        """A process, its CPU time, and since when that has stood still."""

    def _watch(self) -> bool:
        if self._watched:
            pid, ticks, since = self._watched
            if abs((now := _cpu_ticks(pid)) - ticks) > _IDLE_TICKS:
                self._watched = pid, now, time.monotonic()
            elif time.monotonic() - since > _IDLE_SECONDS:
                raise ChildLost("Timeout: every thread is waiting", FailureKind.HANG)
        return self._keep_going()

    def _start(self, backend: Backend, searching: bool) -> tuple[Child, int]:
        child = self._zygote.spawn(backend_environment(backend), cold=backend.host != "cpu")
        pid, listed = child.call(trials.start, searching)
        self.primitives = dict.fromkeys(listed, False) | self.primitives
        return child, pid

    def _note(self, report: Program | str) -> None:
        if isinstance(report, Program):
            self.drawn = report
        else:
            self.primitives = self.primitives | {report: True}

    def _call(
        self, process: tuple[Child, int], function: Callable[..., T], *arguments: object
    ) -> T | Attempt:
        child, pid = process
        before = _cpu_ticks(pid)
        self._watched = pid, before, time.monotonic()
        try:
            answer = child.call(function, *arguments, timeout=self._timeout, on_report=self._note)
            self.cpu_seconds += (_cpu_ticks(pid) - before) / os.sysconf("SC_CLK_TCK")
        except ChildLost as lost:
            child.close()
            return lost.attempt
        finally:
            self._watched = None
        if isinstance(answer, Attempt) and answer.spoiled:
            child.close()
        return answer

    def call(self, backend: Backend, function: Callable[..., T], *arguments: object) -> T | Attempt:
        """In the warm process. If that is lost, the answer is how."""
        if backend.host not in self._warm or self._warm[backend.host][0].closed:
            self._warm[backend.host] = self._start(backend, searching=True)
        return self._call(self._warm[backend.host], function, *arguments)

    def check(self, program: Program, backend: Backend) -> Attempt:
        return self.call(backend, trials.check, program, backend)

    def run_alone(self, script: Script, backend: Backend) -> Attempt:
        """In a fresh process, with the compiler's defaults."""
        process = self._start(backend, searching=False)
        with process[0]:
            return self._call(process, trials.run, script)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zygote.close()
