"""NumPy inputs in which a misplaced value shows, and ways to compare arrays."""

from typing import Any

import numpy as np


def numbered(*shape: int) -> Any:
    """The numbers from 0 in row-major order, as float32."""
    return np.arange(np.prod(shape), dtype="float32").reshape(shape)


def shuffled(*shape: int, dtype: str = "float32") -> Any:
    """Distinct whole numbers in no order, small enough that their sums are exact."""
    return (1 + np.random.RandomState(0).permutation(int(np.prod(shape)))).reshape(shape).astype(dtype)


def aligned_zeros() -> Any:
    """A NumPy array that is aligned, so that a CPU could use it in place."""
    memory = np.zeros(256, "float32")
    return memory[-memory.ctypes.data % 64 // 4 :][:128]


def assert_no_repeats(x: Any) -> None:
    """Asserts that no value repeats, so that one which lands in the wrong place shows."""
    assert np.unique(x).size == x.size, "some values repeat"


def assert_same(got: Any, want: Any, what: object) -> None:
    """Asserts the same shape, dtype and values. Floats may differ by rounding."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype), (
        f"{what}: {got.dtype}{got.shape} is the wrong type"
    )
    np.testing.assert_allclose(got, want, 1e-6 * (got.dtype == "float32"), err_msg=f"{what}: wrong values")
