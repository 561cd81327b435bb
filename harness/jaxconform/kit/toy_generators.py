"""A generator for laws about samplers. It compiles far faster than Threefry, and can give chosen bits."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl


@functools.cache
def toy_impl() -> Any:
    """A key is a seed, a mask for the hashed bits, and bits to set. It draws at most 32 bits at once."""
    fold = lambda x: x ^ x >> 16
    mix = lambda x: fold(fold(fold(x) * np.uint32(0x21F0AAAD)) * np.uint32(0x735A2D97))
    hashes = lambda seed, shape: mix(seed + jax.lax.iota("uint32", math.prod(shape)).reshape(shape))

    def reseeded(key: Any, seeds: Any) -> Any:
        return jnp.stack(jnp.broadcast_arrays(seeds, key[1], key[2]), -1)

    def random_bits(key: Any, width: int, shape: tuple[int, ...]) -> Any:
        words = hashes(key[0], shape) & key[1] | key[2]
        return (words >> 32 - width).astype(f"uint{width}")

    return define_prng_impl(
        key_shape=(3,),
        seed=lambda seed: jnp.array([seed, 2**32 - 1, 0], "uint32"),
        split=lambda key, shape: reseeded(key, hashes(~key[0], shape)),
        fold_in=lambda key, data: reseeded(key, mix(key[0] ^ data)),
        random_bits=random_bits,
    )


def hashing_key() -> Any:
    """A key that hashes a counter, well enough for the moments of its draws."""
    return jax.random.wrap_key_data(
        jax.device_put(np.array([12345, 2**32 - 1, 0], np.uint32)), impl=toy_impl()
    )


def constant_key(word: int) -> Any:
    """A key of the same type that draws the same bits every time: the leading ones of `word`."""
    return jax.random.wrap_key_data(jax.device_put(np.array([0, 0, word], np.uint32)), impl=toy_impl())
