"""The grid behind index.html: bugs and laws against releases and backends."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jaxconform.model import Outcome, Result, Run


@dataclass(frozen=True)
class Column:
    run: int
    backend: str


@dataclass
class Row:
    name: str
    about: str
    area: str
    link: str | None = None
    cells: dict[Column, list[Result]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    bugs: list[Row]
    laws: list[Row]


def _stage(run: Run, backend: str) -> str:
    return str(run.environment["backends"].get(backend, {}).get("stage", "executed"))


def _placed(runs: Sequence[Run], columns: list[Column]) -> Iterator[tuple[Run, Result, Column, str]]:
    """Each result with its column and a suffix for its row.

    A backend that executes nothing runs a few laws, so it gets rows of its own, not a column.
    """
    for number, run in enumerate(runs):
        names = dict.fromkeys([*run.environment["backends"], *(result.backend for result in run.cases)])
        own = {name: Column(number, name) for name in names if _stage(run, name) == "executed"}
        own = own or {"": Column(number, "none")}
        columns += own.values()
        first = next(iter(own.values()))
        for result in run.cases:
            if result.backend in own:
                yield run, result, own[result.backend], ""
            else:
                yield run, result, first, f" on {result.backend}"


def build_grid(runs: Sequence[Run]) -> Grid:
    bugs_of: dict[str, set[str]] = defaultdict(set)
    for result in (result for run in runs for result in run.cases):
        bugs_of[result.id].update(part.bug for part in result.parts if part.bug)
    about_bugs = {name: facts for run in runs for name, facts in run.bugs.items()}
    columns: list[Column] = []
    laws: dict[str, Row] = {}
    bugs: dict[str, Row] = {}
    for run, result, column, suffix in _placed(runs, columns):
        law = run.laws.get(result.law, {})
        area = str(law.get("area") or result.law.partition("/")[0])
        if (name := result.law + suffix) not in laws:
            laws[name] = Row(name, str(law.get("rule", "")), area)
        laws[name].cells[column].append(result)
        # A bug's row follows its cases through every release, unless another bug takes one over.
        for bug in result.known_bugs if result.outcome is Outcome.KNOWN else bugs_of[result.id]:
            if (name := bug + suffix) not in bugs:
                facts = about_bugs.get(bug, {})
                bugs[name] = Row(name, str(facts.get("title", "")), area, facts.get("upstream"))
            bugs[name].cells[column].append(result)
    by_area = sorted(bugs.values(), key=lambda row: (row.area, row.name))
    return Grid(columns, by_area, [laws[name] for name in sorted(laws)])
