# /// script
# dependencies = ["jax", "numpy", "flatbuffers"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/561c90ab0b510ec0e0c25a6606793b5a5b046452"
# api = ["jax.export.register_pytree_node_serialization"]
# ///
"""An export can be deserialized although its pytree node reads the shape of its leaf."""

import jax
import numpy as np
from jax import export


class Box:
    def __init__(self, x):
        self.x, self.shape = x, x.shape


jax.tree_util.register_pytree_node(Box, lambda box: ([box.x], None), lambda _, xs: Box(*xs))
how = dict(serialize_auxdata=lambda _: b"", deserialize_auxdata=lambda _: None)
export.register_pytree_node_serialization(Box, serialized_name="Box", **how)
exported = export.export(jax.jit(lambda x: Box(x)))(np.ones(2, "float32"))

assert export.deserialize(exported.serialize()).out_tree == exported.out_tree, (
    "the result tree changed on loading"
)
