"""Reading the ledger and its overlays from TOML."""

import enum
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from jaxconform.declare.corpus import script_source
from jaxconform.declare.law import CORPUS
from jaxconform.errors import InputError, suggestion
from jaxconform.ids import label
from jaxconform.ledger.entries import Clause, Entry, Harm, Ledger, Project, Table
from jaxconform.ledger.ranges import Range
from jaxconform.ledger.symptoms import compile_symptom
from jaxconform.locations import CASES, GENERATED_LAW, LEDGER
from jaxconform.text import read_text

Choice = TypeVar("Choice", bound=enum.StrEnum)
MEASURED = "releases.txt"
_PINS = ("values", "place")
_INHERITED = ("jax", "symptom", "backends", "intermittent", *_PINS)
_CLAUSE_KEYS = ("laws", "where", "unless", "subcases", *_INHERITED)
_FACTS = ("harm", "project", "cause", "same_cause_as", "not_a_bug", "report", "fix")
_ENTRY_KEYS = ("title", "upstream", "workaround", "also", *_FACTS, *_CLAUSE_KEYS)
_CHANGE = re.compile(r"/(commit|pull)/\w+|/CHANGELOG")


def _checked(table: object, keys: Sequence[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("expected a table")
    for key in table:
        if key not in keys:
            raise ValueError(f"unknown key {key!r}.{suggestion(key, keys)}")
    return table


def _text(table: Mapping[str, Any], key: str, required: bool = False) -> str:
    value = table.get(key, "")
    if not isinstance(value, str) or (not value.strip() and (required or key in table)):
        raise ValueError(f"{key} must be a string that is not empty")
    return value


def _choice(table: Mapping[str, Any], key: str, kind: type[Choice]) -> Choice | None:
    choices = [each.value for each in kind]
    if key in table and table[key] not in choices:
        raise ValueError(f"{key} must be one of {', '.join(map(repr, choices))}, not {table[key]!r}")
    return kind(table[key]) if key in table else None


def _list(table: Mapping[str, Any], key: str, kind: type) -> list[Any]:
    """The values under `key`, where one value may stand for a list of one."""
    if key not in table:
        return []
    values = table[key] if isinstance(table[key], list) else [table[key]]
    if not values or not all(isinstance(value, kind) for value in values):
        raise ValueError(
            f"{key} must list at least one {'table' if kind is dict else 'value of the right type'}"
        )
    return list(values)


def _tables(table: Mapping[str, Any], key: str) -> tuple[Table, ...]:
    return tuple(
        {axis: tuple(map(label, _list(each, axis, object))) for axis in each}
        for each in _list(table, key, dict)
    )


def _clause(name: str, file: Path, table: Mapping[str, Any]) -> Clause:
    if "laws" not in table:
        raise ValueError("laws is missing; list the laws that fail")
    return Clause(
        bug=name,
        file=file,
        laws=tuple(_list(table, "laws", str)),
        symptom=compile_symptom(_text(table, "symptom", required=True)),
        releases=tuple(map(Range.parse, _list(table, "jax", str))),
        where=_tables(table, "where") or ({},),
        unless=_tables(table, "unless"),
        backends=tuple(_list(table, "backends", str)),
        intermittent=_text(table, "intermittent"),
        subcases=tuple(_list(table, "subcases", str)),
        values=tuple(_list(table, "values", str)),
        places=tuple(_list(table, "place", str)),
    )


def _inheriting(inherited: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Pins belong to their symptom, so a block that has another one does not take them."""
    return {**{key: inherited[key] for key in inherited if key not in _PINS or "symptom" not in own}, **own}


def _entry(name: str, file: Path, raw: object) -> Entry:
    table = _checked(raw, _ENTRY_KEYS)
    inherited = {key: table[key] for key in _INHERITED if key in table}
    more = [_inheriting(inherited, _checked(each, _CLAUSE_KEYS)) for each in _list(table, "also", dict)]
    upstream = _text(table, "upstream") or None
    script, script_name = CASES / CORPUS / f"{name}.py", f"{CORPUS}/{name}"
    # An overlay that lists laws means those alone: its backend may not fail the script.
    if (file.parent == LEDGER or "laws" not in table) and script.is_file():
        upstream = upstream or script_source(script)
        if "laws" not in table:
            table = {**table, "laws": [script_name]}
        elif not any(script_name in _list(each, "laws", str) for each in (table, *more)):
            more.append({**inherited, "laws": [script_name]})
    is_change = bool(upstream and _CHANGE.search(upstream))
    report = _text(table, "report") or (None if is_change else upstream)
    fix = _text(table, "fix") or (upstream if is_change else None)
    return Entry(
        name=name,
        title=_text(table, "title", required=True),
        upstream=report or fix,
        workaround=_text(table, "workaround") or None,
        clauses=tuple(_clause(name, file, each) for each in (table, *more)),
        harm=_choice(table, "harm", Harm),
        project=_choice(table, "project", Project),
        cause=_text(table, "cause") or None,
        same_cause_as=_text(table, "same_cause_as") or None,
        not_a_bug=_text(table, "not_a_bug") or None,
        report=report,
        fix=fix,
    )


def _programs_block(table: Mapping[str, Any], symptom: object) -> dict[str, Any]:
    """What `programs` is short for. It has a symptom of its own, so that no other case's pins apply."""
    rest = {key: value for key, value in table.items() if key != "programs"}
    reason = "A program can have these features and still avoid the bug."
    return {
        "laws": [GENERATED_LAW],
        "where": table["programs"],
        "symptom": symptom,
        "intermittent": reason,
    } | rest


def _with_programs_spelt_out(raw: object) -> object:
    if not isinstance(raw, dict):
        return raw
    table = {key: value for key, value in raw.items() if key != "programs"}
    blocks = [*([{"programs": raw["programs"]}] if "programs" in raw else []), *_list(raw, "also", dict)]
    also = [_programs_block(each, raw.get("symptom")) if "programs" in each else each for each in blocks]
    return table | ({"also": also} if also else {})


def read_entries(file: Path) -> list[Entry]:
    """The entries of one file, or of each file of the built-in ledger's folder."""
    if file == LEDGER:
        return [entry for each in sorted(file.glob("*.toml")) for entry in read_entries(each)]
    try:
        document = tomllib.loads(read_text(file, "the ledger"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"the ledger {file} is not valid TOML: {error}") from None
    entries = []
    for name, table in document.items():
        try:
            entries.append(_entry(name, file, _with_programs_spelt_out(table)))
        except (ValueError, TypeError) as error:
            raise InputError(f"in the ledger {file}, [{name}]: {error}") from None
    return entries


def load_ledger(overlays: Sequence[Path] = ()) -> Ledger:
    ledger = Ledger(entry for file in (LEDGER, *overlays) for entry in read_entries(file))
    ledger.check_links()
    return ledger


def measured_releases(folder: Path = LEDGER) -> list[str]:
    """Those that the ranges of a ledger's folder rest on."""
    return read_text(folder / MEASURED, "the list of measured releases").split()
