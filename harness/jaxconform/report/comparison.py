"""What `compare` says: new failures, then bugs, and cases only on request."""

from jaxconform.ledger.entries import Ledger
from jaxconform.model import Run
from jaxconform.report.changes import Change, Kind, case_sections, describe
from jaxconform.report.document import Document, Item, Section
from jaxconform.report.upgrade import sections, upgrade
from jaxconform.text import first_line, plural

_GROUPS = 4
"""Laws under one heading, unless everything is asked for."""


def never_started(run: Run, name: str) -> str | None:
    """One line, in place of thousands of cases that are all missing for one reason."""
    if any(result.ran for result in run.cases):
        return None
    reason = first_line(" ".join(run.problems), 400) or "It holds no case that ran."
    return f"The {name} run executed nothing, so there is nothing to compare. {reason}"


def _cut(section: Section) -> Section:
    rest = len(section.items) - _GROUPS
    more = [Item(f"and {rest} more; --cases lists them")] if rest > 0 else []
    return Section(section.heading, section.items[:_GROUPS] + more)


def _lost(found: list[Change]) -> Section:
    lost = [change for change in found if change.kind is Kind.LOST]
    laws = sorted({change.result.law for change in lost})
    text = f"{plural(len(lost), 'case')} of {plural(len(laws), 'law')}: {first_line(', '.join(laws), 120)}"
    return Section(Kind.LOST.value, [Item(text)] if lost else [])


def compare(
    found: list[Change], old: Run, new: Run, ledger: Ledger, all_bugs: bool = False, cases: bool = False
) -> Document:
    full, bugs = describe(found, old, new), upgrade(found, old, new, ledger)
    problems, *by_case, environment = full.sections
    if cases:
        facts = [*full.facts[:2], str(bugs), *full.facts[2:]]
        return Document(full.title, facts, [problems, *sections(bugs, all_bugs), *by_case, environment])
    urgent = [change for change in found if change.kind is Kind.NEW_FAILURE or change.flaky]
    # A bug that stays may still have spread, which is a regression that its own line does not show.
    spread = [] if bugs.arrive else [change for change in found if change.kind is Kind.NEW_BUG]
    facts = [*full.facts[:2], str(bugs)]
    if found:
        facts.append(f"{plural(len(found), 'case')} changed; --cases lists them")
    if failing := sum(map(new.fails, new.cases)):
        facts.append(f"Failing in the new run, new or not: {plural(failing, 'case')}")
    differences = "; ".join(item.title for item in environment.items)
    return Document(
        full.title,
        [*facts, *([first_line(f"Environment: {differences}", 300)] if differences else [])],
        [
            problems,
            *map(_cut, case_sections([*urgent, *spread], new)),
            *sections(bugs, all_bugs),
            _lost(found),
        ],
    )
