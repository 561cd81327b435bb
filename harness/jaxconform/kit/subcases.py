"""Parts of a law that all run, and are judged one by one under the id of their case."""

import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator
from types import FrameType
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
_LONGEST_NAME = 60


class Observer(Protocol):
    """The harness's side. With none installed, every subcase runs and the first failure ends the law."""

    def enter(self, name: str, line: int, index: int = 0, key: object = None, keyed: bool = False) -> bool:
        """Whether the subcase is to run. `key` is its key if it is `keyed`, and else its item."""

    def leave(self, finished: bool) -> None: ...


_observers: list[Observer] = []


def subcases(items: Iterable[T], name: Callable[[T], object] | None = None) -> Iterator[T]:
    """Makes each turn of a `for` loop a subcase, named by `name(item)`, by its key, or by the item itself."""
    return _turns(items, name, sys._getframe(1).f_lineno)


def _turns(items: Iterable[Any], name: Callable[[Any], object] | None, line: int) -> Iterator[Any]:
    keyed = isinstance(items, ItemsView)
    for index, item in enumerate(items):
        if not _observers:
            yield item
            continue
        observer, key = _observers[-1], item[0] if keyed else item
        text = str(name(item)) if name else _name_of(key) or f"#{index + 1}"
        if observer.enter(text, line, index, key, keyed):
            finished = False
            try:
                yield item
                finished = True
            finally:
                observer.leave(finished)


def _name_of(item: object) -> str | None:
    """None for what has no short name that is the same in every process."""
    if type(item) is str:
        return item
    if isinstance(item, tuple | list) and type(item) in (tuple, list):
        parts = [_name_of(part) or "_" for part in item]
        text = f"({', '.join(parts)})" if set(parts) != {"_"} else ""
    elif callable(item):
        text = getattr(item, "__name__", "")
    elif hasattr(item, "dtype") and hasattr(item, "shape") and not isinstance(item, int | float):
        # Printing an array would read it, and a law may be about what that changes.
        text = ""
    else:
        text = str(item)
    usable = 0 < len(text) <= _LONGEST_NAME and not any(part in text for part in ("\n", "0x", "<lambda>"))
    return text if usable else None


class _Skipped(BaseException):
    pass


class subcase:
    """Makes the block of a `with` statement a subcase of this name."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._line = sys._getframe(1).f_lineno
        self._observer = _observers[-1] if _observers else None

    def __enter__(self) -> None:
        self._runs = self._observer is None or self._observer.enter(self._name, self._line)
        if not self._runs:
            self._skip_block(sys._getframe(1))

    def _skip_block(self, frame: FrameType) -> None:
        """A context manager cannot decline its block, but a trace function can raise as the block starts."""

        def stop(frame: FrameType, event: str, argument: object) -> None:
            frame.f_trace_opcodes = False
            raise _Skipped

        self._tracer = sys.gettrace()
        frame.f_trace_opcodes = True
        frame.f_trace = stop
        sys.settrace(lambda *_: None)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if not self._runs:
            sys.settrace(self._tracer)
        elif self._observer is not None:
            self._observer.leave(kind is None)
        return kind is _Skipped
