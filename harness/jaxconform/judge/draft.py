"""Drafting a ledger overlay that expects exactly the failures of one run."""

import json
import re
from collections import Counter, defaultdict
from urllib.parse import unquote

from jaxconform.ids import parse_id
from jaxconform.judge.symptom import pattern_for
from jaxconform.model import Outcome, Result, Run, SubcaseResult
from jaxconform.text import first_line

_PREFACE = """\
# A draft. Each entry accepts some failures as known, so keep it only once you understand them.
# Give it a name and a title that say what the defect is.
"""


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if "'" in text or not text.isprintable() else f"'{text}'"


def _clause(law: str, results: list[Result]) -> list[str]:
    points = [parse_id(result.id).labels for result in results]
    tables = [
        ", ".join(f"{axis} = [{_string(unquote(text))}]" for axis, text in each.items()) for each in points
    ]
    where = ["where = [", *(f"    {{ {table} }}," for table in tables), "]"] if all(tables) else []
    return [f"laws = [{_string(law)}]", *where]


def _pins(parts: list[SubcaseResult]) -> list[str]:
    """A pin that one of the failures lacks would shut that one out."""
    pins = {"values": {part.values for part in parts}, "place": {part.place for part in parts}}
    return [f"{key} = [{', '.join(map(_string, sorted(seen)))}]" for key, seen in pins.items() if all(seen)]


def draft_overlay(run: Run) -> str:
    """One entry for each symptom on each backend."""
    groups: dict[tuple[str, str], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    titles: dict[str, str] = {}
    parts: dict[tuple[str, str], list[SubcaseResult]] = defaultdict(list)
    for result in run.cases:
        for part in result.parts:
            if part.outcome is Outcome.FAILED and part.message.strip():
                symptom = pattern_for(part.message, part.kind)
                parts[result.backend, symptom].append(part)
                titles.setdefault(symptom, first_line(part.message, 100))
                if result not in (results := groups[result.backend, symptom][result.law])[-1:]:
                    results.append(result)
    lines, names = [_PREFACE], Counter[str]()
    for (backend, symptom), by_law in groups.items():
        (law, results), *others = by_law.items()
        name = re.sub(r"[^A-Za-z0-9]+", "_", f"{backend}_{law.partition('/')[2]}")
        names[name] += 1
        name += f"_{names[name]}" if names[name] > 1 else ""
        lines += [
            f"[{name}]",
            f"title = {_string(titles[symptom])}",
            f"jax = {_string(f'>={run.release}')}",
            f"backends = [{_string(backend)}]",
            f"symptom = {_string(symptom)}",
            *_pins(parts[backend, symptom]),
            *_clause(law, results),
            "",
        ]
        for law, results in others:
            lines += [f"[[{name}.also]]", *_clause(law, results), ""]
    return "\n".join(lines)
