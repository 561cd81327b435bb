"""The summary of a run: laws and bugs before cases, and failures grouped by law and symptom."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from jaxconform.judge.symptom import signature
from jaxconform.model import NOT_RUN, Outcome, Result, Run, SubcaseResult
from jaxconform.report.document import Document, Item, Section
from jaxconform.text import first_line, plural

_GROUP_LIMIT = 200
"""Keeps summary.md under the size that CI services accept."""


def describe_backends(run: Run) -> str:
    def describe(name: str, facts: dict[str, object]) -> str:
        stage = facts.get("stage", "executed")
        return f"{name} ({facts.get('devices')} devices)" if stage == "executed" else f"{name} (only {stage})"

    return ", ".join(describe(*each) for each in run.environment["backends"].items()) or "none"


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=list(Outcome).index)


def subcase_lines(result: Result, limit: int = 50) -> list[str]:
    lines = [
        f"{f'Subcase {each.name}' if each.name else 'Outside the subcases'} is {each.outcome}"
        f"{f' ({each.bug})' if each.bug else ''}: {first_line(each.message)}"
        for each in result.subcases
    ]
    return lines[:limit] + ([f"{len(lines) - limit} more are in results.json"] if lines[limit:] else [])


def _tally(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(outcomes)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome]) or "none"


def _bugs_seen(run: Run, bugs: set[str]) -> str:
    """As in the ledger's headline, a shared cause counts once, and an opinion does not."""
    facts = {name: run.bugs.get(name, {}) for name in bugs}
    defects = {each.get("same_cause_as") or name for name, each in facts.items() if not each.get("not_a_bug")}
    entries = f", under {plural(len(bugs), 'name')}" if len(bugs) != len(defects) else ""
    return f"{plural(len(defects), 'known bug')} seen{entries}"


def _facts(run: Run) -> list[str]:
    by_law = defaultdict(set)
    for result in run.cases:
        by_law[result.law].add(result.outcome)
    scripts = [worst(seen) for name, seen in by_law.items() if name.startswith("corpus/")]
    laws = [worst(seen) for name, seen in by_law.items() if not name.startswith("corpus/")]
    bugs = {bug for result in run.cases for bug in result.known_bugs}
    names = {"jax": "jax", "jaxlib": "jaxlib", "numpy": "numpy", "python": "Python"}
    return [
        ", ".join(
            f"{shown} {run.environment[key]}" for key, shown in names.items() if key in run.environment
        ),
        f"Backends: {describe_backends(run)}",
        *([str(run.environment["untested"])] if "untested" in run.environment else []),
        *([f"Settings: {' '.join(run.changed_variables)}"] if run.changed_variables else []),
        *([f"Only a selection, by {run.selection}"] if run.selection else []),
        *([f"Shard {run.shard['index']} of {run.shard['total']}"] if run.shard else []),
        f"{plural(len(laws), 'law')}: {_tally(laws)}",
        f"{plural(len(scripts), 'corpus script')}: {_tally(scripts)}",
        _bugs_seen(run, bugs),
        f"{plural(len(run.cases), 'case')}: {_tally(result.outcome for result in run.cases)}",
    ]


def _group(run: Run, members: list[tuple[Result, SubcaseResult]]) -> Item:
    result, part = members[0]
    subcases = list(dict.fromkeys(each.name for _, each in members if each.name))
    lines = [
        first_line(part.message, 400),
        first_line(f"In {plural(len(subcases), 'subcase')}: {'; '.join(subcases)}") if subcases else "",
        result.note,
        run.rerun_command(result.id),
    ]
    cases = {id(each) for each, _ in members}
    return Item(f"{result.law}: {plural(len(cases), 'case')}", tuple(filter(None, lines)))


def _groups(run: Run, outcome: Outcome) -> list[Item]:
    groups: dict[tuple[str, str], list[tuple[Result, SubcaseResult]]] = defaultdict(list)
    for result in run.cases:
        for part in result.parts:
            if part.outcome is outcome and not part.message.startswith(NOT_RUN):
                groups[result.law, signature(part.message, part.kind)].append((result, part))
    items = [_group(run, members) for members in list(groups.values())[:_GROUP_LIMIT]]
    if len(groups) > _GROUP_LIMIT:
        items.append(Item(f"{len(groups) - _GROUP_LIMIT} more groups are in results.json"))
    return items


def _known_bugs(run: Run) -> list[Item]:
    counts = Counter(bug for result in run.cases for bug in result.known_bugs)
    return [
        Item(f"{bug} ({plural(count, 'case')}): {run.bugs.get(bug, {}).get('title', '')}")
        for bug, count in sorted(counts.items())
    ]


def _unsupported(run: Run) -> list[Item]:
    counts = Counter(result.message for result in run.cases if result.outcome is Outcome.UNSUPPORTED)
    return [
        Item(f"{plural(count, 'case')}: {first_line(why)}") for why, count in counts.most_common(_GROUP_LIMIT)
    ]


def summarize(run: Run, brief: bool = False) -> Document:
    """`brief` leaves out the lists of what was expected."""
    verdict = "passed" if run.passed else "FAILED" if run.complete else "FAILED, and is incomplete"
    problems = run.problems or ([] if any(each.ran for each in run.cases) else ["No case executed."])
    unavailable = run.environment.get("unavailable", {})
    expected = [Section("Known bugs", _known_bugs(run)), Section("Unsupported", _unsupported(run))]
    return Document(
        f"The run {verdict}",
        _facts(run),
        [
            Section("Problems", [Item(problem) for problem in problems]),
            Section(
                "Installed, but not tested because it did not start",
                [Item(name, (first_line(str(why), 400),)) for name, why in unavailable.items()],
            ),
            Section("Failed", _groups(run, Outcome.FAILED)),
            Section("Errors", _groups(run, Outcome.ERROR)),
            Section("Fixed", _groups(run, Outcome.FIXED)),
            Section("Differs from what was observed", _groups(run, Outcome.DIFFERS)),
            Section("Notes", [Item(note) for note in run.notes]),
            *([] if brief else expected),
        ],
    )
