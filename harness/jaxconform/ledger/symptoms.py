"""The regular expressions of the ledger, which must neither match everything nor run for ever."""

import re
import signal
import threading
from types import FrameType

_CPU_SECONDS = 1.0
_UNRELATED = (
    "ZeroDivisionError: float division by zero",
    "Crash: killed by SIGBUS\nFatal Python error: Bus error",
    "Timeout: killed by SIGKILL after 120 s",
)


class TooSlow(Exception):
    pass


def compile_symptom(text: str) -> re.Pattern[str]:
    try:
        symptom = re.compile(text, re.DOTALL)
    except RecursionError:
        raise ValueError("symptom is nested too deeply for a regular expression") from None
    except (re.error, OverflowError) as error:
        raise ValueError(f"symptom is not a regular expression: {error}") from None
    try:
        if search(symptom, "") or all(search(symptom, message) for message in _UNRELATED):
            raise ValueError("symptom matches any message, so it would hide any failure; quote the real one")
    except TooSlow as error:
        raise ValueError(str(error)) from None
    return symptom


def _give_up(number: int, frame: FrameType | None) -> None:
    raise TooSlow(
        f"symptom takes over {_CPU_SECONDS:g} s to search one message; "
        r"take out the repeat within a repeat, as in (\w+\s?)+"
    )


def search(symptom: re.Pattern[str], message: str) -> re.Match[str] | None:
    """`re` has no time limit, but it lets a signal in. This timer counts CPU time, so load cannot trip it."""
    if threading.current_thread() is not threading.main_thread():
        return symptom.search(message)
    before = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    try:
        return symptom.search(message)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
