"""The report folder of a run in progress. It never shows an earlier run, nor two at once."""

import contextlib
import fcntl
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.model import Run
from jaxconform.report.folder import write_files, write_reports

_NAMES = ("results.json", "junit.xml", "summary.md")
_FREE_SECONDS = 0.5
_SHARE, _SHARE_FOR_FAILURES = 0.02, 0.1
"""How much of a run's time may go into saving its progress."""


class ReportFolder:
    def __init__(self, path: Path) -> None:
        """Takes the folder, and removes an earlier run's reports, which works even on a full disk."""
        self._path = path
        self._writing = threading.Lock()
        self._timer: threading.Timer | None = None
        self._finished = False
        self._started, self._spent = time.monotonic(), 0.0
        write_files(path, {})
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
            self._lock()
            for name in _NAMES:
                (path / name).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to the folder {path}: {error.strerror}") from None

    def _lock(self) -> None:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._descriptor)
            raise InputError(f"another run is writing to {self._path}; choose another --report_dir") from None
        except OSError:
            return  # Some network file systems cannot lock a folder.

    def write(self, run: Run, last: bool = False) -> None:
        with self._writing:
            self._finished = last
            write_reports(run, self._path)

    def save_progress(self, so_far: Callable[[], Run], failed: bool) -> None:
        """For a process that is killed outright. It saves at once if there is time, and otherwise soon."""
        share = _SHARE_FOR_FAILURES if failed else _SHARE
        wait = (self._spent - _FREE_SECONDS) / share - (time.monotonic() - self._started)
        if wait <= 0:
            self._save(so_far)
        elif self._timer is None:
            timer = self._timer = threading.Timer(min(wait, 60), self._save, [so_far])
            timer.daemon = True
            timer.start()

    def _save(self, so_far: Callable[[], Run]) -> None:
        # The last write will say so if the disk is full.
        with self._writing, contextlib.suppress(InputError):
            self._stop_timer()
            if not self._finished:
                started = time.monotonic()
                write_reports(so_far(), self._path)
                self._spent += time.monotonic() - started

    def _stop_timer(self) -> None:
        timer, self._timer = self._timer, None
        if timer is not None:
            timer.cancel()

    def close(self) -> None:
        with self._writing:
            self._finished = True
            self._stop_timer()
        os.close(self._descriptor)
