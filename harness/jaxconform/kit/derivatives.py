"""Custom derivative rules that give what JAX would derive by itself."""

from collections.abc import Callable
from typing import Any

import jax


def with_jvp_rule(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f` as a `custom_jvp`, with its true derivative for a rule."""
    g = jax.custom_jvp(f)
    g.defjvp(lambda primals, tangents: jax.jvp(f, primals, tangents))
    return g
