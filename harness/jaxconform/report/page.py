"""index.html: the grid as one page that needs no other file."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.model import Outcome, Result, Run
from jaxconform.report.bugs import by_harm, entry_of, facts_of, harm_of, script_of
from jaxconform.report.grid import Column, Row, build_grid
from jaxconform.report.history import History, history
from jaxconform.report.summary import describe_backends, subcase_lines, worst
from jaxconform.text import clean, plural, read_text

SYMBOLS = {
    Outcome.FAILED: "✗",
    Outcome.ERROR: "!",
    Outcome.FIXED: "↑",
    Outcome.KNOWN: "●",
    Outcome.DIFFERS: "≈",
    Outcome.PASSED: "✓",
    Outcome.UNSUPPORTED: "–",
}
_RANK = {outcome: rank for rank, outcome in enumerate(Outcome)}
_WIDE_COLUMNS = 12
"""With more, a cell has room for its symbol alone."""


def _text(value: object) -> str:
    return escape(clean(str(value)))


def _story(result: Result) -> str:
    return "\n".join(filter(None, [result.message, result.note, *subcase_lines(result)])).strip()


def _linked(text: str) -> str:
    is_link = text.startswith("https://")
    return f'<a href="{_text(text)}" rel="noreferrer">{_text(text)}</a>' if is_link else _text(text)


def _bug_heading(row: Row, entry: Entry) -> str:
    facts = facts_of(entry, None) if entry.clauses else {"Report": entry.upstream or "none was found"}
    listed = "".join(f"<dt>{label}</dt><dd>{_linked(value)}</dd>" for label, value in facts.items())
    script = script_of(entry.name)
    code = f"<pre>{_text(read_text(script, 'the corpus script'))}</pre>" if script else ""
    return (
        f'<details><summary><span class="name">{_text(row.name)}</span> <em>{_text(harm_of(entry))}</em>'
        f"<small>{_text(entry.title)}</small></summary><dl>{listed}</dl>{code}</details>"
    )


class _Table:
    """Writes rows, and keeps what the page's script shows when a cell is opened."""

    def __init__(self, runs: Sequence[Run], columns: list[Column]) -> None:
        self._runs = runs
        self._columns = columns
        self._cells: list[tuple[int, list[list[int]]]] = []
        self._strings: dict[str, int] = {}

    def data(self) -> str:
        """Each id and message is held once, however many nights repeat it."""
        commands = [shlex.join(run.command) for run in self._runs]
        data = {"commands": commands, "strings": list(self._strings), "cells": self._cells}
        return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")

    def history(self, row: Row) -> History:
        by_run: dict[int, list[Result]] = defaultdict(list)
        for column, results in row.cells.items():
            by_run[column.run] += results
        return history(by_run)

    def _when(self, number: int) -> str:
        run = self._runs[number]
        return f"{run.started[:10]}, JAX {run.release}" if run.started else f"JAX {run.release}"

    def _cell(self, row: Row, column: Column) -> str:
        results: list[Result] = row.cells.get(column, [])
        if not results:
            return "<td></td>"
        counts = Counter(result.outcome for result in results)
        outcome = worst(counts)
        ordered = sorted(results, key=lambda result: _RANK[result.outcome])
        listed = [(each.id, each.outcome, each.bug or "", _story(each)) for each in ordered]
        number = self._strings.setdefault
        self._cells.append(
            (column.run, [[number(text, len(self._strings)) for text in each] for each in listed])
        )
        share = f"{counts[outcome]}/{len(results)}" if len(counts) > 1 else str(len(results))
        tally = ", ".join(f"{count} {each}" for each, count in counts.items())
        label = _text(f"{self._when(column.run)}, {column.backend}: {tally}")
        shown = SYMBOLS[outcome] if len(self._columns) > _WIDE_COLUMNS else f"{SYMBOLS[outcome]} {share}"
        attributes = f'class="{outcome}" data-cell="{len(self._cells) - 1}" title="{label}"'
        return f'<td><button {attributes} aria-label="{label}">{shown}</button></td>'

    def law_heading(self, row: Row) -> str:
        past = self.history(row)
        remark = ""
        if past.failed:
            first = min(past.failed, key=lambda number: (self._runs[number].started, number))
            remark = f"First failed: {self._when(first)}. "
            remark += f"Failed in {len(past.failed)} of {plural(past.runs, 'run')}"
            remark += f", and flaked in {len(past.flaked)}." if past.flaked else "."
            remark = f'<small class="history">{_text(remark)}</small>'
        return f'<span class="name">{_text(row.name)}</span><small>{_text(row.about)}</small>{remark}'

    def rows(self, title: str, rows: list[tuple[Row, str]]) -> Iterator[str]:
        if not rows:
            return
        yield f'<tbody><tr class="heading"><th colspan="{len(self._columns) + 1}">{title}</th></tr>'
        for row, heading in rows:
            outcomes = sorted({result.outcome for cell in row.cells.values() for result in cell})
            past = self.history(row)
            marks = {"last": len(self._runs) - 1 in past.changed, "any": past.changed, "flaky": past.flaked}
            changed = " ".join(mark for mark, holds in marks.items() if holds)
            yield (
                f'<tr data-area="{_text(row.area)}" data-outcomes="{" ".join(outcomes)}" '
                f'data-changed="{changed}"><th scope="row">{heading}</th>'
            )
            yield "".join(self._cell(row, column) for column in self._columns) + "</tr>"
        yield "</tbody>"


def _header(runs: Sequence[Run], columns: list[Column]) -> str:
    releases = []
    for number, group in groupby(columns, lambda column: column.run):
        run = runs[number]
        state = "passed" if run.passed else "FAILED" if run.complete else "INCOMPLETE"
        title = _text(f"{run.started} {describe_backends(run)}".strip())
        releases.append(
            f'<th scope="colgroup" colspan="{len(list(group))}" title="{title}"><div>{_text(run.release)}'
            f'<small>{_text(run.started[:10])} <span class="{state}">{state}</span></small></div></th>'
        )
    backends = "".join(f'<th scope="col">{_text(column.backend)}</th>' for column in columns)
    return (
        f'<tr><th rowspan="2">JAX release, date and backend</th>{"".join(releases)}</tr><tr>{backends}</tr>'
    )


def to_page(runs: Sequence[Run], ledger: Ledger | None = None) -> str:
    grid, ledger = build_grid(runs), ledger or load_ledger()
    table = _Table(runs, grid.columns)
    past = {row.name: table.history(row) for row in grid.laws}
    # What failed last comes first, and among those what began last.
    failing = sorted(
        (row for row in grid.laws if past[row.name].failed),
        key=lambda row: (-past[row.name].failed[-1], -past[row.name].failed[0]),
    )
    entries = {row.name: entry_of(row.name.partition(" on ")[0], ledger, runs) for row in grid.bugs}
    rank = {entry.name: place for place, entry in enumerate(by_harm(entries.values()))}
    bugs = sorted(grid.bugs, key=lambda row: rank[entries[row.name].name])
    others = [row for row in grid.laws if not past[row.name].failed]
    body = [
        *table.rows("Failures", [(row, table.law_heading(row)) for row in failing]),
        *table.rows("Known bugs", [(row, _bug_heading(row, entries[row.name])) for row in bugs]),
        *table.rows("Laws and scripts", [(row, table.law_heading(row)) for row in others]),
    ]
    problems = (
        f"{run.started[:10]} JAX {run.release}: {each}".strip() for run in runs for each in run.problems
    )
    return Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        problems="".join(f'<p class="problem" role="alert">{_text(problem)}</p>' for problem in problems),
        areas="".join(f"<option>{_text(area)}</option>" for area in sorted({row.area for row in grid.laws})),
        outcomes="".join(f"<option>{outcome}</option>" for outcome in Outcome),
        legend=" ".join(
            f'<span class="{outcome}">{symbol} {outcome}</span>' for outcome, symbol in SYMBOLS.items()
        ),
        width="narrow" if len(grid.columns) > _WIDE_COLUMNS else "wide",
        header=_header(runs, grid.columns),
        body="\n".join(body),
        data=table.data(),
    )
