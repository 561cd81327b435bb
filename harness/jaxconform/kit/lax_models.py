"""NumPy models of functions of `jax.lax`, with their names and parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def model_pad(x: Any, value: Any, config: Sequence[tuple[int, int, int]]) -> Any:
    for dim, (low, high, interior) in enumerate(config):
        x = np.moveaxis(x, dim, 0)
        places = low + np.arange(len(x)) * (interior + 1)
        size = low + high + len(x) + max(len(x) - 1, 0) * interior
        padded, kept = np.full((size, *x.shape[1:]), value, x.dtype), (places >= 0) & (places < size)
        padded[places[kept]] = x[kept]
        x = np.moveaxis(padded, 0, dim)
    return x


def clamped_region(shape: Sequence[int], starts: Sequence[Any], sizes: Sequence[int]) -> tuple[slice, ...]:
    """A negative start counts from the end, and a region that sticks out is moved inside."""
    starts = [int(start) + n * (start < 0) for start, n in zip(starts, shape)]
    starts = [min(max(start, 0), n - size) for start, n, size in zip(starts, shape, sizes)]
    return tuple(slice(start, start + size) for start, size in zip(starts, sizes))


def model_dynamic_slice(x: Any, starts: Sequence[Any], sizes: Sequence[int]) -> Any:
    return x[clamped_region(x.shape, starts, sizes)]


def model_dynamic_update_slice(x: Any, update: Any, starts: Sequence[Any]) -> Any:
    x = np.array(x)
    x[clamped_region(x.shape, starts, update.shape)] = update
    return x


def model_windows(
    x: Any,
    value: Any,
    sizes: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[tuple[int, int]],
    base_dilation: Sequence[int],
    window_dilation: Sequence[int],
) -> Any:
    """The dimensions of `x` count the windows, and as many more hold each one."""
    x = model_pad(x, value, [(*ends, step - 1) for ends, step in zip(padding, base_dilation)])
    spans = tuple((size - 1) * step + 1 for size, step in zip(sizes, window_dilation))
    windows = np.lib.stride_tricks.sliding_window_view(x, spans)
    return windows[tuple(slice(None, None, step) for step in (*strides, *window_dilation))]
