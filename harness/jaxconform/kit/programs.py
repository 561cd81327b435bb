"""Small programs, one for each feature of jit's calling convention, and a way to compare their results."""

import collections
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

ROW = np.arange(4, dtype=np.float32)
WORDS = np.arange(4, dtype=np.uint32).reshape(2, 2)

# Each entry makes a new jitted function and its positional and keyword arguments.
PROGRAMS: dict[str, Callable[[], tuple[Any, tuple[Any, ...], dict[str, Any]]]] = {
    "plain": lambda: (jax.jit(lambda x, y: x - 2 * y), (ROW, ROW + 5), {}),
    "no_arguments": lambda: (jax.jit(lambda: jax.numpy.arange(3)), (), {}),
    "unused": lambda: (jax.jit(lambda a, x, b, y: x - 2 * y), (ROW + 9, ROW, ROW[:2], ROW + 5), {}),
    "kept_unused": lambda: (jax.jit(lambda a, x: -x, keep_unused=True), (ROW + 9, ROW), {}),
    "keywords": lambda: (
        jax.jit(lambda x, *, z, a, y: x - 2 * y + z),
        (ROW,),
        dict(z=ROW * 7, a=ROW, y=-ROW),
    ),
    "pytree": lambda: (
        jax.jit(lambda t: {"z": [t["b"][0] * 2, None], "a": (t["a"], ())}),
        ({"b": [ROW, None], "a": ROW + 5},),
        {},
    ),
    "ordered_dict": lambda: (
        jax.jit(lambda t: collections.OrderedDict(y=t["b"] * 2, x=t["a"])),
        (collections.OrderedDict(b=ROW, a=ROW + 5),),
        {},
    ),
    "forwarded": lambda: (jax.jit(lambda x, y: (y, x + 1, y, 3)), (ROW, ROW + 5), {}),
    "scalars": lambda: (jax.jit(lambda a, n, p: (a * 2, n + 1, ~p)), (1.5, 2, True), {}),
    "constant": lambda: (
        jax.jit(lambda a, x: x[:, None] * np.arange(99, dtype="f4")[None]),
        (ROW + 9, ROW),
        {},
    ),
    "empty": lambda: (jax.jit(lambda e, x: (e + 1, x + e.sum())), (ROW[:0], ROW), {}),
    "key": lambda: (
        jax.jit(lambda a, k, x: (k[::-1], -x)),
        (ROW, jax.random.wrap_key_data(jax.device_put(WORDS), impl="threefry2x32"), ROW),
        {},
    ),
}


def described(result: Any) -> tuple[Any, list[tuple[str, Any]]]:
    """The structure, dtypes and values of a result, in a form that `==` compares."""
    leaves, tree = jax.tree.flatten(result)
    words = [jax.random.key_data(x) if str(x.dtype).startswith("key") else x for x in leaves]
    return tree, [(f"{x.dtype}{x.shape}", np.asarray(w).tolist()) for x, w in zip(leaves, words)]


def reloaded(exported: Any) -> Any:
    """An `Exported` after a round trip through bytes. It needs the package flatbuffers."""
    from jax import export

    return export.deserialize(exported.serialize())
