"""The cases that `--skip-slow` keeps. benchmarks/choose_quick.py measures them, and writes the file."""

import dataclasses
import json
from collections.abc import Iterable

from jaxconform.ids import parse_id
from jaxconform.locations import CASES, QUICK
from jaxconform.model import Case


def point_of(case_id: str) -> str:
    """An id without its law and backend, since one choice serves every backend."""
    return "-".join(f"{axis}:{value}" for axis, value in parse_id(case_id).labels.items())


def with_measured_marks(cases: Iterable[Case]) -> list[Case]:
    """A user's law, and one that is newer than the measurement, keep the mark that they declare."""
    chosen: dict[str, list[str]] = json.loads(QUICK.read_text(encoding="utf-8"))
    return [
        dataclasses.replace(case, slow=point_of(case.id) not in chosen[case.law])
        if case.law in chosen and case.file.is_relative_to(CASES) and not case.problem
        else case
        for case in cases
    ]
