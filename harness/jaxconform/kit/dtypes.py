"""Every dtype that an array can have, and the values at the edges of each."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np

DTYPES = [
    *["float32", "float16", "bfloat16", "float64", "complex64", "complex128", "bool"],
    *["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    *["int4", "uint4", "int2", "uint2", "float4_e2m1fn"],
    *["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e4m3b11fnuz"],
    *["float8_e3m4", "float8_e4m3", "float8_e8m0fnu"],
]
NARROW = DTYPES[DTYPES.index("int4") :]
"""A backend may say that it does not implement an operation on these."""
WIDE = ["float64", "complex128", "int64", "uint64"]


def edge_values(name: str) -> Any:
    """Its extremes, and values that a detour through another dtype would change. None is subnormal."""
    dtype = jnp.dtype(getattr(jnp, name))
    if name == "bool":
        return np.array([True, False, False, True, True])
    if "int" in name:
        low, high = int(jnp.iinfo(dtype).min), int(jnp.iinfo(dtype).max)
        return np.array([high, low, 1, high - 1, 0, low + 1], dtype)
    info = jnp.finfo(dtype)
    tiny, eps, most = max(float(info.tiny), 2.0**-126), float(info.eps), float(info.max)
    values = np.array([most, 1 + eps, -0.0, -most, tiny, np.inf, -1, np.nan, 0.0, -np.inf, 2]).astype(dtype)
    if "complex" in name:
        values.imag = values.real[::-1]
    return values


def edge_array(name: str, *shape: int) -> Any:
    """Filled with `edge_values`, in an order that no dimension repeats."""
    values = edge_values(name)
    order = np.random.RandomState(0).permutation(math.prod(shape))
    return values[order % len(values)].reshape(shape)


def spelled_out(x: Any) -> Any:
    """Each element as text, so that all NaNs are equal, and zeros of two signs are not."""
    x = np.asarray(x)
    is_whole = "int" in x.dtype.name or x.dtype == bool
    return x.astype(object if is_whole else complex if x.dtype.kind == "c" else float).astype(str)


def assert_same_elements(got: Any, want: Any) -> None:
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(spelled_out(got), spelled_out(want), err_msg="wrong values")


@contextlib.contextmanager
def unless_unimplemented(name: str) -> Iterator[None]:
    """Ends its block quietly if the compiler declines a narrow dtype in so many words."""
    try:
        yield
    except RuntimeError as error:
        declined = "^UNIMPLEMENTED|is currently only supported in|not supported (in collective|by NCCL)"
        if name not in NARROW or not re.search(declined, str(error)):
            raise
