"""A small program for each feature that a route from a function to its result could lose."""

import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform.kit.mappers import shard_map
from jaxconform.kit.memory import with_layout
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.shardings import reshard

X = np.arange(8, dtype="float32").reshape(4, 2)


def split(*spec: Any, **options: Any) -> NamedSharding:
    """A sharding over the second and the first device, in that order."""
    return NamedSharding(auto_mesh([2], "x", shift=1), P(*spec), **options)


def typed(*spec: Any, **pending: Any) -> NamedSharding:
    """A sharding on an Explicit axis."""
    return NamedSharding(explicit_mesh([2], "x"), P(*spec, **pending))


def keys(impl: str = "threefry2x32") -> Any:
    data = np.arange(16, dtype="uint32").reshape(4, 4)
    return jax.random.wrap_key_data(jnp.asarray(data if impl == "rbg" else data[:, :2]), impl=impl)


def new_ref(x: Any) -> Any:
    """A mutable array. Older releases have no public name for one."""
    if hasattr(jax, "new_ref"):
        return jax.new_ref(x)
    else:
        from jax._src.core import mutable_array  # type: ignore[attr-defined]

        return mutable_array(x)


def accumulate(ref: Any, x: Any) -> Any:
    ref[...] += x
    return ref[...]


def counter() -> Callable[[Any], Any]:
    """A host function that adds the number of its earlier calls."""
    calls = itertools.count()
    return lambda x: np.float32(x) + next(calls)


def closing_over(value: Any, f: Callable[[Any, Any], Any], **options: Any) -> Any:
    """A jit of `f` whose first argument is fixed, and so a constant of the program."""
    return jax.jit(lambda x: f(value, x), **options)


# Each makes a new jitted function and its one argument. Most compute nothing, which compiles quickly.
FEATURES: dict[str, Callable[[], tuple[Any, Any]]] = {
    "dtypes": lambda: (jax.jit(lambda x: x[::-1]), [X.astype(t) for t in (bool, jnp.bfloat16, "c8", "u1")]),
    "weak_scalar": lambda: (jax.jit(lambda x: (x, 2, True)), 1.5),
    "empty": lambda: (jax.jit(lambda x: (x, x.T)), jax.device_put(X[:, :0], split("x"))),
    "no_result": lambda: (jax.jit(lambda x: None), X),
    "key": lambda: (jax.jit(lambda k: (k, jax.random.key_data(k))), keys()),
    "rbg_key": lambda: (jax.jit(lambda k: k), keys("rbg")),
    "sharded_key": lambda: (jax.jit(lambda k: k), jax.device_put(keys(), split("x"))),
    "key_result": lambda: (
        jax.jit(lambda x: jax.random.wrap_key_data(x, impl="threefry2x32"), out_shardings=split("x")),
        np.uint32(X),
    ),
    "numpy_constant": lambda: (closing_over(np.arange(999, dtype="f4"), lambda c, x: (x, c)), X),
    "array_constant": lambda: (closing_over(jax.device_put(np.arange(999)), lambda c, x: (x, c[::-1])), X),
    "key_constant": lambda: (closing_over(keys(), lambda c, x: (x, c)), X),
    "sharded_constant": lambda: (
        closing_over(jax.device_put(np.tile(X, (99, 1, 1)), split(None, "x")), lambda c, x: c + x[None]),
        jax.device_put(X, split("x")),
    ),
    "other_device": lambda: (jax.jit(lambda x: -x), jax.device_put(X, jax.devices()[1])),
    "one_device": lambda: (jax.jit(lambda x: -x, out_shardings=SingleDeviceSharding(jax.devices()[0])), X),
    "sharded": lambda: (jax.jit(lambda x: x.T), jax.device_put(X, split("x"))),
    "unused": lambda: (jax.jit(lambda x: x[1], in_shardings=([split(), split("x")],)), [X[0], X]),
    "repeated": lambda: (jax.jit(lambda x: [x, x], out_shardings=[split("x"), split(None, "x")]), X),
    "constraint": lambda: (closing_over(split("x"), lambda s, x: jax.lax.with_sharding_constraint(-x, s)), X),
    "abstract_constraint": lambda: (
        closing_over(
            NamedSharding(split().mesh.abstract_mesh, P(None, "x")),
            lambda s, x: jax.lax.with_sharding_constraint(x, s),
        ),
        jax.device_put(X, split("x")),
    ),
    "collective": lambda: (
        jax.jit(shard_map(lambda x: jax.lax.psum(x, "x"), split().mesh, P("x"), P())),
        jax.device_put(X, split("x")),
    ),
    "explicit": lambda: (jax.jit(lambda x: x.T), jax.device_put(X, typed("x"))),
    "explicit_key": lambda: (jax.jit(lambda k: k[None]), jax.device_put(keys(), typed("x"))),
    "reshard": lambda: (
        closing_over(typed(None, "x"), lambda s, x: reshard(x, s)),
        jax.device_put(X, typed("x")),
    ),
    "reduced": lambda: (jax.jit(lambda x: -x), jax.device_put(X, typed(reduced={"x"}))),
    "unreduced": lambda: (
        closing_over(typed(unreduced={"x"}), lambda s, x: jnp.einsum("ki,kj->ij", x, x, out_sharding=s)),
        jax.device_put(X, typed("x")),
    ),
    "host_argument": lambda: (
        closing_over(split("x"), lambda s, x: -jax.device_put(x, s), out_shardings=split("x")),
        jax.device_put(X, split("x", memory_kind="pinned_host")),
    ),
    "host_result": lambda: (jax.jit(lambda x: -x, out_shardings=split("x", memory_kind="pinned_host")), X),
    "layout_argument": lambda: (jax.jit(lambda x: x.ravel()), jax.device_put(X, with_layout((1, 0)))),
    "layout_result": lambda: (jax.jit(lambda x: -x, out_shardings=with_layout((1, 0))), X),
    "inner_ref": lambda: (jax.jit(lambda x: accumulate(new_ref(x), x)), X),
    "ref_constant": lambda: (closing_over(new_ref(jax.device_put(X.copy())), accumulate), X),
    "ref_beside_constants": lambda: (
        closing_over(
            new_ref(jax.device_put(X.copy())), jax.jit(lambda r, x: jax.jit(accumulate)(r, x + jnp.array(X)))
        ),
        X,
    ),
    "sharded_ref_constant": lambda: (
        closing_over(new_ref(jax.device_put(X.copy(), split("x"))), accumulate),
        X,
    ),
    "pure_callback": lambda: (jax.jit(lambda x: jax.pure_callback(np.negative, x, x)), X),
    "ordered_callback": lambda: (closing_over(counter(), lambda f, x: io_callback(f, x, x, ordered=True)), X),
    "sharded_callback": lambda: (
        closing_over(counter(), lambda f, x: (x, io_callback(f, X, x, ordered=True))),
        jax.device_put(X, split("x")),
    ),
}


def contents(result: Any) -> list[Any]:
    """The values that each device holds of each array in a result."""
    arrays = [jax.random.key_data(x) if "key" in str(x.dtype) else x for x in jax.tree.leaves(result)]
    return [sorted((s.device.id, np.asarray(s.data).tolist()) for s in x.addressable_shards) for x in arrays]
