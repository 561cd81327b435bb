"""Arguments, tangents and cotangents that lie otherwise than the function that takes them expects."""

import itertools

import jax
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.errors import error_of, is_refusal
from jaxconform.kit.meshes import typed_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

KINDS = ["Auto", "Explicit"]
# Each takes a sharding, and gives a function that doubles a matrix which it expects to lie so.
TAKERS = {
    "jit": lambda s: jax.jit(lambda x: x + x, in_shardings=s, out_shardings=s),
    "shard_map": lambda s: jax.shard_map(lambda x: x + x, mesh=s.mesh, in_specs=s.spec, out_specs=s.spec),
    "constraint": lambda s: lambda x: lax.with_sharding_constraint(x, s) * 2,
    "device_put": lambda s: lambda x: jax.device_put(x, s) * 2,
    "pmap": lambda s: jax.pmap(lambda x: x + x),
}
# Each takes such a function, a matrix that lies as expected, and a stranger, which it doubles.
ROLES = {
    "argument": lambda f, x, stranger: f(stranger),
    "tangent": lambda f, x, stranger: jax.jvp(f, [x], [stranger])[1],
    "cotangent": lambda f, x, stranger: jax.vjp(f, x)[1](stranger)[0],
}
# Each has the shape of a mesh, its names, and the axis that splits the rows.
STRANGERS = {
    "other_axis": ([2, 2], "xy", "y"),
    "other_names": ([2, 2], "yx", "x"),
    "other_shape": ([4, 1], "xy", "x"),
}


@law(
    invariant("Where a value came from may get it refused, and never changes what is computed from it."),
    taker=TAKERS,
    expected=KINDS,
    given=KINDS,
    needs=[has.devices(4), has.api("jax.set_mesh")],
    valid=lambda taker, expected: taker != "pmap" or expected == "Auto",
    full=[("taker", "expected", "given")],
    slow=True,
)
def test_a_value_from_another_mesh_is_read_rightly_or_refused(taker, expected, given):
    """A value that lies on other axes, or on axes of another type, is moved first or refused."""
    sharding, values = on(typed_mesh([2, 2], "xy", [expected] * 2), "x"), shuffled(4, 2)
    x, f = jax.device_put(values, sharding), TAKERS[taker](sharding)

    for role, name in subcases(itertools.product(["argument"] if taker == "pmap" else ROLES, STRANGERS)):
        shape, names, axis = STRANGERS[name]
        stranger = jax.device_put(values, on(typed_mesh(shape, names, [given] * 2), axis))
        call = lambda x, stranger: ROLES[role](f, x, stranger)  # noqa: B023
        for route in (call,) if taker == "pmap" else (call, jax.jit(call)):
            if not is_refusal(error_of(route, x, stranger)):
                np.testing.assert_array_equal(route(x, stranger), 2 * values, "wrong values")
