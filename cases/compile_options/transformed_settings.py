"""The settings of a jit, when a transformation is applied to it outside any other jit."""

import contextlib

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.features import split, typed
from jaxconform.kit.subcases import subcases


def squared(x):
    return x * x


def from_the_host(x):
    host = split("x", memory_kind="pinned_host")
    f = jax.jit(lambda x: squared(jax.device_put(x, jax.memory.Space.Device)), in_shardings=host)
    return f(jax.device_put(x, host))


def left_unreduced(x):
    pending = typed(unreduced={"x"})
    f = lambda x: jax.numpy.einsum("ki,ki->i", x, x, out_sharding=pending)
    y = jax.jit(f, out_shardings=pending)(jax.device_put(x, typed("x")))
    return jax.sharding.reshard(y, P())


# Each squares a matrix in a jit with some setting, and sums its rows.
SETTINGS = {
    "donation": lambda x: jax.jit(squared, donate_argnums=0)(x + 0).sum(0),
    "donation_by_name": lambda x: jax.jit(squared, donate_argnames="x")(x=x + 0).sum(0),
    "unused_kept": lambda x: jax.jit(lambda _, x: x * x, keep_unused=True)(x, x).sum(0),
    "inline": lambda x: jax.jit(squared, inline=True)(x).sum(0),
    "in_shardings": lambda x: jax.jit(squared, in_shardings=split("x"))(x).sum(0),
    "host": lambda x: from_the_host(x).sum(0),
    "unreduced": left_unreduced,
}
TRANSFORMATIONS = {
    "vmap": lambda f, x: jax.vmap(f, 1)(np.stack([x, -x], 1)),
    "jvp": lambda f, x: jax.jvp(f, [x], [x + 1])[1],
    "linearize": lambda f, x: jax.linearize(f, x)[1](x + 1),
    "grad": lambda f, x: jax.grad(lambda x: f(x).sum())(x),
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
}


@law(
    invariant("A jit's settings say where values lie, and leave it a function like any other."),
    setting=SETTINGS,
    needs=[
        has.devices(2),
        has.api("jax.lax.pcast").when(setting=["host", "unreduced"]),
        has.memory_kind("pinned_host").when(setting=["host"]),
    ],
    full=["setting"],
    env={"PYTHONWARNINGS": None},  # JAX warns of a donation that it cannot use.
    slow=True,
)
def test_a_jit_with_settings_can_be_transformed_eagerly(setting):
    """Its batches and derivatives are those of the plain function."""
    x = shuffled(2, 2)

    for name in subcases(TRANSFORMATIONS):
        want = TRANSFORMATIONS[name](lambda x: squared(x).sum(0), x)
        with jax.set_mesh(typed().mesh) if setting == "unreduced" else contextlib.nullcontext():
            got = TRANSFORMATIONS[name](SETTINGS[setting], x)
        np.testing.assert_array_equal(got, want, "wrong values")
