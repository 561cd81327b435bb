"""Typed PRNG keys with known words, built and read without hashing anything."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.random import define_prng_impl


def key_impls() -> list[str]:
    """The key implementations of the JAX under test, the default first."""
    return list(jax.config.meta["jax_default_prng_impl"][2]["enum_values"])


def make_keys(shape: Sequence[int], impl: str = "threefry2x32") -> Any:
    """Keys whose words are arbitrary, distinct and the same in every run."""
    width = jax.eval_shape(lambda: jax.random.key_data(jax.random.key(0, impl=impl))).shape
    data = np.random.RandomState(0).randint(2**32, size=(*shape, *width), dtype=np.uint32)
    return jax.random.wrap_key_data(jax.device_put(data), impl=impl)


def words(keys: Any) -> Any:
    """The words of the keys, as a NumPy array with one more axis."""
    return np.asarray(jax.random.key_data(keys))


def assert_keys(got: Any, dtype: Any, want: Any) -> None:
    """Asserts that `got` holds keys of that dtype, with the words `want`."""
    assert str(got.dtype) == str(dtype), f"keys of type {dtype} became {got.dtype}"
    np.testing.assert_array_equal(words(got), want, err_msg="the keys have other words", strict=True)


@functools.cache
def quick_impl() -> Any:
    """A small custom generator. Its draws compile several times faster than those of Threefry."""
    mix = lambda x: (x ^ x >> 15) * np.uint32(0x85EBCA6B)
    stir = lambda key, counter: mix(mix(mix(key[0] + counter)))
    count = lambda shape: jax.lax.iota("uint32", math.prod(shape)).reshape(shape)
    # Floats come from the high bits. Were those 0, a rejection sampler would never end.
    widen = lambda x, width: x.astype("uint64") << 32 | x if width == 64 else x.astype(f"uint{width}")
    return define_prng_impl(
        key_shape=(1,),
        seed=lambda seed: seed.astype("uint32")[None],
        split=lambda key, shape: stir(~key, count(shape))[..., None],
        fold_in=lambda key, data: stir(~key, data)[None],
        random_bits=lambda key, width, shape: widen(stir(key, count(shape)), width),
    )
