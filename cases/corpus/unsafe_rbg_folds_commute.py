# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/21405"
# ///
"""Folding in 1 and then 2 gives another key than 2 and then 1."""

import jax

key, fold_in = jax.random.key(7, impl="unsafe_rbg"), jax.random.fold_in

assert fold_in(fold_in(key, 1), 2) != fold_in(fold_in(key, 2), 1), "two paths lead to only one key"
