"""A NumPy model of which device holds which values, which asks JAX only for a sharding's mesh and spec.

Axis names must be single letters, so that "a" and ("a", "b") can be read alike.
"""

from typing import Any

import numpy as np

# These are here only for laws that import them from this module.
from jaxconform.kit.arrays import (
    aligned_zeros,  # noqa: F401
    numbered,  # noqa: F401
)


def pieces(x: Any, sharding: Any) -> dict[int, Any]:
    """The values of `x` that a `NamedSharding` gives each device id, listed in the mesh's flat order."""
    mesh = sharding.mesh
    held = {device.id: x for device in mesh.devices.flat}
    for dim, entry in enumerate(sharding.spec):
        for name in entry or ():
            axis = mesh.axis_names.index(name)
            for position, device in np.ndenumerate(mesh.devices):
                parts = np.split(held[device.id], mesh.devices.shape[axis], dim)
                held[device.id] = parts[position[axis]]
    return {device: piece.tolist() for device, piece in held.items()}


def holdings(array: Any) -> dict[int, Any]:
    """The values that each device id really holds, in the form of `pieces`."""
    return {shard.device.id: np.asarray(shard.data).tolist() for shard in array.addressable_shards}


def assert_placed(array: Any, x: Any, sharding: Any, what: object = "the result") -> None:
    """The array has exactly this `NamedSharding`, and each device holds its piece of `x`."""
    assert array.sharding == sharding, f"{what} has the sharding {array.sharding}, not {sharding}"
    assert holdings(array) == pieces(x, sharding), f"{what} has misplaced values under {sharding}"
