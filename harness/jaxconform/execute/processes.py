"""Starting and watching child processes, from the side that never imports JAX."""

import contextlib
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from jaxconform.child.calls import SHOW_STACKS, Report, boot_command
from jaxconform.errors import InputError
from jaxconform.model import Attempt, FailureKind, Status
from jaxconform.text import clean, read_ends

T = TypeVar("T")
START_TIMEOUT = 300.0
_POLL_SECONDS = 0.25


class ChildLost(Exception):
    """A child crashed, exited or ran out of time. The message is the symptom."""

    def __init__(self, message: str = "", kind: FailureKind = FailureKind.CRASH) -> None:
        super().__init__(message)
        self.kind = kind

    @property
    def attempt(self) -> Attempt:
        place = _place_of_crash(str(self)) if self.kind is FailureKind.CRASH else ""
        return Attempt(Status.BROKE, str(self), kind=self.kind, place=place)


def _place_of_crash(output: str) -> str:
    """From the stack that Python prints as it dies. A thread of XLA's own has none."""
    stack = output.partition("Current thread")[2].partition("\n\n")[0]
    frames = re.findall(r'File ".*/jax/(?:.*/)?(.*)", line \d+ in (.*)', stack)
    return " < ".join(f"{file}:{function}" for file, function in frames[:2])


class Zygote:
    """The handle of a process that forks children. See `jaxconform.child.zygote`."""

    def __init__(self, env: Mapping[str, str], keep_going: Callable[[], bool] = lambda: True) -> None:
        self.env = env
        self.keep_going = keep_going
        self.folder = Path(tempfile.mkdtemp(prefix="jaxconform-"))
        self._connection, theirs = multiprocessing.Pipe()
        self._ready = False
        with theirs, open(self.folder / "output", "wb") as output:
            # In a session of its own, so that a signal to the job cannot stop it before it has cleaned up.
            self._process = subprocess.Popen(
                boot_command("zygote", theirs.fileno()),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._connection.send(self.folder)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def spawn(self, env: Mapping[str, str | None], cold: bool = False) -> "Child":
        """`env` changes the zygote's own environment, where None removes a variable."""
        self._await_import()
        folder = Path(tempfile.mkdtemp(prefix="", dir=self.folder))
        (folder / "tmp").mkdir()
        (folder / "output").touch()
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            self._connection.send(("spawn", folder, dict(env), cold))
            reduction.send_handle(self._connection, theirs.fileno(), self._process.pid)
            return Child(self, self._connection.recv(), ours, folder)

    def _await_import(self) -> None:
        if self._ready:
            return
        with contextlib.suppress(EOFError, OSError):
            self._ready = self._connection.poll(START_TIMEOUT) and self._connection.recv() == "ready"
        if not self._ready:
            reason = read_ends(self.folder / "output").strip().rpartition("\n")[2]
            raise InputError(f"JAX cannot be imported: {reason or 'the process hung or died without a word'}")

    def ask(self, method: str, pid: int) -> Any:
        """Returns None if the zygote is gone, in which case so are its children."""
        try:
            self._connection.send((method, pid))
            return self._connection.recv()
        except (EOFError, OSError):
            return None

    def close(self) -> None:
        self._connection.close()
        try:
            self._process.wait(10 if self._ready else 0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Child:
    def __init__(self, zygote: Zygote, pid: int, connection: Connection, folder: Path) -> None:
        self._zygote = zygote
        self._pid = pid
        self._connection = connection
        self._folder = folder

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        timeout: float = START_TIMEOUT,
        on_report: Callable[[Any], object] = lambda _: None,
    ) -> T:
        """Calls a module-level function in the child. The child is closed if that raises ChildLost.

        `on_report` gets what the function passes to `jaxconform.child.calls.report`.
        """
        os.truncate(self._folder / "output", 0)
        deadline = time.monotonic() + timeout
        try:
            self._connection.send((function, arguments))
            while isinstance(message := self._receive(deadline, timeout), Report):
                on_report(message.value)
                if time.monotonic() >= deadline:
                    self._end_hang(timeout)
        except (EOFError, OSError):
            output = self.output()
            raise ChildLost(clean(f"Crash: {_describe_end(self.close())}\n{output}".strip())) from None
        value, error = message
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]

    def _receive(self, deadline: float, timeout: float) -> Any:
        while not self._connection.poll(max(0, min(_POLL_SECONDS, deadline - time.monotonic()))):
            if not self._zygote.keep_going():
                raise KeyboardInterrupt
            # A process that the child forked may hold the pipe open after the child has died.
            if self._zygote.ask("has_ended", self._pid) is not False:
                if self._connection.poll():
                    break
                raise EOFError
            if time.monotonic() >= deadline:
                self._end_hang(timeout)
        return self._connection.recv()

    def _end_hang(self, timeout: float) -> NoReturn:
        os.kill(self._pid, SHOW_STACKS)
        time.sleep(_POLL_SECONDS)
        output = self.output()
        self.close()
        message = f"Timeout: killed by SIGKILL after {timeout:g} s\n{output}"
        raise ChildLost(clean(message.strip()), FailureKind.HANG)

    def output(self) -> str:
        """What the last call wrote to stdout and stderr, from Python or from C++."""
        return read_ends(self._folder / "output")

    def close(self) -> int | None:
        if self.closed:
            return None
        code: int | None = self._zygote.ask("end", self._pid)
        self._connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return code

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _describe_end(code: int | None) -> str:
    if code is None:
        return "the supervising process died"
    if code >= 0:
        return f"exited with status {code} before it had finished"
    names = {each.value: each.name for each in signal.Signals}
    return f"killed by {names.get(-code, f'signal {-code}')}"
