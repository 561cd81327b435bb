"""Which known bugs fit a failure, and how well.

A ledger symptom is written to judge one case, where "wrong values" is enough. With no case to go by, the
message has to be distinctive, or else the traceback has to pass through what the bug is about.
"""

import ast
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from jaxconform.declare.law import CORPUS
from jaxconform.explain.logs import Failure, failures_in
from jaxconform.explain.ordinary import ORDINARY
from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.locations import CASES

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_NAME_IN_CODE = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]")
_DISTINCTIVE = 4
"""Words that a symptom must insist on. A name out of JAX's code counts for all of them."""
_EVERYWHERE = frozenset({"jax", "jnp", "lax", "np", "jit", "random", "array", "shape", "dtype", "sharding"})


@dataclass(frozen=True)
class Fit:
    entry: Entry
    seen: str
    """The part of the message that its symptom matches."""
    distinctive: bool
    """The message alone points to it."""
    clues: tuple[str, ...]
    """What the bug is about, as far as the traceback names it too."""
    weight: int


def _weight(symptom: re.Pattern[str], seen: str) -> int:
    """How much of the text the symptom insists on, less what any faulty program could have said."""
    weight = 0
    for word in set(_WORD.findall(ORDINARY.sub(" ", seen))):
        if not symptom.search(re.sub(rf"(?<![A-Za-z]){word}(?![A-Za-z])", "q" * len(word), seen)):
            weight += _DISTINCTIVE if _NAME_IN_CODE.search(word) else 1
    return weight


@functools.cache
def _subjects(name: str, title: str) -> frozenset[str]:
    """The functions that both a bug's title and its script name."""
    script = CASES / CORPUS / f"{name}.py"
    if not script.is_file():
        return frozenset(word for word in _WORD.findall(title) if "_" in word)
    nodes = list(ast.walk(ast.parse(script.read_bytes())))
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.name for node in nodes if isinstance(node, ast.alias)}
    return frozenset(used.intersection(_WORD.findall(f"{title} {name.replace('_', ' ')}")) - _EVERYWHERE)


def _fit(entry: Entry, failure: Failure, words: set[str]) -> Fit | None:
    # A terminal or a mail program may have wrapped the message, and a log may go on after it.
    forms = (failure.message, " ".join(failure.message.split()), failure.message.partition("\n")[0])
    clauses = {clause.symptom: clause for clause in entry.clauses}.values()
    matches = [match for clause in clauses for form in forms if (match := clause.search(form))]
    if not matches:
        return None
    weight, seen = max((_weight(match.re, match[0]), match[0]) for match in matches)
    subjects = _subjects(entry.name, entry.title)
    clues = tuple(sorted(subjects & words))
    if entry.name in words:
        return Fit(entry, seen, True, clues, weight + 100)
    if weight >= _DISTINCTIVE and not failure.handled:
        return Fit(entry, seen, True, clues, weight)
    passes_through = bool(subjects) and subjects <= set(_WORD.findall(failure.context))
    return Fit(entry, seen, False, clues, weight) if passes_through or len(clues) >= 2 else None


def fits(failures: Iterable[Failure], ledger: Ledger, release: str | None) -> list[Fit]:
    """The best first. A bug that the release lacks fits only by a distinctive message."""
    ranked = []
    for position, failure in enumerate(failures):
        words = set(_WORD.findall(f"{failure.context} {failure.message}"))
        for entry in ledger.entries.values():
            if (fit := _fit(entry, failure, words)) is None:
                continue
            absent = release is not None and not entry.shows_on(release)
            if fit.distinctive or not absent:
                rank = (not fit.distinctive, fit.weight < 100, absent, position, -len(fit.clues), -fit.weight)
                ranked.append((rank, fit))
    best: dict[str, Fit] = {}
    for _, fit in sorted(ranked, key=lambda pair: pair[0]):
        best.setdefault(fit.entry.name, fit)
    return list(best.values())


def looks_like(text: str, ledger: Ledger, release: str | None, traceback: str = "") -> str:
    """A sentence that names the bugs that fit a log, or a message and its traceback. It may be empty."""
    found = fits([Failure(text, traceback)] if traceback else failures_in(text), ledger, release)
    names = [fit.entry.name for fit in found if fit.distinctive == found[0].distinctive][:3]
    if not names:
        return ""
    return f"It {'looks like' if found[0].distinctive else 'may be'} {' or '.join(names)}."
