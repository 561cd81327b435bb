"""Generated shardings, and what tells one from another."""

import itertools
from collections.abc import Sequence
from typing import Any

import jax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform.kit.meshes import auto_mesh

# For each number of devices, meshes of every rank, with axes of size 1 and of unequal sizes.
MESH_SHAPES: dict[int, list[tuple[int, ...]]] = {
    1: [(1,), (1, 1)],
    2: [(2,), (1, 2), (2, 1)],
    6: [(6,), (2, 3), (3, 1, 2)],
    8: [(8,), (2, 4), (4, 2), (2, 2, 2), (2, 1, 4)],
}


def every_spec(names: Sequence[str]) -> list[P]:
    """Every spec of at most two entries over at most three axes: 6, 17 or 66 of them."""
    entries = [None, *names, *itertools.permutations(names, 2), *itertools.permutations(names, 3)]
    specs = [spec for rank in range(3) for spec in itertools.product(entries, repeat=rank)]
    return [P(*spec) for spec in specs if all(str(spec).count(repr(name)) < 2 for name in names)]


def every_sharding(shapes: Sequence[Sequence[int]], shift: int = 0) -> list[NamedSharding]:
    """Every spec on an Auto mesh of each shape, whose axes are named "a", "b" and "c"."""
    meshes = [auto_mesh(shape, "abc"[: len(shape)], shift) for shape in shapes]
    return [NamedSharding(mesh, spec) for mesh in meshes for spec in every_spec(mesh.axis_names)]


def on(mesh: Any, *spec: Any, **options: Any) -> NamedSharding:
    """A `NamedSharding` from the entries of its spec."""
    return NamedSharding(mesh, P(*spec), **options)


def sharding_name(sharding: Any) -> str:
    """Names a subcase by a `NamedSharding`, as in "2x3 ('a', None)", alike on every release."""
    return f"{'x'.join(map(str, sharding.mesh.devices.shape))} {tuple(sharding.spec)}"


def mesh_facts(mesh: Any) -> tuple[Any, ...]:
    """All that a concrete mesh is built from."""
    return mesh.device_ids.tolist(), mesh.axis_names, str(getattr(mesh, "axis_types", ""))


def as_gspmd(sharding: Any, ndim: int) -> Any:
    """The `GSPMDSharding` by which JAX's caches and the compiler know a `NamedSharding`."""
    if hasattr(jax.sharding, "GSPMDSharding"):
        make = jax.sharding.GSPMDSharding
    else:
        from jax.extend.sharding import GSPMDSharding as make
    tiles = sharding._to_xla_hlo_sharding(ndim)  # No public function gives an HloSharding.
    return make(list(sharding.mesh.devices.flat), tiles, memory_kind=sharding.memory_kind)


def reshard(x: Any, sharding: Any) -> Any:
    """Changes the Explicit axes in the type of `x`."""
    if hasattr(jax.sharding, "reshard"):
        return jax.sharding.reshard(x, sharding)
    else:
        from jax.experimental.shard import reshard as experimental  # type: ignore[import-not-found]

        return experimental(x, sharding)
