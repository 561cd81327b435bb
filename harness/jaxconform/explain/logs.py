"""Finding the failures in a log: exceptions, warnings and crashes, each with what led up to it."""

import dataclasses
import re
from dataclasses import dataclass

SIZE_LIMIT = 16 * 2**20
FAILURE_LIMIT = 100
"""Distinct failures that are kept, from the end of the log."""
_MESSAGE_LINES, _CONTEXT_LINES = 40, 200
_LINE_LIMIT, _MESSAGE_LIMIT, _CONTEXT_LIMIT = 2_000, 4_000, 50_000

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Launchers and CI services put a rank or a time before each line, so these are not tied to its start.
_CLASS = r"\b(?:[A-Z]\w{0,60})?(?:Error|Exception|Warning)"
_RAISED = re.compile(rf"(?<!except )(?:{_CLASS}: |(?<!\.){_CLASS}:?\s*$)")
_TRACEBACK = "Traceback (most recent call last)"
_SIGNALS = {
    "SIGABRT": re.compile(r"Check failed|\bAborted\b|SIGABRT|\bF\d{4} \d\d:\d\d|: F \S+:\d+\]"),
    "SIGSEGV": re.compile(r"Segmentation fault|SIGSEGV"),
}


@dataclass(frozen=True)
class Failure:
    message: str
    """In the form that the ledger's symptoms are written for."""
    context: str = ""
    """The traceback, or whatever else says what the program was doing."""
    handled: bool = False
    """It was caught, and another one followed."""


def _exception(lines: list[str], number: int, column: int) -> Failure:
    after = [lines[number][column:]]
    for line in lines[number + 1 : number + _MESSAGE_LINES]:
        if _TRACEBACK in line or _RAISED.search(line):
            break
        after.append(line)
    before = "\n".join(lines[max(0, number - _CONTEXT_LINES) : number])
    handled = any("During handling of the above exception" in line for line in after)
    return Failure("\n".join(after)[:_MESSAGE_LIMIT], before.rpartition(_TRACEBACK)[2], handled)


def _crash(lines: list[str], number: int, signal: str) -> Failure:
    """The reason may stand before or after the line that tells of the crash."""
    around = "\n".join(lines[max(0, number - 3) : number + _MESSAGE_LINES])
    context = "\n".join(lines[max(0, number - _MESSAGE_LINES) : number + _CONTEXT_LINES])
    return Failure(f"Crash: killed by {signal}\n{around}"[:_MESSAGE_LIMIT], context)


def failures_in(log: str) -> list[Failure]:
    """The last one first. Text with no exception or crash in it is taken for a piece of a message."""
    lines = [line[:_LINE_LIMIT] for line in _COLOUR.sub("", log).splitlines()]
    found: dict[str, Failure] = {}
    for number in reversed(range(len(lines))):
        line = lines[number]
        if raised := _RAISED.search(line):
            # Every rank of a job prints the same error, with its own numbers.
            key = re.sub(r"\d+", "", line[raised.start() :])
            if key not in found:
                found[key] = _exception(lines, number, raised.start())
            elif "JaxStackTraceBeforeTransformation" in line and len(found[key].context) < _CONTEXT_LIMIT:
                # An error in a transformed function is shown twice, and only this one has its source.
                source = _exception(lines, number, raised.start()).context
                found[key] = dataclasses.replace(found[key], context=f"{source}\n{found[key].context}")
        for signal, pattern in _SIGNALS.items():
            if pattern.search(line) and (key := signal + re.sub(r"\d+", "", line)) not in found:
                found[key] = _crash(lines, number, signal)
        if len(found) >= FAILURE_LIMIT:
            break
    return list(found.values()) or [Failure("\n".join(lines[-_CONTEXT_LINES:])[-_MESSAGE_LIMIT:])]


def telling_line(output: str) -> str:
    """JAX ends its tracebacks with a line of boilerplate, so an exception's own line is preferred."""
    lines = [line for line in output.split("\n") if line.strip()]
    errors = [line for line in lines if line.partition(":")[0].endswith(("Error", "Exception", "ERROR"))]
    fatal = [line for line in lines if "Check failed" in line]
    return (errors or fatal or lines or [""])[-1]
