# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/86fe463ad7221de7f4078fcbba9c6bf1af0b19ba"
# ///
"""A jit that donates nothing leaves its argument alive, whatever another jit of its function donates."""

import jax
import numpy as np


def f(*, a):
    return a + 1


donating, plain = jax.jit(f, donate_argnames="a"), jax.jit(f)
donating(a=jax.device_put(np.ones(2)))
a = jax.device_put(np.ones(2))

plain(a=a)

assert not a.is_deleted(), "one jit follows the other's donate_argnames"
