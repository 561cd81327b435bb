"""Shardings inside a function that is vmapped."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import on


@law(
    stated(
        "https://github.com/jax-ml/jax/commit/8fb957350cc2e58b9578b4fc344ea10643c4b8ed",
        "https://github.com/jax-ml/jax/commit/310c7a29342d40bd7887eb81f3ff668b4a640224",
        "https://github.com/jax-ml/jax/commit/54eaef9f62b85a91da4ac20ee3d7ef7f224d4110",
    ),
    dim=[0, 1, 2],
    batch=["free", "spmd_axis_name"],
    inner=["constraint", "open_constraint", "out_shardings"],
    needs=[
        has.devices(8),
        # Once one dimension is open, GSPMD may split the result further than the constraint does.
        has.feature("needs Shardy", lambda: jax.config.values.get("jax_use_shardy_partitioner")).when(
            batch=["free"], inner=["constraint"]
        ),
    ],
    valid=lambda batch, inner: (batch, inner) != ("free", "out_shardings"),
    full=[("dim", "batch", "inner")],
    slow=True,
)
def test_vmap_inserts_its_dimension_into_a_constraint(dim, batch, inner):
    """Under `vmap` a constraint holds for the other dimensions, and the batch follows its own mesh axis."""
    x = numbered(2, 2, 2)
    mesh = auto_mesh([2, 2, 2], "abc", 1)
    spec = lambda first, second, batch: on(mesh, *[first, second][:dim], batch, *[first, second][dim:])
    s = on(mesh, "a", P.UNCONSTRAINED) if inner == "open_constraint" else on(mesh, "a")
    f = (
        jax.jit(abs, out_shardings=s)
        if inner == "out_shardings"
        else lambda x: jax.lax.with_sharding_constraint(x, s)
    )
    given = jax.device_put(x, spec(None, "b", "c" if batch == "free" else None))

    axis = None if batch == "free" else "c"
    y = jax.jit(jax.vmap(lambda x: f(abs(x)), dim, dim, spmd_axis_name=axis))(given)

    want = spec("a", "b" if inner == "open_constraint" else None, "c")
    assert holdings(y) == pieces(x, want), f"the result has {y.sharding}, not {want.spec}"


@law(
    invariant("vmap(f) is f applied to each slice, wherever f places that slice."),
    setting=["in_shardings", "out_shardings"],
    spec=[(), ("a",), (None, "a")],
    dim=[0, 1, 2],
    needs=[has.devices(2)],
    slow=True,
)
def test_vmap_inserts_its_dimension_into_the_shardings_of_a_jit(setting, spec, dim):
    """Under `vmap`, the shardings of a jit hold for each slice."""
    x = numbered(2, 2, 2)
    mesh = auto_mesh([2], "a", 1)
    f = jax.jit(lambda x: x * 1, **{setting: on(mesh, *spec)})
    full = [*spec, None, None][:2]
    want = pieces(x, on(mesh, *full[:dim], None, *full[dim:]))

    y = jax.vmap(f, dim, dim)(x)

    assert holdings(y) == want, f"the result has {y.sharding}"


@law(
    invariant("vmap(f) is f applied to each slice, so a spec inside it speaks of the slice's dimensions."),
    place=["constraint", "device_put"],
    needs=[has.devices(2)],
)
def test_vmap_keeps_a_placement_off_its_own_dimension(place):
    """A sharding that fits each slice is accepted under `vmap`, whatever the size of the batch."""
    x = numbered(3, 2)
    s = on(auto_mesh([2], "a"), "a")
    f = lambda x: jax.device_put(x, s) if place == "device_put" else jax.lax.with_sharding_constraint(x, s)
    with control("a slice can be placed"):
        f(x[0])
    np.testing.assert_array_equal(jax.vmap(f)(x), x, "the values changed")


@law(
    invariant("vmap(f) means the same however its batch is sharded."),
    style=["jit", "eager"],
    needs=[has.devices(4), has.api("jax.set_mesh")],
    slow=True,
)
def test_a_map_under_vmap_leaves_the_axis_of_the_batch_alone(style):
    """A `shard_map` on the current mesh can be vmapped over a batch that is split over another axis."""
    x = numbered(2, 4)
    mesh = explicit_mesh([2, 2], "ab", 1)
    given = jax.device_put(x, on(mesh, "a", "b"))
    f = jax.vmap(jax.shard_map(lambda x: jax.lax.psum(x, "b"), in_specs=P("b"), out_specs=P()))

    with jax.set_mesh(mesh):
        y = jax.jit(f)(given) if style == "jit" else f(given)

    assert holdings(y) == pieces(x[:, :2] + x[:, 2:], on(mesh, "a")), f"got {y.tolist()} on {y.sharding}"
