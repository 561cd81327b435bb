"""Telling whether two failure messages show the same symptom."""

import re

from jaxconform.model import Attempt, FailureKind
from jaxconform.privacy import REMOVED
from jaxconform.text import first_line

_VARYING = (
    (re.compile(r"\w+\.<locals>\."), ""),
    (re.compile(r"(?<![\w.])/[\w./+-]+"), "PATH"),
    (re.compile(r"\b0x[0-9a-f]+\b|\b[0-9a-f]{12,}\b|\d+(\.\d+)?(e[-+]?\d+)?"), "N"),
    (re.compile(r"[(\[][N,\s.x-]*[)\]]"), "(N)"),
)
_NUMPY_DETAIL = re.compile(r"\n\s*(Mismatch|Max abs|ACTUAL|x: |\(shapes|\(dtypes).*", re.DOTALL)


def signature(message: str, kind: FailureKind | None = None) -> str:
    """The start of a message without its numbers, shapes and paths, which vary with the parameters."""
    kind = kind or FailureKind.of_stored(message)
    if kind is FailureKind.HANG:
        return "Timeout"
    if kind is FailureKind.CRASH:
        return message.partition("\n")[0]
    text = first_line(_NUMPY_DETAIL.sub("", message), 1000)
    for pattern, stand_in in _VARYING:
        text = pattern.sub(stand_in, text)
    return text[:120]


def same_symptom(first: Attempt, second: Attempt) -> bool:
    alike = signature(first.message, first.kind) == signature(second.message, second.kind)
    return alike and first.status is second.status


def pattern_for(message: str, kind: FailureKind | None = None) -> str:
    """A ledger symptom that matches this message, and others that differ in numbers and paths."""
    kind = kind or FailureKind.of_stored(message)
    head = message.partition("\n")[0] if kind.ends_process else _NUMPY_DETAIL.sub("", message)
    words = []
    for word in head.split()[:16]:
        words.append(
            r"\S+"
            if re.search(rf"[\d/]|{REMOVED}", word)
            else re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", word[:80])
        )
        if len(word) > 80:
            break
    return r"\s+".join(words)
