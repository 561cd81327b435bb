"""Reading and writing results.json."""

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxconform.errors import InputError
from jaxconform.model import FailureKind, Outcome, Result, Run, SubcaseResult
from jaxconform.text import clean

FORMAT = 1
SIZE_LIMIT = 512 * 2**20
_LONGEST_SECONDS = 1e12
_NUMBER, _OPTIONAL_TEXT = (int, float), (str, type(None))
_PINS = ("values", "place")
"""Most cases have neither, so they are written only where there is one."""
_CASE_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(
        ("id", "law", "backend", "outcome", "message", "stage", "isolation", "details", "note"), str
    ),
    **dict.fromkeys(("bug", "fingerprint", "kind"), _OPTIONAL_TEXT),
    **dict.fromkeys(("seconds", "cpu_seconds"), _NUMBER),
    "fails_alone": (bool, type(None)),
    "subcases": list,
    **dict.fromkeys(_PINS, str),
}
_SUBCASE_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("name", "outcome", "message", *_PINS), str),
    **dict.fromkeys(("bug", "kind"), _OPTIONAL_TEXT),
}
_RUN_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("environment", "settings", "laws", "bugs"), dict),
    **dict.fromkeys(("cases", "problems", "notes", "command"), list),
    "complete": bool,
    "shard": (dict, type(None)),
    "started": str,
    "seconds": _NUMBER,
}
_SHARD_TYPES: dict[str, type | tuple[type, ...]] = {"index": int, "total": int, "digest": str}


def _plain_fields(result: Result | SubcaseResult, names: Iterable[str]) -> dict[str, Any]:
    """xdist carries only built-in types."""
    fields = {name: getattr(result, name) for name in names if name not in _PINS or getattr(result, name)}
    return {**fields, "outcome": result.outcome.value, "kind": result.kind and result.kind.value}


def case_fields(result: Result) -> dict[str, Any]:
    subcases = [_plain_fields(each, _SUBCASE_TYPES) for each in result.subcases]
    return {**_plain_fields(result, _CASE_TYPES), "subcases": subcases}


def to_json(run: Run) -> str:
    """One line per case, so that grep and diff work on the file."""
    head = {each.name: getattr(run, each.name) for each in dataclasses.fields(run) if each.name != "cases"}
    cases = ",\n".join(json.dumps(case_fields(result)) for result in run.cases)
    return f'{json.dumps({"format": FORMAT, **head}, indent=1)[:-2]},\n "cases": [\n{cases}\n]}}\n'


def _fields(raw: object, types: dict[str, Any], required: tuple[str, ...], what: str) -> dict[str, Any]:
    """The known fields of a JSON object. Others are left for the release that wrote them."""
    if not isinstance(raw, dict):
        raise ValueError(f"{what} is not an object")
    for name in required:
        if name not in raw:
            raise ValueError(f"{what} has no {name!r}")
    known = {name: value for name, value in raw.items() if name in types}
    for name, value in known.items():
        if not isinstance(value, types[name]):
            raise ValueError(f"{name!r} in {what} has the wrong type")
        if types[name] == _NUMBER and not abs(value) < _LONGEST_SECONDS:
            raise ValueError(f"{name!r} in {what} is no time that a run could take")
    return known


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    fields = {
        name: clean(value, 2**16) if isinstance(value, str) else value for name, value in fields.items()
    }
    outcome = Outcome(fields["outcome"])
    # A later release may add kinds, and an earlier one stored none.
    kind = next((each for each in FailureKind if each == fields.get("kind")), None)
    if kind is None and outcome in (Outcome.FAILED, Outcome.KNOWN, Outcome.DIFFERS):
        kind = FailureKind.of_stored(fields.get("message", ""))
    return {**fields, "outcome": outcome, "kind": kind}


def result_from(raw: object, what: str = "a case") -> Result:
    if isinstance(raw, dict) and raw.get("message", "") is None:
        raw = {**raw, "message": ""}
    fields = _typed(_fields(raw, _CASE_TYPES, ("id", "law", "backend", "outcome"), what))
    subcases = tuple(
        SubcaseResult(**_typed(_fields(each, _SUBCASE_TYPES, ("name", "outcome"), f"a subcase of {what}")))
        for each in fields.get("subcases", ())
    )
    return Result(**{**fields, "subcases": subcases})


def _run_from(document: dict[str, Any]) -> Run:
    fields = _fields(document, _RUN_TYPES, ("environment", "cases"), "the file")
    types = {"jax": str, "backends": dict, "unavailable": dict, "variables": dict}
    _fields(fields["environment"], types, ("jax", "backends"), "the environment")
    tables = (fields["environment"]["backends"], fields.get("laws", {}), fields.get("bugs", {}))
    if not all(isinstance(value, dict) for table in tables for value in table.values()):
        raise ValueError("backends, laws and bugs must each hold objects")
    if not all(
        isinstance(text, str) for name in ("problems", "notes", "command") for text in fields.get(name, [])
    ):
        raise ValueError("problems, notes and command must each hold strings")
    if (shard := fields.get("shard")) is not None:
        _fields(shard, _SHARD_TYPES, tuple(_SHARD_TYPES), "the shard")
        if not 1 <= shard["index"] <= shard["total"] <= 10**6:
            raise ValueError("the shard's index and total are out of range")
    cases = [result_from(raw, f"case {number}") for number, raw in enumerate(fields["cases"], 1)]
    if len({result.id for result in cases}) != len(cases):
        raise ValueError("it lists a case twice")
    if not cases and not fields.get("problems") and not shard:
        fields["problems"] = ["No case executed: the file lists none."]
    return Run(**{**fields, "cases": cases})


def read_run(path: Path) -> Run:
    """Reads a results file, or the one in a report folder."""
    if path.is_dir():
        path = path / "results.json"
    try:
        with open(path, "rb") as file:
            raw = b"" if (too_large := path.stat().st_size > SIZE_LIMIT) else file.read(SIZE_LIMIT + 1)
        if too_large or len(raw) > SIZE_LIMIT:
            raise InputError(f"{path} is larger than the limit of {SIZE_LIMIT >> 20} MiB for a results file")
        document = json.loads(raw)
    except OSError as error:
        raise InputError(f"cannot read the results file {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is truncated or is not JSON: {error}") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is not a jaxconform results file: it has no format number")
    if version > FORMAT:
        raise InputError(
            f"{path} has the newer format {version}, and this release reads {FORMAT}; upgrade jaxconform"
        )
    try:
        return _run_from(document)
    except ValueError as error:
        raise InputError(f"{path} is not a valid results file: {error}") from None
