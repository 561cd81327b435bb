"""Running somebody's program to its end or to a time limit, so that nothing that it started survives."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxconform.text import clean

_GRACE_SECONDS = 15
_OUTPUT_LIMIT = 60_000


@dataclass(frozen=True)
class Ended:
    code: int | None
    """None after a timeout, and negative after a signal."""
    output: str
    seconds: float

    @property
    def how(self) -> str:
        if self.code is None:
            return f"Timeout after {self.seconds:.0f} s"
        if self.code < 0:
            names = {each.value: each.name for each in signal.Signals}
            return f"killed by {names.get(-self.code, f'signal {-self.code}')}"
        return f"exit status {self.code}"


def run_command(
    command: Sequence[str],
    env: Mapping[str, str],
    timeout: float | None,
    last_words: signal.Signals | None = None,
) -> Ended:
    """`last_words` is sent after a timeout, to a program that answers it with its stacks."""
    started = time.monotonic()
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        code = None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(timeout)
            seconds = time.monotonic() - started
            if code is None and last_words:
                process.send_signal(last_words)
                time.sleep(0.5)
        except KeyboardInterrupt:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            raise
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return Ended(code, _end_of(Path(log.name)), seconds)


def _end_of(log: Path) -> str:
    """Its end, where a failure is."""
    with open(log, "rb") as file:
        file.seek(max(0, log.stat().st_size - _OUTPUT_LIMIT))
        return clean(file.read().decode(errors="backslashreplace"), 4 * _OUTPUT_LIMIT)
