"""Failures in a law's other threads, which Python would only print or drop."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any
from unittest import mock


def _join_new(before: set[threading.Thread]) -> None:
    """The workers of a pool wait for more work for ever, so they are left."""
    for thread in set(threading.enumerate()) - before:
        module = getattr(getattr(thread, "_target", None), "__module__", None) or ""
        if not thread.daemon and not module.startswith("concurrent.futures"):
            thread.join()


@contextlib.contextmanager
def failures_in_threads_raised() -> Iterator[None]:
    """Waits for the block's threads. Raises what ended one, or a failed assertion in a future never read."""
    uncaught: list[BaseException] = []
    unread: dict[Future[Any], BaseException] = {}
    set_exception = Future.set_exception

    def note_uncaught(details: threading.ExceptHookArgs) -> None:
        if details.exc_value is not None and not isinstance(details.exc_value, SystemExit):
            uncaught.append(details.exc_value)

    def note_failure(future: Future[Any], error: BaseException | None) -> None:
        if isinstance(error, AssertionError):
            unread[future] = error
        set_exception(future, error)

    def reading(method: Any) -> Any:
        def read(future: Future[Any], timeout: float | None = None) -> Any:
            try:
                return method(future, timeout)
            finally:
                unread.pop(future, None)

        return read

    before = set(threading.enumerate())
    readers = {"result": reading(Future.result), "exception": reading(Future.exception)}
    with (
        mock.patch.object(threading, "excepthook", note_uncaught),
        mock.patch.multiple(Future, set_exception=note_failure, **readers),
    ):
        yield
        _join_new(before)
    for error in (*uncaught, *unread.values()):
        raise error
