"""Values that reach a wrapped function by closure or by keyword, and not by position."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.derivatives import with_jvp_rule
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

# Each takes a function of a shared vector, and gives what it or its derivative is for some rows.
AROUND = {
    "eager": lambda f, rows: jnp.stack([f(row) for row in rows]),
    "jit": lambda f, rows: jax.jit(f)(rows[0]),
    "vmap": lambda f, rows: jax.jit(jax.vmap(f))(rows),
    "spmd_vmap": lambda f, rows: jax.jit(jax.vmap(f, spmd_axis_name="a"))(rows),
    "scan": lambda f, rows: jax.lax.map(f, rows),
    "jvp": lambda f, rows: jax.jit(lambda w, t: jax.jvp(f, [w], [t])[1])(rows[0], rows[1]),
    "grad": lambda f, rows: jax.jit(jax.grad(lambda w: (f(w) ** 2).sum()))(rows[0]),
    "checkpoint": lambda f, rows: jax.jit(jax.grad(lambda w: (jax.checkpoint(f)(w) ** 2).sum()))(rows[0]),
}
# Each takes a block and the shared vector.
USES = {
    "product": lambda x, w: x * w,
    "passed_on": lambda x, w: w,
    "inner_vmap": lambda x, w: jax.vmap(lambda element: (element + w).sum())(x),
}


@law(
    invariant("Closing over a value means the same as passing it whole to each device."),
    use=USES,
    mesh=["auto", "unchecked", "explicit"],
    needs=[has.devices(4), has.api("jax.shard_map").when(mesh=["explicit"])],
    full=["use", "mesh"],
    slow=True,
)
def test_a_map_may_close_over_what_is_being_transformed(use, mesh):
    """A shard_map gives the same whether it takes a shared value or closes over it, unless it refuses."""
    devices = (explicit_mesh if mesh == "explicit" else auto_mesh)([2, 2], "ab")
    x = jax.device_put(np.float32([1, 2, 3, 4]), on(devices, "b"))
    rows = jax.device_put(np.float32([[5, 6], [7, 8], [9, 1], [2, 3]]), on(devices))
    mapped = lambda f, *specs: shard_map(f, devices, specs, P("b"), check=mesh != "unchecked")

    def closing(w):
        return mapped(lambda x: USES[use](x, w), P("b"))(x)

    for around in subcases(name for name in AROUND if (name, mesh) != ("spmd_vmap", "explicit")):
        want = AROUND[around](lambda w: mapped(USES[use], P("b"), P())(x, w), rows)
        try:
            got = AROUND[around](closing, rows)
        except NotImplementedError:
            assert mesh == "explicit", "only a value on Explicit axes may be refused"
        else:
            assert got.shape == want.shape, f"the result has the shape {got.shape}, not {want.shape}"
            np.testing.assert_array_equal(got, want, "wrong values")


TAKING_KEYWORDS = {
    "jit": lambda f: jax.jit(f, out_shardings=P("a")),
    "vmap": lambda f: jax.vmap(f),
    "checkpoint": lambda f: jax.checkpoint(f),
    "custom_jvp": lambda f: with_jvp_rule(f),
    "named_call": lambda f: jax.named_call(f),
    "grad": lambda f: jax.grad(lambda x, y: f(x, y).sum()),
    "auto_axes": lambda f: jax.sharding.auto_axes(f, out_sharding=P("a")),
}


@law(
    invariant("An argument is the same argument by position and by name."),
    wrapper=TAKING_KEYWORDS,
    needs=[has.devices(2), has.api("jax.set_mesh")],
    full=["wrapper"],
)
def test_a_sharded_argument_may_be_passed_by_keyword(wrapper):
    """A wrapper that takes keywords treats an array on an Explicit axis alike there."""
    mesh = explicit_mesh([2], "a")
    x = jax.device_put(np.float32([1, 2, 3, 4]), on(mesh, "a"))

    with set_mesh(mesh):
        got = TAKING_KEYWORDS[wrapper](lambda x, y: x * y)(x, y=x + 1)

    assert got.sharding.is_equivalent_to(x.sharding, 1), f"the result has {got.sharding}"
    np.testing.assert_array_equal(got, [2, 3, 4, 5] if wrapper == "grad" else [2, 6, 12, 20], "wrong values")
