"""Which values a sharding fits, wherever it is given."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase

USES = {
    "in_shardings": lambda x, s: jax.jit(lambda x: x * 1, in_shardings=s).lower(x),
    "out_shardings": lambda x, s: jax.jit(lambda x: x * 1, out_shardings=s).lower(x),
    "second_result": lambda x, s: jax.jit(lambda x: (numbered(2, 2), x), out_shardings=s).lower(x),
    "constraint": lambda x, s: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, s)).lower(x),
    "device_put": jax.device_put,
}


@law(
    stated("https://github.com/jax-ml/jax/commit/ba5349f8961ed4b878357937eecb7f73c441b2ae"),
    use=list(USES),
    misfit=["uneven", "low_rank", "scalar"],
    needs=[has.devices(2)],
    full=[("use", "misfit")],
)
def test_only_a_traced_constraint_may_split_unevenly(use, misfit):
    """An uneven split is refused except in a traced constraint, and a spec of too high a rank always is."""
    s = on(auto_mesh([2], "a"), None, "a")
    x = {"uneven": numbered(2, 3), "low_rank": numbered(2), "scalar": np.float32(1)}[misfit]
    with control("a value that fits is accepted"):
        USES[use](numbered(2, 2), s)

    if (use, misfit) == ("constraint", "uneven"):
        USES[use](x, s)
    else:
        with np.testing.assert_raises_regex(ValueError, "divi|rank"):
            USES[use](x, s)


ODD_VALUES = {
    "empty": lambda: numbered(2, 0),
    "python_float": lambda: 3.0,
    "python_bool": lambda: True,
    "numpy_scalar": lambda: np.int8(3),
    "float64": lambda: numbered(2).astype("float64"),
}
ROUTES = {
    "in_shardings": lambda x, s: jax.jit(lambda x: x, in_shardings=s, out_shardings=s)(x),
    "out_shardings": lambda x, s: jax.jit(lambda x: x, out_shardings=s)(x),
    "callback": lambda x, s: jax.make_array_from_callback(np.shape(x), s, lambda i: x[i] if i else x),
    "typed_callback": lambda x, s: jax.make_array_from_callback(
        np.shape(x), s, lambda i: x[i] if i else x, dtype=np.asarray(x).dtype
    ),
}


@law(
    invariant("Every value that JAX takes for an array can be given a sharding that fits its shape."),
    value=list(ODD_VALUES),
    route=list(ROUTES),
    needs=[has.devices(2), has.api("jax.make_array_from_callback(dtype)").when(route="typed_callback")],
    full=[("value", "route")],
    env={"PYTHONWARNINGS": None},
)
def test_scalars_and_empty_arrays_are_placed_like_others(value, route):
    """A scalar, an empty array or a wide one gets the sharding asked for, and its usual dtype."""
    x = ODD_VALUES[value]()
    with control("the value can be put on the default device"):
        want = np.asarray(jax.device_put(x))
    s = on(auto_mesh([2], "a", 1), *["a"][: want.ndim])

    y = ROUTES[route](x, s)

    with subcase("type"):
        assert (y.sharding, y.dtype) == (s, want.dtype), f"the result is {y.dtype} with {y.sharding}"
    with subcase("placement"):
        assert holdings(y) == pieces(want, s), f"the devices hold {holdings(y)}"


OPEN = {
    "eager_constraint": lambda x, s: jax.lax.with_sharding_constraint(x, s),
    "eager_vmap": lambda x, s: jax.vmap(lambda x: jax.lax.with_sharding_constraint(x, on(s.mesh, "b")))(x),
}


@law(
    invariant("An array's sharding says where its values are, so it leaves no dimension open."),
    route=list(OPEN),
    needs=[has.devices(4)],
    full=["route"],
)
def test_a_result_has_no_unconstrained_dimension(route):
    """A value that is constrained eagerly with an open dimension has a sharding that describes its shards."""
    x = numbered(2, 2)
    mesh = auto_mesh([2, 2], "ab", 1)
    given = jax.device_put(x, on(mesh, "a"))

    y = OPEN[route](given, on(mesh, P.UNCONSTRAINED, "b"))

    assert y.sharding == on(mesh, "a", "b"), f"the result has {y.sharding}"
    assert holdings(y) == pieces(x, y.sharding), f"{y.sharding} does not describe the shards"
