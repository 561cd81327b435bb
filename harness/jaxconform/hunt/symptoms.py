"""What tells the failure of one generated program from that of another."""

import re
from dataclasses import dataclass

from jaxconform.model import Attempt, FailureKind

_FATAL = re.compile(
    r"^(?:F\d{4} |\S+ \S+: F ).*?(\w+\.(?:cc|h)):\d+\] (.*)|^(LLVM ERROR|terminate called)(.*)", re.MULTILINE
)
_VARYING = (
    (re.compile(r"\b(?:[suf]|bf|c|float|u?int|complex|bfloat|i|ui)\d+\b|\b(?:pred|bool)\b|key<fry>"), "T"),
    (re.compile(r"%[\w.#-]+|\S*/\S+?:\d+(:\d+)?"), "_"),
    (re.compile(r"'[abcuvw]'|\"[abcuvw]\""), "A"),
    (re.compile(r"0x[0-9a-f]+|-?\d+"), "N"),
    (re.compile(r"[(\[{<][^()\[\]{}<>]*[)\]}>]"), ""),
    (re.compile(r"[(\[{<][^()\[\]{}<>]*[)\]}>]"), ""),
    (re.compile(r"\b(psum_scatter|psum|pmax|pmin|pmean|all_gather|all_to_all|ppermute)\b"), "C"),
    (re.compile(r"\s+"), " "),
)
_MANY_CAUSES = re.compile(
    r"hlo[_ ]verifier|Expected instruction to have shape|shape_inference|SIGSEGV|Binary op"
)


@dataclass(frozen=True)
class Symptom:
    kind: FailureKind
    text: str
    specific: bool
    """It names one check in JAX or XLA, so that all programs which show it are taken for one defect."""


def headline(attempt: Attempt) -> str:
    """One line that says what went wrong."""
    first = attempt.message.partition("\n")[0]
    if attempt.kind is FailureKind.CRASH and (fatal := _FATAL.search(attempt.message)):
        return f"{first}: {' '.join(filter(None, fatal.groups()))}"
    if attempt.kind is FailureKind.WRONG_VALUE:
        said = re.search(r"^(wrong values( in a replica)?)$", attempt.message, re.MULTILINE)
        return f"AssertionError: {said[1]}" if said else first
    raiser = re.search(r" \[in \w+\]$", attempt.message)
    words = " ".join(attempt.message[: raiser.start() if raiser else None].split())
    return first if attempt.kind is not FailureKind.ERROR else words[:300] + (raiser[0] if raiser else "")


def symptom_of(attempt: Attempt) -> Symptom:
    assert attempt.kind is not None
    if attempt.kind is FailureKind.HANG:
        return Symptom(attempt.kind, "", specific=False)
    line = headline(attempt)
    text, _, raiser = line.rpartition(" [in ") if attempt.kind is FailureKind.ERROR else (line, "", "")
    for pattern, stand_in in _VARYING:
        text = pattern.sub(stand_in, text)
    if attempt.kind is FailureKind.WRONG_VALUE:
        return Symptom(attempt.kind, " ".join(text.split()[:3]), specific=False)
    is_bare_crash = attempt.kind is FailureKind.CRASH and not _FATAL.search(attempt.message)
    return Symptom(attempt.kind, f"{text[:100]} {raiser}", not (is_bare_crash or _MANY_CAUSES.search(line)))
