"""A `threefry_partitionable` scope in a function that is staged and then transformed."""

import jax
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import invariant, law, swept
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh


def with_custom_jvp(f):
    f = jax.custom_jvp(f)
    f.defjvp(lambda primals, tangents: (f(*primals), tangents[1]))
    return f


# Each stages a function of raw key words and a number. JAX copies its equations to transform them.
STAGERS = {
    "jit": lambda f: jax.jit(f),
    "inline_jit": lambda f: jax.jit(f, inline=True),
    "unused_result": lambda f: lambda k, x: jax.jit(lambda k, x: (f(k, x), -x))(k, x)[0],
    "checkpoint": lambda f: jax.checkpoint(f),
    "cond": lambda f: lambda k, x: lax.cond(x > 0, f, lambda k, x: x, k, x),
    "scan": lambda f: lambda k, x: lax.scan(lambda x, _: (f(k, x), None), x, None, 2)[0],
    "custom_jvp": lambda f: with_custom_jvp(f),
    "shard_map": lambda f: shard_map(f, auto_mesh([1], "i"), P(), P(), check=False),
}
TRANSFORMATIONS = {
    "none": lambda f: f,
    "vmap": lambda f: lambda k, x: jax.vmap(f)(k[None], x[None]),
    "grad": lambda f: jax.value_and_grad(f, 1),
}


def bits(key, x):
    return x * jax.random.bits(key, (2,))[1]


@law(
    invariant("a transformation does not change what a function computes"),
    stager=STAGERS,
    transformation=TRANSFORMATIONS,
    inside=[True, False],
    config=lambda inside: {"jax_threefry_partitionable": not inside},
    full=[("stager", "transformation")],
    slow=True,
)
def test_a_partitionable_scope_survives_staging(stager, transformation, inside):
    """A draw in a scope lowers to that scope's generator, however its function is staged and transformed."""
    # Only the partitionable generator counts in 64 bits.
    partitionable = lambda f: "ui64" in jax.jit(f).lower(np.uint32([1, 2]), np.float32(1)).as_text()
    with control("the program shows its generator"):
        assert partitionable(bits) != inside, "it does not"

    def draw(key, x):
        with jax.threefry_partitionable(inside):
            return bits(key, x)

    f = TRANSFORMATIONS[transformation](STAGERS[stager](draw))
    assert partitionable(lambda key, x: f(key, x)) == inside, "the scope was ignored"


@law(
    invariant("a context sets an option as an update does"),
    impl=swept(key_impls()),
    config={"jax_threefry_partitionable": True},
    slow=True,
)
def test_a_partitionable_scope_acts_like_the_option(impl):
    """Each generator splits and draws in a scope as it does with the option set to the scope's value."""
    steps = lambda key: (jax.random.split(key), jax.random.bits(key, (2,)))
    cold_text = lambda: jax.clear_caches() or jax.jit(steps).lower(make_keys([], impl)).as_text()
    with control("the steps can be lowered"), jax.threefry_partitionable(False):
        scoped = cold_text()

    jax.config.update("jax_threefry_partitionable", False)

    assert scoped == cold_text(), "the scope and the option give different programs"
