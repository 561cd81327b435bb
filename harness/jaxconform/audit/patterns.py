"""Which ledger entries a program matches."""

import enum
import tomllib
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path


class Sign(enum.StrEnum):
    WRONG_VALUE = "wrong value"
    NEVER_CACHED = "never cached"
    CACHE_MISS = "cache miss"


@dataclass(frozen=True)
class Pattern:
    bug: str
    needs: tuple[frozenset[str], ...]
    shows: Sign | None

    def matches(self, features: Set[str]) -> bool:
        return all(not alternatives.isdisjoint(features) for alternatives in self.needs)


def load_patterns() -> list[Pattern]:
    tables = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text(encoding="utf-8"))
    return [
        Pattern(
            bug,
            tuple(frozenset([need] if isinstance(need, str) else need) for need in table["needs"]),
            Sign(table["shows"]) if "shows" in table else None,
        )
        for bug, table in tables.items()
    ]
