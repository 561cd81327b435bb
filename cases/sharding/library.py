"""JAX's library under mappers and Explicit meshes, where each constant inside it must get the right type."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.errors import error_of
from jaxconform.kit.library import LIBRARY
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase

EXPLICIT = has.api("jax.set_mesh")
# The derivative rules of these make arrays of their own, which must get the right types too.
WITH_RULES = ["prod", "sort", "top_k", "set", "min_at", "dynamic_update_slice", "max_pool", "cholesky"]


def gradient(f):
    """The gradient of the sum of all that `f` returns."""
    return jax.grad(lambda x: sum(jnp.sum(y, dtype="float32") for y in jax.tree.leaves(f(x))))


@law(
    stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html"),
    function=LIBRARY,
    needs=[has.devices(2)],
    full=["function"],
)
def test_library_functions_take_a_value_for_each_device(function):
    """A checked shard_map can trace a function of each device's block, and knows that its result varies."""
    f, x, mesh = jax.jit(LIBRARY[function]), np.ones((8, 4), "float32"), auto_mesh([2], "x")
    rows = lambda block: [y[None] for y in jax.tree.leaves(f(block))]
    mapped = jax.jit(shard_map(rows, mesh, P("x"), P("x")))

    with subcase("value"):
        mapped.trace(x)
    if function in WITH_RULES:
        with subcase("gradient"):
            jax.jit(gradient(mapped)).trace(x)
    with subcase("varies"):
        unmapped = jax.jit(shard_map(lambda block: rows(block)[0], mesh, P("x"), P()))
        assert error_of(unmapped.trace, x), "a result that differs between devices passes for replicated"


@law(
    invariant("vmap(f) means the same however its batch is sharded, and no member needs another's data"),
    function=LIBRARY,
    needs=[has.devices(2), EXPLICIT],
    full=["function"],
)
def test_library_functions_can_be_vmapped_over_an_explicit_axis(function):
    """Under vmap, a function keeps the Explicit axis of its batch."""
    f, mesh = jax.jit(jax.vmap(LIBRARY[function])), explicit_mesh([2], "x")
    # The mesh axis divides every dimension, so a spec that slips onto another one is not refused.
    x = jax.ShapeDtypeStruct((6, 4, 4), "float32", sharding=on(mesh, "x"))

    with set_mesh(mesh):
        with subcase("value"):
            for got in f.trace(x).jaxpr.out_avals:
                assert got.sharding.spec == P("x", *[None] * (got.ndim - 1)), f"the result is {got}"
        if function in WITH_RULES:
            with subcase("gradient"):
                (got,) = jax.jit(gradient(f)).trace(x).jaxpr.out_avals
                assert got.sharding.spec == P("x", None, None), f"the gradient is {got}"


@law(
    invariant("Auto axes are no part of a type, so they refuse no program"),
    function=LIBRARY,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
    full=["function"],
    slow=True,
)
def test_library_functions_have_a_gradient_for_each_member_on_an_auto_mesh(function):
    """vmap of a gradient can be traced for arrays on an Auto mesh if it can for arrays on no mesh."""
    per_member = jax.jit(jax.vmap(gradient(jax.jit(LIBRARY[function]))))
    shaped = lambda sharding: [jax.ShapeDtypeStruct((6, 4, 4), "float32", sharding=sharding)]

    if error := error_of(per_member.trace, *shaped(on(auto_mesh([2], "x")))):
        assert error_of(per_member.trace, *shaped(None)), f"only on the mesh, it raises {error!r}"
