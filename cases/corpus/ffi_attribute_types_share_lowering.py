# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# api = ["jax.ffi.ffi_call"]
# ///
"""Foreign calls whose attributes are equal numbers of different types each keep their own type."""

import re

import jax
import numpy as np


def call(x, scale):
    return jax.ffi.ffi_call("scale", jax.ShapeDtypeStruct(x.shape, x.dtype))(x, scale=scale)


def attribute_types(f):
    return re.findall(r"scale = \S+ : (\w+)", jax.jit(f).lower(np.ones(2, "float32")).as_text())


assert attribute_types(lambda x: call(x, np.float32(2))) == ["f32"], "the control is wrong"

got = attribute_types(lambda x: call(call(x, np.int32(2)), np.float32(2)))

assert got == ["i32", "f32"], f"the attributes have the types {got}"
