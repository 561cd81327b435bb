"""A NumPy model of each collective, and arguments that reach every branch of it.

A model takes the values of all members, stacked along a new first axis, and returns their results stacked
in the same way. Its keywords are those of the function in `jax.lax`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

# These are here only for laws that import them from this module.
from jaxconform.kit.arrays import assert_no_repeats as assert_distinct  # noqa: F401
from jaxconform.kit.arrays import assert_same  # noqa: F401
from jaxconform.kit.arrays import shuffled as numbers  # noqa: F401

Model = Callable[..., Any]


def all_gather_model(x: Any, axis: int = 0, tiled: bool = False) -> Any:
    gathered = np.concatenate(list(x), axis) if tiled else np.stack(list(x), axis)
    return np.stack([gathered] * len(x))


def all_to_all_model(x: Any, split_axis: int, concat_axis: int, tiled: bool = False) -> Any:
    inboxes = zip(*[np.split(member, len(x), split_axis) for member in x])
    if tiled:
        return np.stack([np.concatenate(inbox, concat_axis) for inbox in inboxes])
    return np.stack([np.stack([p.squeeze(split_axis) for p in inbox], concat_axis) for inbox in inboxes])


def ppermute_model(x: Any, perm: Sequence[tuple[int, int]]) -> Any:
    source = {to: start for start, to in perm}
    return np.stack([x[source[to]] if to in source else 0 * x[to] for to in range(len(x))])


def psum_scatter_model(x: Any, scatter_dimension: int = 0, tiled: bool = False) -> Any:
    pieces = np.split(x.sum(0, x.dtype), len(x), scatter_dimension)
    return np.stack([p if tiled else p.squeeze(scatter_dimension) for p in pieces])


# A collective has several entries where some of its arguments take a path of their own.
COLLECTIVES: dict[str, Callable[..., Any]] = {
    "ppermute": jax.lax.ppermute,
    "partial_ppermute": jax.lax.ppermute,
    "pshuffle": jax.lax.pshuffle,
    "all_gather": jax.lax.all_gather,
    "tiled_all_gather": jax.lax.all_gather,
    "all_to_all": jax.lax.all_to_all,
    "pswapaxes": jax.lax.pswapaxes,
    "pbroadcast": jax.lax.pbroadcast,
    "psum": jax.lax.psum,
    "pmean": jax.lax.pmean,
    "pmax": jax.lax.pmax,
    "pmin": jax.lax.pmin,
    "psum_scatter": jax.lax.psum_scatter,
    "tiled_psum_scatter": jax.lax.psum_scatter,
}
MOVING = list(COLLECTIVES)[:8]
ARITHMETIC = list(COLLECTIVES)[8:]

MODELS: dict[str, Model] = {
    "ppermute": ppermute_model,
    "partial_ppermute": ppermute_model,
    "pshuffle": lambda x, perm: x[perm],
    "all_gather": all_gather_model,
    "tiled_all_gather": all_gather_model,
    "all_to_all": all_to_all_model,
    "pswapaxes": lambda x, axis: x.swapaxes(0, axis + 1),
    "pbroadcast": lambda x, source: x[[source] * len(x)],
    "psum": lambda x: np.broadcast_to(x.sum(0, x.dtype), x.shape),
    "pmean": lambda x: np.broadcast_to(x.mean(0, np.float32), x.shape),
    "pmax": lambda x: np.broadcast_to(x.max(0), x.shape),
    "pmin": lambda x: np.broadcast_to(x.min(0), x.shape),
    "psum_scatter": psum_scatter_model,
    "tiled_psum_scatter": psum_scatter_model,
}

SPLIT_AND_CONCAT = [(0, 2), (2, 0), (2, 2), (1, 0), (1, 1), (1, 2)]

# Keyword arguments for `n` members of the shape (n, 2n, n). A law that makes one call takes the last.
CALLS: dict[str, Callable[[int], list[dict[str, Any]]]] = {
    "ppermute": lambda n: [dict(perm=[(k, (k + 1) % n) for k in reversed(range(n))])],
    "partial_ppermute": lambda n: [dict(perm=[(n - 1, 0)])],
    "pshuffle": lambda n: [dict(perm=[*range(1, n), 0])],
    "all_gather": lambda n: [dict(axis=axis) for axis in (0, 3, 1)],
    "tiled_all_gather": lambda n: [dict(axis=axis, tiled=True) for axis in (0, 2, 1)],
    "all_to_all": lambda n: [dict(split_axis=s, concat_axis=c, tiled=s == 1) for s, c in SPLIT_AND_CONCAT],
    "pswapaxes": lambda n: [dict(axis=2)],
    "pbroadcast": lambda n: [dict(source=0), dict(source=n - 1)],
    "psum": lambda n: [{}],
    "pmean": lambda n: [{}],
    "pmax": lambda n: [{}],
    "pmin": lambda n: [{}],
    "psum_scatter": lambda n: [dict(scatter_dimension=axis) for axis in (2, 0)],
    "tiled_psum_scatter": lambda n: [dict(scatter_dimension=axis, tiled=True) for axis in (0, 1)],
}


def in_groups(model: Model, x: Any, groups: Sequence[Sequence[int]], **arguments: Any) -> Any:
    """The model applied to each group, whose members are numbered in the order that it lists them."""
    results = np.concatenate([model(x[list(group)], **arguments) for group in groups])
    return results[np.argsort(np.concatenate(groups))]


def over_names(model: Model, x: Any, names: Sequence[str], **arguments: Any) -> Any:
    """The model applied over some of two leading axes "i" and "j". The first name is the major one."""
    if names[0] == "j":
        return over_names(model, x.swapaxes(0, 1), "ij"[: len(names)], **arguments).swapaxes(0, 1)
    if len(names) == 1:
        return np.stack([model(x[:, k], **arguments) for k in range(x.shape[1])], 1)
    return np.stack(np.split(model(np.concatenate(x), **arguments), len(x)))
