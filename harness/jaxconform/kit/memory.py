"""Layouts, host memory and host computation, and whether this release has them."""

import contextlib
from typing import Any

import jax

from jaxconform.kit.errors import result_or_error


def with_layout(major_to_minor: tuple[int, ...]) -> Any:
    """A placement on the first device with the dimensions in that order in memory."""
    from jax.experimental.layout import Format, Layout

    return Format(Layout(major_to_minor), jax.sharding.SingleDeviceSharding(jax.devices()[0]))


def can_return_to_host() -> bool:
    """Whether a jitted function can put its result in pinned host memory. Some CPU releases cannot."""
    host = jax.sharding.SingleDeviceSharding(jax.devices()[0], memory_kind="pinned_host")
    return isinstance(result_or_error(jax.jit(lambda x: x * 1, out_shardings=host), 1.0), jax.Array)


def computed_on(where: str) -> Any:
    """The scope of `compute_on`, which some releases lack."""
    from jax.experimental.compute_on import compute_on

    return compute_on(where)


def has_compute_on_context() -> bool:
    """Whether `compute_on` is a context manager. Newer releases have only a decorator."""
    with contextlib.suppress(TypeError):
        return hasattr(computed_on("device"), "__enter__")
    return False
