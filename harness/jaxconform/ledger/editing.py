"""Changing ranges in the ledger's files, with their comments and layout kept."""

from collections.abc import Mapping
from typing import Any

from jaxconform.errors import InputError
from jaxconform.ledger.entries import Entry

_EVERY_RELEASE = ">=0.4.31"
"""For a block that must not inherit its entry's range. The harness runs on no older JAX."""


def _texts(value: Any) -> list[str]:
    return [] if value is None else [str(value)] if isinstance(value, str) else [str(each) for each in value]


def _set_range(table: Any, wanted: list[str], inherited: list[str]) -> None:
    if wanted == inherited:
        table.pop("jax", None)
    elif wanted != _texts(table.get("jax")):
        wanted = wanted or [_EVERY_RELEASE]
        table["jax"] = wanted[0] if len(wanted) == 1 else wanted


def _drop_implied_block(table: Any, name: str) -> None:
    """The block for a bug's own script says nothing once its range is the entry's again."""
    blocks = table.get("also", [])
    own = [at for at, block in enumerate(blocks) if f"corpus/{name}" in block.get("laws", [])]
    if len(own) == 1 and blocks[own[0]] == {"laws": [f"corpus/{name}"]}:
        del blocks[own[0]]
        if not blocks:
            del table["also"]


def with_ranges(text: str, changes: Mapping[str, tuple[Entry, list[list[str]]]]) -> str:
    """A file's text, in which each of these entries has one list of ranges for each of its clauses."""
    try:
        import tomlkit
    except ImportError:
        raise InputError(
            "editing the ledger needs tomlkit. Get it with: pip install 'jaxconform[sweep]'"
        ) from None
    document: Any = tomlkit.parse(text)
    for name, (entry, (first, *others)) in changes.items():
        table = document[name]
        _set_range(table, first, [])
        if "programs" in table:  # That clause has no block, and takes the entry's range.
            others = others[1:]
        written = list(table.get("also", []))
        for block, wanted in zip(written, others):
            _set_range(block, wanted, first)
        _drop_implied_block(table, name)
        # An entry implies a last clause for its script, which needs a block once its range is its own.
        if len(others) > len(written) and others[-1] != first:
            block = tomlkit.table()
            _set_range(block, others[-1], first)
            block["laws"] = list(entry.clauses[-1].laws)
            block.add(tomlkit.nl())
            table.setdefault("also", tomlkit.aot()).append(block)
    return str(tomlkit.dumps(document)).rstrip("\n") + "\n"
