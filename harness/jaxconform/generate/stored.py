"""The file of stored programs: one on each line, after its name."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jaxconform.generate.program import Program
from jaxconform.model import FailureKind
from jaxconform.text import read_text

AXIS = "program"


@dataclass(frozen=True)
class Stored:
    name: str
    """That of the bug which it shows, or else its id."""
    program: Program
    shows: FailureKind | None = None


def read_stored(file: Path) -> list[Stored]:
    found = []
    for number, line in enumerate(read_text(file, "the stored programs").splitlines(), 1):
        try:
            if line.strip():
                table = json.loads(line)
                shows = FailureKind(table["shows"]) if "shows" in table else None
                found.append(Stored(table["name"], Program.from_json(json.dumps(table["program"])), shows))
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"line {number} is not a stored program: {error}") from None
    return found


def to_text(programs: Iterable[Stored]) -> str:
    """Those that show a defect come first, by name. The others keep their order."""
    lines = []
    for each in sorted(programs, key=lambda each: (not each.shows, each.name if each.shows else "")):
        shows = f'"shows":"{each.shows}",' if each.shows else ""
        lines.append(f'{{"name":{json.dumps(each.name)},{shows}"program":{each.program.to_json()}}}\n')
    return "".join(lines)
