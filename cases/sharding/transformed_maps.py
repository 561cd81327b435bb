"""Each kind of shard_map body under each transformation. Most defects here show before anything compiles."""

import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases


def with_vjp(x, n):
    """Scales by an integer, for which its rule returns a cotangent too."""
    f = jax.custom_vjp(lambda x, n: x * n)
    f.defvjp(lambda x, n: (x * n, n), lambda n, g: (g * n, jnp.zeros_like(n)))
    return f(x, n)


def without_cotangent(x):
    f = jax.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x, None), lambda _, g: (None,))
    return f(x)


def with_symbolic_zeros(x, constant):
    f, zero = jax.custom_jvp(lambda x, y: x + y), jax.custom_derivatives.SymbolicZero
    f.defjvp(lambda xs, ts: (f(*xs), sum(t for t in ts if not isinstance(t, zero))), symbolic_zeros=True)
    return f(x, constant)


def rematerialized(x):
    """Has a collective in a forward rule that JAX may run again."""
    f = jax.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x + 0 * lax.psum(x, "model"), None), lambda _, g: (g,), optimize_remat=True)
    return f(x)


# Each takes a block and a value that all devices share, and gives two blocks. Only the second is used.
BODIES = {
    "forwarding": lambda x, w: (x, x),
    "scalar_residual": lambda x, w: (x, x * jnp.sin(x.sum()) * jnp.sin(w.sum())),
    "collective": lambda x, w: (lax.psum(x, "model"), x * lax.pmean(x * w, "model")),
    "axis_index": lambda x, w: (x, w * lax.axis_index("model")),
    "cond": lambda x, w: lax.cond(w[0] > 0, lambda: (x, jnp.sin(x)), lambda: (x * w, x)),
    "scan": lambda x, w: (x, lax.scan(lambda y, v: (jnp.sin(y * v), ()), x, w)[0]),
    "checkpoint": lambda x, w: (x, jax.checkpoint(lambda x, w: jnp.sin(x * w))(x, w)),
    "custom_vjp": lambda x, w: (x, with_vjp(x, x.astype("int32"))),
    "symbolic_zeros": lambda x, w: (x, with_symbolic_zeros(x, lax.stop_gradient(x))),
    "unused_part": lambda x, w: (x, jnp.split(jnp.concatenate([x, x]), 2)[0]),
    "no_cotangent": lambda x, w: (x, without_cotangent(x)),
    "rematerialized": lambda x, w: (x, rematerialized(x)),
    "scatter": lambda x, w: (x, jnp.zeros(2, "float32").at[x.astype("int32")].add(1) * x),
    "inner_gradient": lambda x, w: (x, jax.grad(lambda w: jnp.sin(x * w).sum())(w) * x),
}
IN_EVERY_MODE = ["collective", "no_cotangent"]


def second(f, x, w):
    return f(x, w)[1]


def grad(f):
    return jax.grad(lambda x, w: f(x, w).sum(), (0, 1))


# Each takes a function of a row and a shared value, and applies it to a matrix and that value.
TRANSFORMATIONS = {
    "second_grad": lambda f, x, w: grad(lambda x, w: grad(f)(x, w)[0])(x.sum(0), w),
    "saving_nothing": lambda f, x, w: grad(jax.checkpoint(f))(x.sum(0), w),
    "scan": lambda f, x, w: grad(lambda x, w: lax.scan(lambda y, _: (y, f(y, w)), x, length=2)[1])(
        x.sum(0), w
    ),
    "spmd_vmap": lambda f, x, w: grad(jax.vmap(f, (0, None), spmd_axis_name="data"))(x, w),
    "vmap_of_grad": lambda f, x, w: jax.vmap(grad(f), (0, None))(x, w),
}


@law(
    stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html"),
    body=BODIES,
    mode=["checked", "explicit", "unchecked_explicit"],
    needs=[
        has.devices(4),
        has.api("jax.custom_vjp.defvjp(optimize_remat)").when(body=["rematerialized"]),
        has.api("jax.set_mesh").when(mode=["explicit", "unchecked_explicit"]),
    ],
    valid=lambda body, mode: mode == "checked" or body in IN_EVERY_MODE,
    full=[("body", "mode")],
    slow=True,
)
def test_a_shard_map_can_be_transformed_whatever_its_body(body, mode):
    """Gradients of a shard_map can be traced, in the right shapes, under checkpoints, loops and vmaps."""
    mesh = (auto_mesh if mode == "checked" else explicit_mesh)([2, 2], ["data", "model"])
    x = jax.ShapeDtypeStruct((6, 4), "float32", sharding=on(mesh, "data", "model"))
    w = jax.ShapeDtypeStruct((2,), "float32", sharding=on(mesh))
    # On Explicit axes, the map takes the current mesh, and vmap finds the axis of its batch in the type.
    given, left_out = (mesh, "vmap_of_grad") if mode == "checked" else (None, "spmd_vmap")
    # optimize_remat has no second derivative, with or without a shard_map.
    skipped = [left_out, "second_grad"] if body == "rematerialized" else [left_out]

    for name in subcases(name for name in TRANSFORMATIONS if name not in skipped):
        mapped = shard_map(BODIES[body], given, (P("model"), P()), P("model"), mode != "unchecked_explicit")
        transformed = functools.partial(TRANSFORMATIONS[name], functools.partial(second, mapped))
        with contextlib.nullcontext() if mode == "checked" else set_mesh(mesh):
            got = jax.jit(transformed).trace(x, w).jaxpr.out_avals
        assert [y.shape[-1] for y in got] == [4, 2], f"the gradients are {got}"


@law(
    invariant("jit changes when a function is compiled, not what it computes"),
    spec=["none", "split"],
    needs=[has.devices(2)],
    slow=True,
)
def test_an_eager_shard_map_applies_a_primitive_with_several_results(spec):
    """Outside jit too, each device works on its block, or on all of an argument that has no spec."""
    x, halves = np.float32([3, 1, 4, 2]), lambda x: jnp.split(x, 2)
    blocks = [x, x] if spec == "none" else np.split(x, 2)
    want = np.concatenate([np.split(block, 2) for block in blocks], 1)

    mapped = shard_map(halves, auto_mesh([2], "x"), (None if spec == "none" else P("x"),), P("x"))

    np.testing.assert_array_equal(mapped(jax.device_put(x)), want)


# Each traces a function of a vector of four floats, which it is to split over the axis "model".
USES = {
    "plain": lambda f: traced(f, explicit_mesh([2, 2], ["data", "model"]), 4),
    "larger_mesh": lambda f: traced(f, explicit_mesh([1, 4], ["data", "model"]), 4),
    "batched": lambda f: traced(jax.vmap(f), explicit_mesh([2, 2], ["data", "model"]), 6, 4),
}


def traced(f, mesh, *shape):
    x = jax.ShapeDtypeStruct(shape, "float32", sharding=on(mesh, *mesh.axis_names[-len(shape) :]))
    with set_mesh(mesh):
        return str(jax.jit(lambda x: f(x)).trace(x).jaxpr.out_avals)


@law(
    invariant("A function does not depend on how it was called before"),
    later=["larger_mesh", "batched"],
    needs=[has.devices(4), has.api("jax.set_mesh")],
)
def test_a_shard_map_with_no_mesh_keeps_nothing_from_an_earlier_call(later):
    """A shard_map that names no mesh and no axes finds them again for each call."""
    used, new = (jax.shard_map(lambda x: x[:1], in_specs=P("model"), out_specs=P("model")) for _ in "ab")
    USES["plain"](used)

    got, want = USES[later](used), USES[later](new)

    assert got == want, f"it gives {got}, not {want}"
