"""Collectives on every dtype, on NaN and infinities, and on arrays that are sent in several pieces."""

import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS
from jaxconform.kit.dtypes import DTYPES, WIDE, assert_same_elements, edge_array, unless_unimplemented
from jaxconform.kit.mappers import MAPPERS, member_count
from jaxconform.kit.subcases import subcases

ANY_VALUES = invariant("A collective does the same whatever its operands hold.")
EVERY_DTYPE = dict(
    dtype=DTYPES,
    full=["dtype"],
    needs=[has.devices(2), has.feature("no such dtype", lambda dtype: hasattr(jnp, dtype))],
    config=lambda dtype: {"jax_enable_x64": dtype in WIDE},
)


def applied(collective, mapper, x, call):
    """Unchecked, since old releases have no rule for which devices a maximum varies over."""
    mapper = "unchecked_shard_map" if mapper == "shard_map" else mapper
    return MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), len(x))(x)


# A wrong size of a packed buffer corrupts the heap.
@law(ANY_VALUES, **EVERY_DTYPE, isolation="fresh", slow=True)
def test_collectives_move_every_dtype(dtype):
    """A collective that only moves elements keeps each of them as it is."""
    n = member_count("shard_map")
    x = edge_array(dtype, n, n, n, n)

    for collective in subcases(["ppermute", "all_gather", "all_to_all"]):
        call = CALLS[collective](n)[-1]
        with unless_unimplemented(dtype):
            assert_same_elements(applied(collective, "shard_map", x, call), MODELS[collective](x, **call))


@law(ANY_VALUES, **EVERY_DTYPE, valid=lambda dtype: dtype not in ("bool", "float8_e8m0fnu"), slow=True)
def test_collectives_reduce_every_dtype(dtype):
    """A reduction over devices of numbers that every dtype holds gives what NumPy gives."""
    n = member_count("shard_map")
    sign = 1 if dtype.startswith("uint") else -1
    numbers = np.stack([np.eye(n, 5 * n, k) + sign * np.eye(n, 5 * n, k + 4) for k in range(n)]) + 0.0
    x = numbers.astype(getattr(jnp, dtype))

    for collective in subcases(["psum", "psum_scatter", *["pmax", "pmin"] * ("complex" not in dtype)]):
        call = CALLS[collective](n)[-1]
        want = MODELS[collective](numbers, **call).astype(x.dtype)
        with unless_unimplemented(dtype):
            assert_same_elements(applied(collective, "shard_map", x, call), want)


@law(
    ANY_VALUES,
    mapper=["shard_map", "vmap", "pmap"],
    dtype=["float32", "bfloat16", "float16"],
    full=[("mapper", "dtype")],
    needs=[has.devices(2).when(mapper=["pmap", "shard_map"])],
    slow=True,
)
def test_reductions_keep_nan_and_infinities(mapper, dtype):
    """A reduction gives what NumPy gives, whichever members hold NaN or an infinity."""
    n = member_count(mapper)
    values = np.array([1, np.nan, np.inf, -np.inf], "float32")
    numbers = np.repeat(values[np.indices([len(values)] * n)].reshape(n, 1, -1), n, 1)
    x = numbers.astype(getattr(jnp, dtype))

    for collective in subcases(["psum", "psum_scatter", "pmax", "pmin"]):
        call = CALLS[collective](n)[-1]
        with np.errstate(invalid="ignore"):
            want = MODELS[collective](numbers, **call).astype(x.dtype)
        assert_same_elements(applied(collective, mapper, x, call), want)


@law(
    ANY_VALUES,
    devices=[2, 3, 8],
    size=[1021, 65537, 300007],
    dtype=["float32", "int8"],
    full=[("devices", "size")],
    slow=True,
)
def test_collectives_hold_for_large_arrays(devices, size, dtype):
    """A collective gives what its model gives, also where threads or devices share out a ragged array."""
    x = np.random.RandomState(0).randint(-9, 9, (devices, devices, size // devices + 1, 1)).astype(dtype)
    calls = {"all_to_all": dict(split_axis=0, concat_axis=1), "ppermute": CALLS["ppermute"](devices)[0]}

    for collective in subcases(["psum", "pmax", "psum_scatter", "all_gather", "all_to_all", "ppermute"]):
        call = calls.get(collective, {})
        got = applied(collective, "shard_map", x, call)
        np.testing.assert_array_equal(got, MODELS[collective](x, **call), err_msg="wrong values")
