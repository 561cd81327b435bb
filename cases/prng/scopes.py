"""`threefry_partitionable` as a scope, inside and around transformations."""

import jax
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import invariant, law, swept
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys, words
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.prng_models import threefry2x32

SCOPE = invariant("a transformation does not change what a function computes")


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
    env={"JAX_DEFAULT_PRNG_IMPL": None, "JAX_ENABLE_X64": None},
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

    def cold_text():
        jax.clear_caches()
        return jax.jit(steps).lower(make_keys([], impl)).as_text()

    with jax.threefry_partitionable(False):
        scoped = cold_text()

    jax.config.update("jax_threefry_partitionable", False)

    assert scoped == cold_text(), "the scope and the option give different programs"


# Each applies a function of one key to a vector of one key.
ON_ONE_KEY = {
    "jit": lambda f: jax.jit(lambda keys: f(keys[0])[None]),
    "vmap_of_jit": lambda f: jax.jit(jax.vmap(jax.jit(f))),
    "scan": lambda f: jax.jit(lambda keys: lax.map(f, keys)),
    "checkpoint": lambda f: jax.jit(jax.vmap(jax.checkpoint(f))),
    "grad": lambda f: jax.jit(
        lambda keys: jax.grad(lambda x: (x * jax.checkpoint(lambda x: x * f(keys[0]))(x)).sum() / 2)(
            np.ones((1, 4))
        )
    ),
    "pmap": lambda f: jax.pmap(f),
    "shard_map": lambda f: jax.jit(shard_map(jax.vmap(f), auto_mesh([1], "i"), P("i"), P("i"))),
}


def both_streams(key):
    """Four words from the key by each value of the option, cut so that a float holds them."""
    folded = np.bitwise_xor.reduce(threefry2x32(key, [0, range(4)]), 1)
    return {True: folded >> 12, False: threefry2x32(key, [[0, 1], [2, 3]]).T.ravel() >> 12}


@law(
    SCOPE,
    transformation=ON_ONE_KEY,
    full=["transformation"],
    slow=True,
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)
def test_a_partitionable_scope_inside_a_transformation_holds(transformation):
    """A threefry_partitionable scope in a transformed function decides the draws made in it."""
    keys = make_keys([1])
    other = not jax.config.jax_threefry_partitionable
    with control("the two streams differ"):
        want = both_streams(words(keys)[0])
        assert (want[True] != want[False]).all(), "they agree"

    def draw(key):
        with jax.threefry_partitionable(other):
            return jax.random.bits(key, (4,), "uint32") >> 12

    got = ON_ONE_KEY[transformation](draw)(keys)
    np.testing.assert_array_equal(got[0], want[other], err_msg="the scope was ignored")


@law(SCOPE, transformation=["jit", "pmap", "shard_map"], share=0.2, slow=True)
def test_a_partitionable_scope_around_a_call_holds(transformation):
    """One transformed function draws from the stream of whichever scope it is called in."""
    keys = make_keys([1])
    with control("the two streams differ"):
        want = both_streams(words(keys)[0])
        assert (want[True] != want[False]).all(), "they agree"

    f = ON_ONE_KEY[transformation](lambda key: jax.random.bits(key, (4,), "uint32") >> 12)
    for partitionable in [True, False, True, False]:
        with jax.threefry_partitionable(partitionable):
            np.testing.assert_array_equal(f(keys)[0], want[partitionable], err_msg=f"{partitionable=}")
