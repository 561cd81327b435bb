# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/cusp-ai-oss/kUPS/pull/114"
# ///
"""Registered dataclasses of different classes do not share a trace."""

import dataclasses

import jax
import numpy as np

classes = [dataclasses.make_dataclass("Box", ["x"], namespace={"factor": k}) for k in range(100)]
for box in classes:
    jax.tree_util.register_dataclass(box, data_fields=["x"], meta_fields=[])
f = jax.jit(lambda box: np.zeros(box.factor))

# The structures hash apart, so a wrong hit needs two of them to meet in a table. Many make that certain.
wrong = sum(f.eval_shape(box(1.0)).size != box.factor for box in classes)

assert not wrong, f"{wrong} classes get the result of another"
