"""Which known bugs go, arrive and stay between two runs."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.model import Run
from jaxconform.report.bugs import by_harm, entry_of, harm_of
from jaxconform.report.changes import Change, Kind
from jaxconform.report.document import Item, Section


@dataclass(frozen=True)
class Upgrade:
    """Each list has the worst harm first."""

    arrive: list[Entry]
    go: list[Entry]
    stay: list[Entry]
    untested: list[Entry]
    """They showed in the old run, and the new one ran none of those cases."""
    with_suite: list[Entry]
    """They show in one run alone, where the two suites differ."""

    def __str__(self) -> str:
        counts = f"{len(self.go)} go, {len(self.arrive)} arrive, {len(self.stay)} stay"
        untested = f", {len(self.untested)} were not tested again" if self.untested else ""
        with_suite = f", {len(self.with_suite)} differ with the suite" if self.with_suite else ""
        return f"Known bugs: {counts}{untested}{with_suite}"


def _showing(run: Run) -> dict[str, set[str]]:
    cases = defaultdict(set)
    for result in run.cases:
        for bug in result.known_bugs:
            cases[bug].add(result.id)
    return cases


def upgrade(found: list[Change], old: Run, new: Run, ledger: Ledger) -> Upgrade:
    before, after = _showing(old), _showing(new)
    ran = {result.id for result in new.cases if result.ran}
    of_suite = {change.result.id for change in found if change.kind is Kind.SUITE}
    # A failure that has since been entered in the ledger did not arrive with the new JAX.
    of_suite |= {result.id for result in old.cases if old.fails(result)} & set().union(*after.values())
    once = {**before, **after}.keys() - (before.keys() & after.keys())
    with_suite = {bug for bug in once if (before.get(bug) or after[bug]) <= of_suite}
    gone = before.keys() - after.keys() - with_suite
    untested = {bug for bug in gone if before[bug].isdisjoint(ran)}
    groups = (after.keys() - before.keys() - with_suite, gone - untested, before.keys() & after.keys())
    return Upgrade(
        *(
            by_harm(entry_of(name, ledger, (old, new)) for name in names)
            for names in (*groups, untested, with_suite)
        )
    )


def _item(entry: Entry, with_advice: bool) -> Item:
    title = f"{entry.name} ({harm_of(entry)}): {entry.title}"
    if not with_advice:
        return Item(f"{title} {entry.upstream or ''}".strip())
    advice = " ".join(filter(None, [entry.workaround and f"Workaround: {entry.workaround}", entry.upstream]))
    return Item(title, (advice,) if advice else ())


def _section(heading: str, entries: list[Entry], limit: int | None, with_advice: bool) -> Section:
    items = [_item(entry, with_advice) for entry in entries[:limit]]
    if rest := Counter(map(harm_of, entries[len(items) :])):
        tally = ", ".join(f"{count} {harm}" for harm, count in rest.items())
        items.append(Item(f"and {rest.total()} more ({tally}); --all lists them"))
    return Section(heading, items)


def sections(bugs: Upgrade, everything: bool) -> list[Section]:
    """Unless `everything` is asked for, they fit one screen together."""
    plan = [
        ("Bugs that arrive", bugs.arrive, 12, True),
        ("Bugs that go", bugs.go, 5, False),
        ("Bugs that stay", bugs.stay, 3, True),
        ("Bugs that were not tested again", bugs.untested, 2, False),
        ("Bugs that differ with the suite", bugs.with_suite, 2, False),
    ]
    return [
        _section(heading, entries, None if everything else limit, with_advice)
        for heading, entries, limit, with_advice in plan
    ]
