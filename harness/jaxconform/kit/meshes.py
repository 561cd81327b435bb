"""Meshes over the backend under test, built the same way on every release."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh


def device_grid(shape: Sequence[int], shift: int = 0) -> Any:
    """The first devices in that shape, rotated by `shift` so that mesh positions need not be device ids."""
    return np.roll(jax.devices()[: math.prod(shape)], shift).reshape(shape)


def two_devices() -> Any:
    """Two places for an array, which cannot share a mesh: beside a lone accelerator, the second is a CPU."""
    return jax.devices()[:2] if jax.device_count() > 1 else [jax.devices()[0], jax.devices("cpu")[-1]]


def auto_mesh(shape: Sequence[int], names: Sequence[str], shift: int = 0) -> Mesh:
    """A mesh of Auto axes. `jax.make_mesh` is avoided: it reorders devices, and its default type changed."""
    return Mesh(device_grid(shape, shift), tuple(names))


def explicit_mesh(shape: Sequence[int], names: Sequence[str], shift: int = 0) -> Mesh:
    """A mesh of Explicit axes. It needs `jax.sharding.AxisType`."""
    types = (jax.sharding.AxisType.Explicit,) * len(names)
    return Mesh(device_grid(shape, shift), tuple(names), axis_types=types)


def typed_mesh(shape: Sequence[int], names: Sequence[str], types: Sequence[str], shift: int = 0) -> Mesh:
    """A mesh with a type for each axis, as in `("Explicit", "Auto")`. It needs `jax.sharding.AxisType`."""
    axis_types = tuple(jax.sharding.AxisType[name] for name in types)
    return Mesh(device_grid(shape, shift), tuple(names), axis_types=axis_types)


def set_mesh(mesh: Mesh) -> AbstractContextManager[Any]:
    """Makes `mesh` the current one. Call it in the `with` line only, as it may act at once."""
    if hasattr(jax, "set_mesh"):
        return jax.set_mesh(mesh)
    else:
        return jax.sharding.use_mesh(mesh)  # type: ignore[attr-defined, no-any-return]
