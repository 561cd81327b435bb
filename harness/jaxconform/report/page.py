"""index.html: the grid as one page that needs no other file."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

from jaxconform.model import Outcome, Result, Run
from jaxconform.report.grid import Column, Row, build_grid
from jaxconform.report.join import labels
from jaxconform.report.summary import describe_backends, subcase_lines, worst
from jaxconform.text import clean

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


def _text(value: object) -> str:
    return escape(clean(str(value)))


def _story(result: Result) -> str:
    return "\n".join(filter(None, [result.message, result.note, *subcase_lines(result)])).strip()


class _Cells:
    """Writes cells, and keeps what the page's script shows when one is opened."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self.contents: list[tuple[int, list[list[str]]]] = []

    def cell(self, row: Row, column: Column) -> str:
        results: list[Result] = row.cells.get(column, [])
        if not results:
            return "<td></td>"
        counts = Counter(result.outcome for result in results)
        outcome = worst(counts)
        ordered = sorted(results, key=lambda result: _RANK[result.outcome])
        listed = [[each.id, each.outcome, each.bug or "", _story(each)] for each in ordered]
        self.contents.append((column.run, listed))
        share = f"{counts[outcome]}/{len(results)}" if len(counts) > 1 else str(len(results))
        tally = ", ".join(f"{count} {each}" for each, count in counts.items())
        label = _text(f"{row.name}, {self._names[column.run]} {column.backend}: {tally}")
        return (
            f'<td><button class="{outcome}" data-cell="{len(self.contents) - 1}" title="{label}" '
            f'aria-label="{label}">{SYMBOLS[outcome]} {share}</button></td>'
        )

    def rows(self, heading: str, rows: list[Row], columns: list[Column]) -> Iterator[str]:
        yield f'<tbody><tr class="heading"><th colspan="{len(columns) + 1}">{heading}</th></tr>'
        for row in rows:
            outcomes = sorted({result.outcome for cell in row.cells.values() for result in cell})
            name = _text(row.name)
            if isinstance(row.link, str) and row.link.startswith("https://"):
                name = f'<a href="{_text(row.link)}" rel="noreferrer">{name}</a>'
            yield f'<tr data-area="{_text(row.area)}" data-outcomes="{" ".join(outcomes)}">'
            yield f'<th scope="row">{name}<small>{_text(row.about)}</small></th>'
            yield "".join(self.cell(row, column) for column in columns) + "</tr>"
        yield "</tbody>"


def _header(runs: Sequence[Run], names: list[str], columns: list[Column]) -> str:
    releases = []
    for number, group in groupby(columns, lambda column: column.run):
        run = runs[number]
        state = "passed" if run.passed else "FAILED" if run.complete else "INCOMPLETE"
        releases.append(
            f'<th scope="colgroup" colspan="{len(list(group))}" title="{_text(describe_backends(run))}">'
            f"{_text(names[number])}<small>{state}</small></th>"
        )
    backends = "".join(f'<th scope="col">{_text(column.backend)}</th>' for column in columns)
    return f'<tr><th rowspan="2">JAX release and backend</th>{"".join(releases)}</tr><tr>{backends}</tr>'


def to_page(runs: Sequence[Run]) -> str:
    grid, names = build_grid(runs), labels(runs)
    cells = _Cells(names)
    body = [
        *cells.rows("Bugs", grid.bugs, grid.columns),
        *cells.rows("Laws and scripts", grid.laws, grid.columns),
    ]
    data = {"commands": [shlex.join(run.command) for run in runs], "cells": cells.contents}
    problems = (f"{name}: {problem}" for name, run in zip(names, runs) for problem in run.problems)
    return Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        problems="".join(f'<p class="problem" role="alert">{_text(problem)}</p>' for problem in problems),
        areas="".join(f"<option>{_text(area)}</option>" for area in sorted({row.area for row in grid.laws})),
        outcomes="".join(f"<option>{outcome}</option>" for outcome in Outcome),
        legend=" ".join(
            f'<span class="{outcome}">{symbol} {outcome}</span>' for outcome, symbol in SYMBOLS.items()
        ),
        header=_header(runs, names, grid.columns),
        body="\n".join(body),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
