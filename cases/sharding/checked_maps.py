"""checkify around maps, whose error state has to pass into each device's block and out again."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.mappers import partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

GUIDE = stated("https://docs.jax.dev/en/latest/debugging/checkify_guide.html")
MAPS = {
    "none": lambda f, mesh: f,
    "checked": lambda f, mesh: shard_map(f, mesh, P("a"), P("a")),
    "unchecked": lambda f, mesh: shard_map(f, mesh, P("a"), P("a"), check=False),
    "partly_manual": lambda f, mesh: partial_shard_map(f, mesh, P("a"), P("a"), {"a"}),
}
PLACES = ["before", "inside", "after"]
MAPPED = dict(
    mapper=MAPS,
    mesh=["auto", "current", "explicit"],
    # Until then, checkify had no rule for what a checked shard_map tracks.
    needs=[has.devices(4), has.api("jax.set_mesh")],
    full=[("mapper", "mesh")],
    slow=True,
)


def outcome(f, errors, mesh, kind, x):
    """The message of the first failed check, or None, and the result."""
    with contextlib.nullcontext() if kind == "auto" else set_mesh(mesh):
        error, y = jax.jit(checkify.checkify(f, errors))(jax.device_put(x, on(mesh, "a")))
    return error.get(), y


def mesh_of(kind):
    return (explicit_mesh if kind == "explicit" else auto_mesh)([2, 2], "ab")


@law(GUIDE, **MAPPED)
def test_a_check_fails_wherever_it_stands_around_a_map(mapper, mesh):
    """A check before, in or after a map reports an element of the last device, and changes no value."""
    x, devices = np.float32([1, 2, 3, -4]), mesh_of(mesh)

    for places in subcases([*((place,) for place in PLACES), ("before", "inside"), ("inside", "after")]):

        def checked(x, place, places=places):
            if place in places:
                checkify.check(jnp.all(x > 0) if place == places[-1] else jnp.all(x != 0), place)
            return x

        mapped = MAPS[mapper](lambda x: 2 * checked(x, "inside"), devices)  # noqa: B023
        f = lambda x: checked(mapped(checked(x, "before")), "after")  # noqa: B023
        message, y = outcome(f, checkify.user_checks, devices, mesh, x)
        assert message and places[-1] in message, f"the error is {message}"
        np.testing.assert_array_equal(y, 2 * x, "wrong values")


# Each is a set of checks, a function that trips it on a negative number, and a word of its message.
AUTOMATIC = {
    "nan": (checkify.nan_checks, jnp.log, "nan"),
    "division": (checkify.div_checks, lambda x: 1 / (x + abs(x)), "division"),
    "index": (
        checkify.index_checks,
        lambda x: jax.vmap(lambda y: jnp.full(3, y)[9 * (y < 0)])(x),
        "out-of-bounds",
    ),
}


@law(GUIDE, **MAPPED)
def test_an_automatic_check_sees_into_a_map(mapper, mesh):
    """The checks for NaN, division and indices report what one device meets, and nothing otherwise."""
    devices = mesh_of(mesh)

    for check in subcases(AUTOMATIC):
        errors, f, word = AUTOMATIC[check]
        mapped = MAPS[mapper](f, devices)
        good, bad = (outcome(mapped, errors, devices, mesh, np.float32([1, 2, 3, x]))[0] for x in (4, -4))
        assert good is None, f"correct numbers give the error {good}"
        assert bad and word in bad, f"the error is {bad}"
