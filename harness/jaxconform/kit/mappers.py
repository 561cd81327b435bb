"""Every way to map a function over named axes, behind one calling convention: that of `pmap`."""

from collections.abc import Callable
from typing import Any

import jax
from jax.sharding import Mesh, PartitionSpec

from jaxconform.kit.meshes import auto_mesh, explicit_mesh

Function = Callable[..., Any]


def shard_map(f: Function, mesh: Any, in_specs: Any, out_specs: Any, check: bool = True) -> Function:
    """`jax.shard_map` over all axes of the mesh. `check` is `check_vma`, once named `check_rep`."""
    if hasattr(jax, "shard_map"):
        return jax.shard_map(f, mesh=mesh, in_specs=in_specs, out_specs=out_specs, check_vma=check)
    else:
        from jax.experimental.shard_map import shard_map as experimental

        return experimental(f, mesh, in_specs, out_specs, check)  # type: ignore[no-any-return]


def partial_shard_map(f: Function, mesh: Any, in_specs: Any, out_specs: Any, manual: set[str]) -> Function:
    """`jax.shard_map` over the `manual` axes alone. Older releases need it under `jit`."""
    if hasattr(jax, "shard_map"):
        return jax.shard_map(f, mesh=mesh, in_specs=in_specs, out_specs=out_specs, axis_names=manual)
    else:
        from jax.experimental.shard_map import shard_map as experimental

        auto = frozenset(mesh.axis_names) - manual
        return experimental(f, mesh, in_specs, out_specs, False, auto)  # type: ignore[no-any-return, call-arg]


def map_over(f: Function, mesh: Mesh, check: bool = True) -> Function:
    """Maps `f` over one leading axis for each axis of the mesh, hiding those axes from it."""
    spec, n = PartitionSpec(*mesh.axis_names), len(mesh.axis_names)
    body = lambda x: jax.tree.map(lambda y: y.reshape((1,) * n + y.shape), f(x.reshape(x.shape[n:])))
    return shard_map(body, mesh, spec, spec, check)


def map_on_explicit_mesh(f: Function, mesh: Mesh) -> Function:
    """`map_over` for Explicit axes, whose arguments must arrive already sharded."""
    sharding = jax.sharding.NamedSharding(mesh, PartitionSpec(*mesh.axis_names))
    return lambda x: jax.jit(map_over(f, mesh))(jax.device_put(x, sharding))


def member_count(mapper: str) -> int:
    """Three members, which tell a permutation from its inverse, or one for each device if there are fewer."""
    return 3 if mapper.endswith("vmap") else min(3, jax.device_count())


# Each maps a function of one array over its leading axis, which has `n` members and is named "i".
MAPPERS: dict[str, Callable[[Function, int], Function]] = {
    "pmap": lambda f, n: jax.pmap(f, axis_name="i"),
    "shard_map": lambda f, n: jax.jit(map_over(f, auto_mesh([n], "i", shift=1))),
    "vmap": lambda f, n: jax.jit(jax.vmap(f, axis_name="i")),
    "eager_vmap": lambda f, n: jax.vmap(f, axis_name="i"),
    "eager_shard_map": lambda f, n: map_over(f, auto_mesh([n], "i", shift=1)),
    "unchecked_shard_map": lambda f, n: jax.jit(map_over(f, auto_mesh([n], "i", shift=1), check=False)),
    "explicit_shard_map": lambda f, n: map_on_explicit_mesh(f, explicit_mesh([n], "i", shift=1)),
}

# Each maps a function of one array over two leading axes, named "i" and "j". The outer mapper comes first.
NESTED_MAPPERS: dict[str, Callable[[Function, int, int], Function]] = {
    "mesh": lambda f, m, n: jax.jit(map_over(f, auto_mesh([m, n], "ij", shift=1))),
    "unchecked_mesh": lambda f, m, n: jax.jit(map_over(f, auto_mesh([m, n], "ij", shift=1), check=False)),
    "vmap_vmap": lambda f, m, n: jax.jit(jax.vmap(jax.vmap(f, axis_name="j"), axis_name="i")),
    "pmap_vmap": lambda f, m, n: jax.pmap(jax.vmap(f, axis_name="j"), axis_name="i"),
    "vmap_pmap": lambda f, m, n: jax.vmap(jax.pmap(f, axis_name="j"), axis_name="i"),
    "shard_map_vmap": lambda f, m, n: jax.jit(map_over(jax.vmap(f, axis_name="j"), auto_mesh([m], "i"))),
    "vmap_shard_map": lambda f, m, n: jax.jit(jax.vmap(map_over(f, auto_mesh([n], "j")), axis_name="i")),
}


def nested_devices(nesting: str) -> int:
    """How many devices one of `NESTED_MAPPERS` needs for 2 by 3 members."""
    if nesting.endswith("mesh"):
        return 6
    if nesting == "vmap_vmap":
        return 1
    return 2 if nesting.endswith("vmap") else 3
