# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# api = ["jax.experimental.xla_metadata.set_xla_metadata"]
# ///
"""XLA metadata of True is written as "true", even after the same name was given 1."""

import re

import jax
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata


def f(x):
    with set_xla_metadata(first=True):
        x = jax.lax.sin(x)
    with set_xla_metadata(second=1):
        x = jax.lax.cos(x)
    with set_xla_metadata(second=True):
        return jax.lax.exp(x)


text = jax.jit(f).lower(np.ones(2, "float32")).as_text()
assert 'first = "true"' in text, "the control is wrong"

got = re.findall(r'second = "(\w+)"', text)

assert got == ["1", "true"], f"the metadata is {got}"
