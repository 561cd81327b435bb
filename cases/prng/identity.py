"""How a key names its generator, and what it is as an element of an array."""

import pickle

import jax
import numpy as np

from jaxconform import invariant, law, stated, swept
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys, words

TYPED_KEYS = stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html")


@law(TYPED_KEYS, impl=swept(key_impls()))
def test_the_type_of_a_key_names_its_generator(impl):
    """Key types are equal just for one generator, and `key_impl` leads back to that generator."""
    key, others = make_keys([], impl), [make_keys([], name).dtype for name in key_impls() if name != impl]
    with control("there are other generators"):
        assert others, "there are none"

    spec = jax.random.key_impl(key)
    seeded = jax.eval_shape(lambda: jax.random.key(0, impl=spec))
    alike = [
        seeded.dtype,
        jax.random.wrap_key_data(words(key), impl=spec).dtype,
        pickle.loads(pickle.dumps(key)).dtype,
    ]

    assert all(each == key.dtype and hash(each) == hash(key.dtype) for each in alike), f"got {alike}"
    assert key.dtype not in others, f"{key.dtype} equals the type of another generator"
    assert jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key), f"{key.dtype} is no key type"
    assert key.dtype.itemsize == words(key).nbytes, f"a key is said to take {key.dtype.itemsize} bytes"


@law(invariant("an empty array has a shape like any other"), impl=swept(key_impls()))
def test_nothing_can_be_drawn(impl):
    """Splitting into no keys, drawing no bits and mapping over no keys give empty results."""
    steps = lambda key, n: [
        jax.random.split(key, n),
        jax.random.bits(key, (2, n)),
        jax.vmap(lambda k: jax.random.fold_in(k, 1))(jax.numpy.broadcast_to(key, (n,))),
    ]
    with control("the steps can be traced for one element"):
        jax.eval_shape(lambda key: steps(key, 1), make_keys([], impl))

    got = [each.shape for each in jax.jit(lambda key: steps(key, 0))(make_keys([], impl))]

    assert got == [(0,), (2, 0), (0,)], f"the shapes are {got}"


def with_custom_vjp(f):
    g = jax.custom_vjp(f)
    g.defvjp(lambda key, x: (f(key, x), key), lambda key, ct: (None, ct[1]))
    return g


CARRIERS = {
    "plain": lambda f: f,
    "jit": lambda f: jax.jit(f),
    "custom_vjp": lambda f: with_custom_vjp(f),
    "scan": lambda f: lambda key, x: jax.lax.scan(lambda carry, _: (f(*carry), None), (key, x), None, 1)[0],
}


@law(TYPED_KEYS, carrier=CARRIERS)
def test_keys_pass_through_differentiation(carrier):
    """Keys among the arguments and results of a differentiated function come out as they went in."""
    keys, f = make_keys([2], "rbg"), CARRIERS[carrier](lambda keys, x: (keys, x * 1))
    with control("the function can be traced"):
        jax.eval_shape(f, keys, np.float32(1))

    slope, got = jax.jit(jax.grad(lambda x, keys: f(keys, x)[::-1], has_aux=True))(np.float32(1), keys)

    assert slope == 1 and got.dtype == keys.dtype, f"the slope is {slope}, and the keys are {got.dtype}"
    np.testing.assert_array_equal(words(got), words(keys), err_msg="the keys have other words")
