"""Operations with drawn parameters, which work alike on an array of NumPy and on a tracer of JAX.

Each takes an array, dice, and the number 1, which may be traced. The same throws give the same operation.
Parameters favour what a compiler has special rules for: zeros, ends, sizes of 1 and starts out of range.
"""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform.kit.lax_models import (
    model_dynamic_slice,
    model_dynamic_update_slice,
    model_pad,
    model_windows,
)


def is_model(x: Any) -> bool:
    return isinstance(x, np.ndarray)


def module_of(x: Any) -> Any:
    return np if is_model(x) else jnp


def drawn_starts(x: Any, dice: Random, one: Any) -> list[Any]:
    """JAX wraps a signed start round, which hides it from some of the compiler's rules."""
    unit, dtype = one if dice.random() < 0.7 else np.int32(1), dice.choice(["int32", "uint32"])
    return [(unit * np.int32(dice.choice([0, 1, 1, n - 1, n + 2]))).astype(dtype) for n in x.shape]


def drawn_sizes(x: Any, dice: Random) -> list[int]:
    return [dice.choice([n, max(n - 1, 1), dice.randint(1, n)]) for n in x.shape]


def padded(x: Any, dice: Random, lows: tuple[int, ...], interiors: tuple[int, ...]) -> Any:
    ends = lambda n: (max(dice.choice(lows), 1 - n), dice.choice([0, 0, 1, 2]))
    config = [(*ends(n), dice.choice(interiors)) for n in x.shape]
    return (model_pad if is_model(x) else lax.pad)(x, x.dtype.type(dice.choice([0, 0, 0, 5])), config)


def sliced(x: Any, dice: Random, steps: tuple[int, ...]) -> Any:
    starts = [dice.choice([0, dice.randrange(n)]) for n in x.shape]
    stops = [dice.choice([n, dice.randint(start + 1, n)]) for start, n in zip(starts, x.shape)]
    strides = [dice.choice(steps) for _ in x.shape]
    return (
        x[tuple(map(slice, starts, stops, strides))] if is_model(x) else lax.slice(x, starts, stops, strides)
    )


def reshaped(x: Any, dice: Random, one: Any) -> Any:
    first = dice.choice([n for n in range(1, min(x.size, 200) + 1) if x.size % n == 0])
    merged, split = (math.prod(x.shape[:2]), *x.shape[2:]), (first, x.size // first)
    return x.reshape(dice.choice([merged, split, split, (1, *split), x.shape[::-1], (x.size,)]))


def broadcast(x: Any, dice: Random, one: Any) -> Any:
    x = module_of(x).expand_dims(x, dice.randint(0, x.ndim)) if x.ndim < 4 else x
    sizes = [dice.choice([2, 3]) if n == 1 else n for n in x.shape]
    if x.shape[-1] == 1 and x.size <= 1024:  # A column becomes a square.
        sizes[-1] = max(x.shape)
    return module_of(x).broadcast_to(x, sizes)


def joined(x: Any, dice: Random, one: Any) -> Any:
    xp, axis = module_of(x), dice.randrange(x.ndim)
    head, tail = xp.split(x, [dice.randint(0, x.shape[axis])], axis)
    parts = [x, head, tail, -x, xp.full_like(head, dice.choice([0, 5]))]
    return xp.concatenate(dice.sample([x, *dice.choices(parts, k=2)], 3), axis)


def dynamic_slice(x: Any, dice: Random, one: Any) -> Any:
    f: Any = model_dynamic_slice if is_model(x) else lax.dynamic_slice
    return f(x, drawn_starts(x, dice, one), drawn_sizes(x, dice))


def updated(x: Any, update: Any, dice: Random, one: Any) -> Any:
    f: Any = model_dynamic_update_slice if is_model(x) else lax.dynamic_update_slice
    return f(x, update, drawn_starts(x, dice, one))


def shifted(x: Any, dice: Random, one: Any) -> Any:
    """Writes a part of a temporary array over another part, which a compiler would like to do in place."""
    x = x + 1
    return updated(x, x[tuple(map(slice, drawn_sizes(x, dice)))], dice, dice.choice([one, np.int32(1)]))


def written_back(x: Any, dice: Random, one: Any) -> Any:
    """Takes a window out, updates a part of it, and puts it where it was."""
    starts, sizes = drawn_starts(x, dice, one), drawn_sizes(x, dice)
    read: Any = model_dynamic_slice if is_model(x) else lax.dynamic_slice
    write: Any = model_dynamic_update_slice if is_model(x) else lax.dynamic_update_slice
    window = read(x, starts, sizes)
    return write(x, updated(window, small_weights(x, *drawn_sizes(window, dice)), dice, one), starts)


def drawn_indices(x: Any, axis: int, dice: Random, one: Any) -> Any:
    n, xp = x.shape[axis], module_of(x)
    listed = np.array(dice.choices(range(n), k=dice.choice([1, 3, n])), "int32")
    return dice.choice([lambda: listed * one, lambda: listed, lambda: xp.arange(n, dtype="int32")])()


def gathered(x: Any, dice: Random, one: Any) -> Any:
    axis = dice.randrange(x.ndim)
    return x[(*[slice(None)] * axis, drawn_indices(x, axis, dice, one))]


def scattered(x: Any, dice: Random, one: Any) -> Any:
    axis, is_sum = dice.randrange(x.ndim), dice.random() < 0.6
    at: Any = (*[slice(None)] * axis, drawn_indices(x, axis, dice, one))
    base = x if dice.random() < 0.6 else module_of(x).zeros_like(x)
    if not is_model(x):
        return base.at[at].add(x[at]) if is_sum else base.at[at].max(-x[at])
    base = np.array(base)
    (np.add if is_sum else np.maximum).at(base, at, x[at] if is_sum else -x[at])
    return base


def reduced(x: Any, dice: Random, how: str) -> Any:
    axes = tuple(dice.sample(range(x.ndim), dice.randint(1, x.ndim)))
    return getattr(x, how)(axes, keepdims=len(axes) == x.ndim or dice.random() < 0.3).astype(x.dtype)


def drawn_window(shape: tuple[int, ...], dice: Random, is_dilated: bool) -> list[Any]:
    """Sizes, strides, padding, and the dilations of the base and of the window."""
    sizes, ones = [min(n, dice.choice([1, 1, 2, 2, 3])) for n in shape], [1] * len(shape)
    steps = [dice.choice([1, 2]) if is_dilated else 1 for _ in shape]
    spread = [step if n >= 2 * size else 1 for n, size, step in zip(shape, sizes, steps)]
    dilations = dice.choice([(steps, ones), (steps, ones), (ones, spread), (steps, spread)])
    if dice.random() < 0.4:  # As in pooling.
        return [sizes, sizes, [(0, 0)] * len(shape), *dilations]
    crops = [-dice.randint(0, n - 2 * size) if n > 2 * size else 0 for n, size in zip(shape, sizes)]
    padding = [(dice.choice([0, 1, 2, crop]), dice.choice([0, 0, 1])) for crop in crops]
    return [sizes, [dice.choice([1, 1, 2]) for _ in shape], padding, *dilations]


def windowed(x: Any, dice: Random, how: str, is_dilated: bool = False, is_unit: bool = False) -> Any:
    """The compiler has a rule of its own for a window of one element, which only `is_unit` gives."""
    window = drawn_window(x.shape, dice, is_dilated)
    if is_unit:
        window[0] = [1] * x.ndim
    elif max(window[0]) == 1:
        window[0], window[2] = [2, *window[0][1:]], [(2, 0), *window[2][1:]]
    least = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    start = x.dtype.type(0 if how == "sum" else least)
    if is_model(x):
        y = getattr(model_windows(x, start, *window), how)(tuple(range(x.ndim, 2 * x.ndim))).astype(x.dtype)
    else:
        y = lax.reduce_window(x, start, lax.add if how == "sum" else lax.max, *window)
    return y if how == "sum" else module_of(x).maximum(y, -99)


def small_weights(x: Any, *shape: int) -> Any:
    return (np.arange(math.prod(shape)) % 4 - 1).reshape(shape).astype(x.dtype)


def convolved(x: Any, dice: Random, one: Any) -> Any:
    """As an image with its features last, which is the order that the CPU's library takes."""
    features = dice.choice([n for n in (1, 2, 4, 8) if x.shape[-1] % n == 0])
    x = x.reshape(1, -1, x.shape[-1] // features, features)
    sizes, *window = drawn_window(x.shape[1:3], dice, dice.random() < 0.3)
    kernel = small_weights(x, *sizes, features, dice.choice([1, 2, features]))
    if is_model(x):
        whole: list[Any] = [[*each, (0, 0) if each is window[1] else 1] for each in (sizes, *window)]
        return np.einsum("hwfij,ijfo->hwo", model_windows(x[0], 0, *whole)[..., 0], kernel)
    operands = x.astype("float32"), kernel.astype("float32")
    strides, padding, spread, dilation = window
    y = lax.conv_general_dilated(*operands, strides, padding, spread, dilation, ("NHWC", "HWIO", "NHWC"))
    return y[0].astype(x.dtype)


def contracted(x: Any, dice: Random, one: Any) -> Any:
    axes = dice.sample(range(x.ndim), min(x.ndim, dice.choice([1, 1, 2])))
    w = small_weights(x, *[x.shape[axis] for axis in axes], dice.choice([1, 2]))
    w, own = w * one.astype(x.dtype) if dice.random() < 0.5 else w, list(range(len(axes)))
    operands = (x, w, (axes, own)) if dice.random() < 0.5 else (w, x, (own, axes))
    return module_of(x).tensordot(*operands)


def positions(x: Any, dice: Random) -> Any:
    axis = dice.randrange(x.ndim)
    return np.indices(x.shape, x.dtype)[axis] if is_model(x) else lax.broadcasted_iota(x.dtype, x.shape, axis)


DRAWN_OPERATIONS: dict[str, Callable[[Any, Random, Any], Any]] = {
    "elementwise": lambda x, dice, one: x * dice.choice([1, -1, 2]) + dice.choice([0, 1]),
    "transpose": lambda x, dice, one: x.transpose(dice.sample(range(x.ndim), x.ndim)),
    "reverse": lambda x, dice, one: module_of(x).flip(x, dice.sample(range(x.ndim), dice.randint(1, x.ndim))),
    "reshape": reshaped,
    "broadcast": broadcast,
    "slice": lambda x, dice, one: sliced(x, dice, (1,)),
    "strided_slice": lambda x, dice, one: sliced(x, dice, (1, 2, 2, 3)),
    "pad": lambda x, dice, one: padded(x, dice, (0, 1, 2), (0,)),
    "crop": lambda x, dice, one: padded(x, dice, (-1, -2, 1), (0, 0, 1)),
    "dilate": lambda x, dice, one: padded(x, dice, (0, 1), (0, 1, 2)),
    "concatenate": joined,
    "dynamic_slice": dynamic_slice,
    "update": lambda x, dice, one: updated(x, small_weights(x, *drawn_sizes(x, dice)), dice, one),
    "embed": lambda x, dice, one: updated(
        module_of(x).zeros([n + 1 for n in x.shape], x.dtype), x, dice, one
    ),
    "shift": shifted,
    "write_back": written_back,
    "gather": gathered,
    "scatter": scattered,
    "sum": lambda x, dice, one: reduced(x, dice, "sum"),
    "max": lambda x, dice, one: reduced(x, dice, "max"),
    "argmax": lambda x, dice, one: x.argmax(dice.randrange(x.ndim), keepdims=True).astype(x.dtype),
    "cumsum": lambda x, dice, one: x.cumsum(dice.randrange(x.ndim), x.dtype),
    "sort": lambda x, dice, one: module_of(x).sort(x, dice.randrange(x.ndim)),
    "window_sum": lambda x, dice, one: windowed(x, dice, "sum"),
    "window_max": lambda x, dice, one: windowed(x, dice, "max"),
    "dilated_window": lambda x, dice, one: windowed(x, dice, dice.choice(["sum", "max"]), True),
    "unit_window": lambda x, dice, one: windowed(x, dice, dice.choice(["sum", "max"]), True, True),
    "conv": convolved,
    "dot": contracted,
    "iota": lambda x, dice, one: positions(x, dice),
    "mask": lambda x, dice, one: module_of(x).where(positions(x, dice) < dice.choice([0, 1, 2, 99]), x, 0),
}
