"""Wrappers that leave a function's meaning alone, one inside another, on sharded arrays."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.derivatives import with_jvp_rule
from jaxconform.kit.meshes import explicit_mesh, set_mesh, typed_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase


def with_vjp_rule(f):
    g = jax.custom_vjp(f)
    g.defvjp(lambda x: (f(x), x), lambda x, cotangent: jax.vjp(f, x)[1](cotangent))
    return g


def through_a_jaxpr(f, x):
    closed = jax.make_jaxpr(f)(x)
    return jax.core.eval_jaxpr(closed.jaxpr, closed.consts, x)[0]


def through_a_ref(f, x):
    ref = jax.new_ref(x)
    ref[...] = jax.jit(lambda: f(ref[...]) + jnp.array([0.0], x.dtype)[0])()
    return ref[...]


def with_metadata(f):
    from jax.experimental.xla_metadata import xla_metadata_call

    return xla_metadata_call(note="a")(f)


def copies(x, count):
    return jnp.broadcast_to(x, (count, *x.shape))


def index(x):
    return (x > 9).any().astype("int32")


def auto_axes(f):
    return lambda x: jax.sharding.auto_axes(f, out_sharding=jax.typeof(x).sharding.spec)(x)


def checkpoint_of_pair(f):
    policy = jax.checkpoint_policies.everything_saveable
    return jax.checkpoint(lambda x: jax.jit(lambda x: (jnp.exp(x), f(x)))(x)[1], policy=policy)


def shard_map_of_pair(f):
    return lambda x: jax.shard_map(lambda x: (jnp.exp(x), f(x)), in_specs=P("data"), out_specs=P("data"))(x)[
        1
    ]


# Each takes an elementwise function, and gives one that computes the same.
WRAPPERS = {
    "jit": lambda f: jax.jit(f),
    "checkpoint": lambda f: jax.checkpoint(f),
    "checkpoint_of_pair": lambda f: checkpoint_of_pair(f),
    "custom_jvp": lambda f: with_jvp_rule(f),
    "custom_vjp": lambda f: with_vjp_rule(f),
    "scan": lambda f: lambda x: lax.scan(lambda y, _: (f(y), None), x, length=1)[0],
    "unrolled_scan": lambda f: (
        lambda x: lax.scan(lambda _, y: (None, f(y)), None, copies(x, 3), unroll=2)[1].mean(0)
    ),
    "map": lambda f: lambda x: lax.map(f, copies(x, 3), batch_size=2).mean(0),
    "switch": lambda f: lambda x: lax.switch(index(x), [f, lambda y: y * 0, lambda y: y], x),
    "vmap": lambda f: lambda x: jax.vmap(f, out_axes=-1)(copies(x, 2)).mean(-1),
    "vmap_of_rows": lambda f: jax.vmap(f),
    "vmap_on_the_axis": lambda f: jax.vmap(f, spmd_axis_name=("data",)),
    "linearize": lambda f: lambda x: jax.linearize(f, x)[0],
    "eval_shape": lambda f: (
        lambda x: lax.fori_loop(0, 1, lambda _, y: y + f(x), jnp.zeros_like(jax.eval_shape(f, x)))
    ),
    "jaxpr": lambda f: lambda x: through_a_jaxpr(f, x),
    "ref": lambda f: lambda x: through_a_ref(f, x),
    "metadata": lambda f: with_metadata(f),
    "shard_map": lambda f: shard_map_of_pair(f),
    "auto_axes": lambda f: auto_axes(f),
}
NEEDED = {
    "ref": "jax.new_ref",
    "vmap_on_the_axis": "jax.lax.pcast",  # Before, Explicit axes refused spmd_axis_name.
    "metadata": "jax.experimental.xla_metadata.xla_metadata_call",
    "shard_map": "jax.shard_map",
    "auto_axes": "jax.sharding.auto_axes(out_sharding)",
}
NEEDS = [has.devices(2), has.api("jax.shard_map")]
NEEDS += [has.api(api).when(**{axis: [name]}) for name, api in NEEDED.items() for axis in ("outer", "inner")]
MEANING = invariant("Each wrapper computes its function, and JAX's transformations compose.")


def fit(outer, inner):
    """Only one wrapper can take the axis for itself, and a row has no dimension to split."""
    takers = ("vmap_on_the_axis", "shard_map", "auto_axes")
    return not (inner in takers and outer in ("vmap_of_rows", *takers))


def body(x):
    """Its derivative needs a residual, and it has a constant."""
    return jnp.sin(x) * np.float32([2])[0]


@law(MEANING, outer=WRAPPERS, inner=WRAPPERS, valid=fit, needs=NEEDS, full=[("outer", "inner")])
def test_wrappers_nest_and_keep_an_explicit_axis(outer, inner):
    """Any two wrappers can be nested, and the value and the gradient have the type of the argument."""
    mesh = explicit_mesh([2], ["data"])
    f = WRAPPERS[outer](WRAPPERS[inner](lambda x: body(x)))
    x = jax.ShapeDtypeStruct((4, 6), "float32", sharding=on(mesh, "data"))

    def value_and_gradient(x):
        y, pull_back = jax.vjp(f, x)
        return y, *pull_back(y)

    with set_mesh(mesh):
        for got in jax.jit(value_and_gradient).trace(x).jaxpr.out_avals:
            assert (got.shape, got.sharding.spec) == (x.shape, P("data", None)), f"a result is {got}"


@law(
    MEANING,
    outer=WRAPPERS,
    inner=WRAPPERS,
    kind=["Explicit", "Auto"],
    rows=[4, 1],
    valid=lambda outer, inner, kind: (
        fit(outer, inner) and (kind == "Explicit" or "auto_axes" not in (outer, inner))
    ),
    needs=NEEDS,
    full=["outer", "inner"],
)
def test_nested_wrappers_compute_their_function(outer, inner, kind, rows):
    """Nested wrappers give the value and the gradient of their function, also on an axis of size 1."""
    mesh = typed_mesh([min(rows, 2)], ["data"], [kind])
    f = WRAPPERS[outer](WRAPPERS[inner](lambda x: body(x)))
    data = np.linspace(0, 1, rows * 6, dtype="float32").reshape(rows, 6)

    with set_mesh(mesh):
        x = jax.device_put(data, on(mesh, "data"))
        with subcase("value"):
            np.testing.assert_allclose(jax.jit(f)(x), 2 * np.sin(data), 1e-5, err_msg="wrong values")
        with subcase("gradient"):
            got = jax.jit(jax.grad(lambda x: f(x)[..., None].sum()))(x)
            np.testing.assert_allclose(got, 2 * np.cos(data), 1e-5, err_msg="wrong gradient")
