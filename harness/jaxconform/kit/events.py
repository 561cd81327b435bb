"""The work that JAX reports through `jax.monitoring`.

Any `jnp` call adds events of its own, so laws that count use NumPy for inputs and comparisons.
"""

from collections.abc import Callable
from typing import Any

import jax


def staging_work(call: Callable[..., Any], *args: Any) -> list[str]:
    """Lists "lowered" for each program that a call lowers, and "compiled" for each executable it loads."""
    work = []

    def note(event: str, *_: Any, **__: Any) -> None:
        if "mlir" in event:
            work.append("lowered")
        elif "backend" in event:
            work.append("compiled")

    jax.monitoring.register_event_duration_secs_listener(note)
    call(*args)
    return work.copy()


def cache_events(call: Callable[..., Any], *args: Any) -> list[str]:
    """What a call does with the persistent cache, such as "cache_hits", or "cache_misses" for a write."""
    names: list[str] = []
    jax.monitoring.register_event_listener(lambda name, **_: names.append(name.split("/")[-1]))  # type: ignore[arg-type]
    call(*args)
    return names.copy()
