"""From what two runs observed to the report. What was seen is kept apart from what may apply."""

from collections import defaultdict
from dataclasses import dataclass, field

from jaxconform.audit.patterns import Match, Matcher, Sign
from jaxconform.audit.records import Function, Observations, Values
from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.report.bugs import by_harm, describe_bug, harm_of
from jaxconform.report.document import Document, Item, Section, to_terminal
from jaxconform.text import plural

_SHOWN = 15
"""Functions with nothing to report, past which they are only counted."""


@dataclass(frozen=True)
class Audit:
    release: str
    functions: list[Function]
    cache: dict[tuple[str, str], str]
    """What a second process would find, for each function's key."""
    seen: dict[str, list[str]] = field(default_factory=dict)
    """The known bugs that showed, each with the evidence."""
    may_apply: dict[str, list[str]] = field(default_factory=dict)
    """The known bugs that a program matches but was not seen to meet, each with the functions."""
    entries: dict[str, Entry] = field(default_factory=dict, repr=False)

    @property
    def wrong(self) -> list[Function]:
        return [each for each in self.functions if _values(each) is Values.DIFFERENT]

    @property
    def passed(self) -> bool:
        return not self.wrong and not self.seen

    def verdict(self) -> str:
        if self.passed:
            unchecked = sum(_values(each) is Values.NOT_CHECKED for each in self.functions)
            but = f", but the values of {plural(unchecked, 'function')} were not checked" if unchecked else ""
            return f"No wrong value and no known bug was seen{but}."
        wrong = [f"{plural(len(self.wrong), 'function')} with wrong values"] if self.wrong else []
        bugs = [plural(len(self.seen), "known bug")] if self.seen else []
        return f"Seen: {'; '.join(wrong + bugs)}."

    def document(self, ending: str = "") -> Document:
        noted = [each for each in self.functions if each.reasons or each in self.wrong]
        shown = [*noted, *[each for each in self.functions if each not in noted][:_SHOWN]]
        functions = [self._item(each) for each in shown]
        if rest := len(self.functions) - len(shown):
            functions.append(Item(f"and {rest} more, each compiled once"))
        seen = [
            describe_bug(entry, self.release, tuple(self.seen[entry.name]))
            for entry in by_harm(map(self.entries.__getitem__, self.seen))
        ]
        possible = [self._possible(entry) for entry in by_harm(map(self.entries.__getitem__, self.may_apply))]
        return Document(
            ending or self.verdict(),
            [f"JAX {self.release}, {plural(len(self.functions), 'jitted function')}"],
            [
                Section("Functions", functions),
                Section("Seen here", seen),
                Section("May apply, not seen", possible),
            ],
        )

    def _possible(self, entry: Entry) -> Item:
        advice = f" Workaround: {entry.workaround}" if entry.workaround else ""
        where = f"In {', '.join(self.may_apply[entry.name])}.{advice}"
        return Item(f"{entry.name} ({harm_of(entry)}): {entry.title}", (where,))

    def _item(self, function: Function) -> Item:
        counts = (function.calls, "call"), (function.traces, "trace"), (function.compilations, "compilation")
        again = [f"Compiled {count} more because {why}" for why, count in function.reasons.items()]
        return Item(
            f"{function.name} ({function.place}): {', '.join(plural(*each) for each in counts if each[0])}",
            (*again, f"Values: {_describe_values(function)}", f"Cache: {self.cache[function.key]}"),
        )

    def __str__(self) -> str:
        return to_terminal(self.document())


def _values(function: Function) -> Values:
    return function.comparison.values if function.comparison else Values.NOT_CHECKED


def _describe_values(function: Function) -> str:
    detail = function.comparison.detail if function.comparison else "no call of it was seen"
    return {
        Values.ONE_DEVICE: "it runs on one device.",
        Values.NOT_CHECKED: f"not checked, since {detail}.",
        Values.SAME: f"the same {detail}, in {plural(function.compared_calls, 'call')}.",
        Values.DIFFERENT: f"WRONG. {detail}",
    }[_values(function)]


def _cache(first: Function, second: Function | None) -> tuple[str, Sign | None, bool]:
    """What a second process finds, the sign of a bug in that, and whether the cache was seen to work."""
    if not first.cache_requests:
        return (
            "not used, since it is off." if first.compilations else "nothing of its own was compiled.",
            None,
            False,
        )
    if first.cache_writes + first.cache_hits < first.cache_requests:
        return "never written, so every process compiles it.", Sign.NEVER_CACHED, False
    if second is None or not second.cache_requests:
        return "written; no second run compiled it.", None, False
    if second.cache_hits == second.cache_requests:
        return "a second process hits.", None, True
    if second.constants != first.constants or second.compilations != first.compilations:
        return (
            "a second process misses, since its shapes or the values that it closes over differ.",
            None,
            False,
        )
    return "a second process misses, though its program is the same.", Sign.CACHE_MISS, False


def _struck(match: Match, function: Function, sign: Sign | None) -> bool:
    if match.shows is not Sign.WRONG_VALUE:
        return sign is not None and match.shows is sign
    if function.comparison is None or function.comparison.values is not Values.DIFFERENT:
        return False
    return function.comparison.culprit in match.suspects


def _ruled_out(match: Match, function: Function, sign: Sign | None, hits: bool) -> bool:
    if match.shows is Sign.WRONG_VALUE:
        blamed_other = function.comparison is not None and function.comparison.culprit is not None
        return blamed_other or _values(function) in (Values.SAME, Values.ONE_DEVICE)
    return match.shows is not None and (hits or sign not in (None, match.shows))


def conclude(first: Observations, second: Observations | None, ledger: Ledger) -> Audit:
    release = first.release or "0"
    used = [each for each in first.functions.values() if each.compilations or each.traces]
    # What a library jits for itself matters only if it goes wrong, or if there is nothing else.
    functions = [each for each in used if not each.of_library or _values(each) is Values.DIFFERENT] or used
    matcher = Matcher(ledger, release)
    seen, may_apply, cache = defaultdict(list), defaultdict(list), {}
    for function in functions:
        cache[function.key], sign, hits = _cache(
            function, second.functions.get(function.key) if second else None
        )
        features = function.features | ({"persistent cache"} if first.uses_cache else set())
        for match in matcher.matches(function, features):
            of_cache = match.shows in (Sign.NEVER_CACHED, Sign.CACHE_MISS)
            struck = _struck(match, function, sign)
            # A fault of the persistent cache costs nothing to a program that has none.
            if struck and (first.uses_cache or not of_cache):
                seen[match.bug].append(f"Seen in {function.name} ({function.place}): {match.shows}")
            elif struck or not (
                _ruled_out(match, function, sign, hits) or (of_cache and not first.uses_cache)
            ):
                may_apply[match.bug].append(function.name)
    possible = {bug: names for bug, names in may_apply.items() if bug not in seen}
    return Audit(release, functions, cache, dict(seen), possible, ledger.entries)
