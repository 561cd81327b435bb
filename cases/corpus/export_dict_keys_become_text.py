# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/d3ebf751576330ca3336f0818134e6f9c0c130e0"
# ///
"""A serialized export keeps the keys of a dict, or refuses them."""

import jax
import numpy as np
from jax import export

argument = {1: np.float32(1), 2: np.float32(2)}
try:
    data = export.export(jax.jit(lambda x: x))(argument).serialize()
except TypeError as refusal:
    assert "string keys" in str(refusal), refusal
else:
    assert list(export.deserialize(data).call(argument)) == [1, 2], "the keys changed"
