"""A warm function seeds the generator that is the default now."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax

seed = jax.jit(lambda n: jax.random.key(n))
seed(0)

with jax.default_prng_impl("rbg"):
    key = seed(0)

assert key.dtype == jax.random.key(0, impl="rbg").dtype, f"the key is still a {key.dtype}"
