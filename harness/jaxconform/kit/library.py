"""Functions of JAX's library that are built from several primitives, constants or control flow."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def whole(x: Any) -> Any:
    """Integers that depend on the first row of `x`, to serve as indices or counts."""
    return x[0].astype("int32")


# Each takes a 4 by 4 matrix of floats. Laws only trace and lower them.
LIBRARY: dict[str, Callable[[Any], Any]] = {
    # Reductions and statistics.
    "mean": lambda x: jnp.mean(x, 1, where=x > 0),
    "var": lambda x: jnp.var(x, 0, ddof=1),
    "prod": lambda x: jnp.prod(x, 1),
    "max": lambda x: jnp.max(x, 1, initial=0.0, where=x > 1),
    "argmax": lambda x: jnp.argmax(x, 1),
    "average": lambda x: jnp.average(x, 1, weights=x[0]),
    "median": lambda x: jnp.median(x, 1),
    "cumsum": lambda x: jnp.cumsum(x, 1),
    "cumprod": lambda x: jnp.cumprod(x, 1),
    "cumlogsumexp": lambda x: lax.cumlogsumexp(x, 1),
    "histogram": lambda x: jnp.histogram(x, 3),
    "bincount": lambda x: jnp.bincount(whole(x), x[1], length=3),
    "segment_sum": lambda x: jax.ops.segment_sum(x, whole(x), 3),
    # Sorting and searching.
    "sort": lambda x: jnp.sort(x, descending=True),
    "argsort": lambda x: jnp.argsort(x),
    "partition": lambda x: jnp.partition(x, 1),
    "top_k": lambda x: lax.top_k(x, 2),
    "approx_max_k": lambda x: lax.approx_max_k(x, 2),
    "searchsorted": lambda x: jnp.searchsorted(x[0], x[1]),
    "unique": lambda x: jnp.unique(x, size=3, return_counts=True),
    "nonzero": lambda x: jnp.nonzero(x, size=3),
    "isin": lambda x: jnp.isin(x, x[0]),
    "interp": lambda x: jnp.interp(x[0], x[1], x[2]),
    # Indexing.
    "take": lambda x: jnp.take(x, whole(x), 1),
    "take_along_axis": lambda x: jnp.take_along_axis(x, x.astype("int32"), 1),
    "index_by_arrays": lambda x: x[whole(x), np.arange(4)],
    "index_by_mask": lambda x: x[np.array([True, False, True, True])],
    "index_by_stride": lambda x: x[::-2, None, 1::2],
    "set": lambda x: x.at[whole(x)].set(x),
    "set_a_slice": lambda x: x.at[1:3, 0].set(1),
    "add_into_zeros": lambda x: jnp.zeros((9, 4), x.dtype).at[whole(x)].add(x),
    "min_at": lambda x: x.at[whole(x)].min(x),
    "dynamic_slice": lambda x: lax.dynamic_slice_in_dim(x, whole(x)[0], 2),
    "dynamic_update_slice": lambda x: lax.dynamic_update_slice_in_dim(x, x[:2], whole(x)[0], 0),
    "diag": lambda x: jnp.diag(jnp.diag(x, 1)),
    "trace": lambda x: jnp.trace(x),
    "triu": lambda x: jnp.triu(x, 1),
    "select": lambda x: jnp.select([x > 1, x < 0], [x, -x]),
    "piecewise": lambda x: jnp.piecewise(x, [x > 1], [jnp.sin, 0.0]),
    # Shapes.
    "roll": lambda x: jnp.roll(x, 1, 1),
    "roll_by_traced": lambda x: jnp.roll(x, whole(x)[0], 1),
    "repeat": lambda x: jnp.repeat(x, 2, 1),
    "repeat_by_traced": lambda x: jnp.repeat(x, whole(x), 0, total_repeat_length=6),
    "tile": lambda x: jnp.tile(x, (2, 1, 3)),
    "pad": lambda x: jnp.pad(x, 1),
    "pad_reflect": lambda x: jnp.pad(x, 2, "reflect"),
    "split": lambda x: jnp.split(x, [1, 3], 1)[1],
    "join_a_constant": lambda x: jnp.concatenate([x, jnp.ones((1, 4), x.dtype)]),
    "meshgrid": lambda x: jnp.meshgrid(x[0], x[1]),
    "linspace": lambda x: jnp.linspace(x[0], x[1], 3),
    "view": lambda x: x.view("uint8"),
    # Arithmetic.
    "einsum": lambda x: jnp.einsum("ii,ij,kj->k", x, x, x),
    "kron": lambda x: jnp.kron(x, x),
    "power": lambda x: (x**x, x**3, 2**x, x ** x.astype("int32")),
    "divmod": lambda x: (jnp.divmod(x, 3), whole(x) // 3),
    "gcd": lambda x: jnp.gcd(whole(x), 6),
    "clip": lambda x: jnp.clip(x, 0, x.T),
    "logaddexp": lambda x: jnp.logaddexp(x, 1),
    "frexp": lambda x: jnp.ldexp(*jnp.frexp(x)),
    "sinc": lambda x: jnp.sinc(x),
    "isclose": lambda x: jnp.isclose(x, 1),
    "convolve": lambda x: jnp.convolve(x[0], jnp.ones(2, x.dtype)),
    "fft": lambda x: jnp.fft.irfft(jnp.fft.rfft(x)),
    # Neural networks and images.
    "relu": lambda x: (jax.nn.relu(x), jax.nn.gelu(x), jax.nn.softplus(x), jax.nn.elu(x)),
    "softmax": lambda x: jax.nn.softmax(x, where=x > 0),
    "logsumexp": lambda x: jax.nn.logsumexp(x, 1, b=x),
    "one_hot": lambda x: jax.nn.one_hot(whole(x), 3),
    "attention": lambda x: jax.nn.dot_product_attention(*3 * [x.reshape(1, 4, 2, 2)], is_causal=True),
    "max_pool": lambda x: lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 2), "SAME"),
    "conv": lambda x: lax.conv(x[None, None], jnp.ones((2, 1, 2, 2), x.dtype), (1, 1), "SAME"),
    "conv_with_itself": lambda x: lax.conv(x[None, None], x[None, None, :2, :2], (1, 1), "SAME"),
    "resize": lambda x: jax.image.resize(x, (6, 3), "linear"),
    # Linear algebra.
    "norm": lambda x: jnp.linalg.norm(x, axis=1),
    "cholesky": lambda x: jnp.linalg.cholesky(x),
    "solve": lambda x: jnp.linalg.solve(x, x[0]),
    "solve_for_a_constant": lambda x: jnp.linalg.solve(x, jnp.ones(4, x.dtype)),
    "slogdet": lambda x: jnp.linalg.slogdet(x),
    "qr": lambda x: jnp.linalg.qr(x),
    "eigh": lambda x: jnp.linalg.eigh(x),
    "svd": lambda x: jnp.linalg.svd(x, full_matrices=False),
    "solve_triangular": lambda x: jax.scipy.linalg.solve_triangular(x, x),
    "cg": lambda x: jax.scipy.sparse.linalg.cg(x, x[0])[0],
    # Special functions.
    "gammainc": lambda x: jax.scipy.special.gammainc(x, 2.0),
    "xlogy": lambda x: jax.scipy.special.xlogy(x, x),
    # Control flow.
    "associative_scan": lambda x: lax.associative_scan(jnp.add, x),
    "map": lambda x: lax.map(jnp.sin, x, batch_size=3),
    "scan": lambda x: lax.scan(lambda total, row: (total * row, total), x[0], x, unroll=3),
    "switch": lambda x: lax.switch(whole(x)[0], [jnp.sin, jnp.zeros_like], x),
    "while_loop": lambda x: lax.while_loop(lambda y: y.sum() < 9, jnp.exp, lax.stop_gradient(x)),
    "jacobian": lambda x: (jax.jacfwd(jnp.sin)(x[0]), jax.jacrev(jnp.sin)(x[0])),
}
