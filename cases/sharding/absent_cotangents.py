"""Cotangents that are not there, symbolic zeros and those of integers, through whatever places a value."""

import contextlib

import jax
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on, reshard
from jaxconform.kit.subcases import subcases


def identity(pair):
    return pair


def mapped(f, check=True):
    return lambda pair, s: shard_map(f, s.mesh, (s.spec,), s.spec, check)(pair)


# Each takes a pair of vectors and a sharding, and gives the same pair.
PLACERS = {
    "device_put": lambda pair, s: jax.device_put(pair, s),
    "constraint": lambda pair, s: lax.with_sharding_constraint(pair, s),
    "jit": lambda pair, s: jax.jit(identity, in_shardings=s, out_shardings=s)(pair),
    "shard_map": mapped(identity),
    "unchecked_shard_map": mapped(identity, check=False),
    "ppermute": mapped(lambda pair: lax.ppermute(pair, "x", [(0, 0), (1, 1)])),
    "reshard": lambda pair, s: reshard(pair, s),
    "auto_axes": lambda pair, s: jax.sharding.auto_axes(identity, out_sharding=s.spec)(pair),
}
EXPLICIT = ["reshard", "auto_axes"]


def first_alone(pair):
    """Says that the second has no cotangent."""
    f = jax.custom_vjp(lambda x, y: x)
    f.defvjp(lambda x, y: (x, None), lambda _, g: (g, None))
    return f(*pair)


AROUND = {
    "plain": lambda f, pair: f(pair),
    "scan": lambda f, pair: lax.scan(lambda pair, _: (f(pair), None), pair, length=2)[0],
    "checkpoint": lambda f, pair: jax.checkpoint(f)(pair),
}


@law(
    invariant("A cotangent that is absent stands for zeros, in every transpose rule."),
    placer=PLACERS,
    second=["float32", "int32"],
    needs=[has.devices(2), has.api("jax.set_mesh").when(placer=EXPLICIT)],
    full=[("placer", "second")],
    slow=True,
)
def test_a_placement_is_transposed_with_a_cotangent_absent(placer, second):
    """Of two values that are placed together, one has its gradient though the other has none."""
    sharding = on((explicit_mesh if placer in EXPLICIT else auto_mesh)([2], "x"), "x")
    pair = jax.device_put((np.float32([1, 2]), np.array([3, 4], second)), sharding)

    for around in subcases(AROUND):
        f = lambda pair: first_alone(AROUND[around](lambda pair: PLACERS[placer](pair, sharding), pair))  # noqa: B023
        with set_mesh(sharding.mesh) if placer in EXPLICIT else contextlib.nullcontext():
            got, absent = jax.jit(jax.grad(lambda pair: f(pair).sum(), allow_int=True))(pair)  # noqa: B023
        np.testing.assert_array_equal(got, [1, 1], "wrong gradient")
        assert absent.dtype == jax.dtypes.float0 or not absent.any(), f"the other gradient is {absent}"
