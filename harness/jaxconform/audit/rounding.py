"""How far rounding may move a program's results.

No fixed tolerance would do: Adam turns a gradient of pure rounding error into a whole step. So the program is
run again with its last digits disturbed, and each result is allowed a multiple of the spread that this gives.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

_MARGIN = 8


def is_real(value: Any) -> bool:
    return hasattr(value, "dtype") and bool(jnp.issubdtype(value.dtype, jnp.floating))


def dithered(value: Any, seed: Any, scale: Any) -> Any:
    """Moves each number of a NumPy or traced array by up to this share of itself.

    The amount is a hash of the number, so equal numbers stay equal and a maximum keeps its ties.
    """
    mixed = (value.astype("float32").view("uint32") ^ seed) * np.uint32(0x9E3779B1)
    mixed = (mixed ^ (mixed >> np.uint32(15))) * np.uint32(0x85EBCA6B)
    wide = "float64" if value.dtype.itemsize == 8 else "float32"
    change = mixed.view("int32").astype(wide) * (scale / 2.0**31)
    return (value.astype(wide) * (1 + change)).astype(value.dtype)


def _numbers(data: Any) -> Any:
    data = np.asarray(data)
    if data.dtype == jax.dtypes.float0:
        return np.zeros(data.shape)
    return data.astype(complex if data.dtype.kind == "c" else float)


def gaps_between(first: Any, second: Any) -> Any:
    """Two NaNs are equal, and a NaN is infinitely far from a number."""
    a, b = _numbers(first), _numbers(second)
    if a.shape != b.shape:
        raise ValueError(f"a result has the shape {b.shape} on one device, and not {a.shape}")
    with np.errstate(all="ignore"):
        gaps = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0.0, np.abs(a - b))
    return np.where(np.isnan(gaps), np.inf, gaps)


def _last_places(data: Any) -> float:
    dtype = np.asarray(data).dtype
    if not jnp.issubdtype(dtype, jnp.inexact):
        return 0.0
    sizes = np.abs(_numbers(data))
    largest = float(sizes[np.isfinite(sizes)].max(initial=0))
    # Some devices flush the smallest numbers to zero.
    return float(jnp.finfo(dtype).eps) * largest + float(jnp.finfo(dtype).tiny)


class Judge:
    """Holds the results of one device, and draws on disturbed runs only while a difference is unexplained."""

    def __init__(self, expected: list[Any], disturbed: Iterator[list[Any]]) -> None:
        self._disturbed = disturbed
        self.expected = expected
        self.allowed = [_MARGIN * _last_places(each) for each in expected]

    def wrong(self, results: Sequence[Any]) -> list[int]:
        gaps = [gaps_between(*pair).max(initial=0) for pair in zip(results, self.expected, strict=True)]
        while wrong := [index for index, gap in enumerate(gaps) if gap > self.allowed[index]]:
            if (other := next(self._disturbed, None)) is None:
                break
            for index, result in enumerate(other):
                spread = gaps_between(result, self.expected[index]).max(initial=0)
                self.allowed[index] = max(self.allowed[index], _MARGIN * spread)
        return wrong
