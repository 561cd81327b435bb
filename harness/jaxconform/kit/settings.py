"""The options of `jax.config`, set for a block or listed from the JAX under test."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax


@contextlib.contextmanager
def configured(**options: Any) -> Iterator[None]:
    """Sets `jax.config` options for every thread, and restores them after the block."""
    with contextlib.ExitStack() as undo:
        for name, value in options.items():
            undo.callback(jax.config.update, name, jax.config.values[name])
            jax.config.update(name, value)
        yield


def other_values(turn: int = 0) -> dict[str, Any]:
    """A valid value, not the present one, for each option that is a truth value, a number or a choice."""
    values = {}
    # The first of these sets other options, and the second floods the log.
    for name in sorted(jax.config.values.keys() - {"jax_transfer_guard", "jax_logging_level"}):
        now = jax.config.values[name]
        kind, _, details = jax.config.meta[name]
        listed = details.get("enum_values") or details.get("enum_class") or []
        choices = [value for value in listed if value != now]
        if choices:
            values[name] = choices[turn % len(choices)]
        elif kind in (bool, int, float):
            values[name] = not now if kind is bool else (now or 0) + kind(1.5)
    return values


def context_names() -> list[str]:
    """The names in `jax` of the context managers that each set one option."""
    return sorted(name for name, value in vars(jax).items() if type(value).__name__ == "State")


def option_of(context: str) -> str:
    """The option that a context manager sets."""
    name = getattr(jax, context).__name__
    return name if name in jax.config.values else f"jax_{name}"
