"""Whatever only moves or describes the elements of an array does the same to keys."""

import copy

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, law, stated
from jaxconform.kit.errors import error_of
from jaxconform.kit.keys import make_keys
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

TYPED_KEYS = stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html")
INDEX = np.array([2, 0])

# Each takes an array of the shape (3, 2).
MOVES = {
    "array": lambda x: jnp.array([x, x]),
    "asarray": lambda x: jnp.asarray(x, dtype=x.dtype),
    "astype": lambda x: jnp.astype(x, x.dtype),
    "copy": lambda x: jnp.copy(x),
    "ravel": lambda x: jnp.ravel(x, order="F"),
    "reshape_in_f_order": lambda x: jnp.reshape(x, (2, 3), order="F"),
    "resize": lambda x: jnp.resize(x, (4, 2)),
    "moveaxis": lambda x: jnp.moveaxis(x, -1, 0),
    "matrix_transpose": lambda x: jnp.matrix_transpose(x),
    "expand_dims": lambda x: jnp.expand_dims(x, (0, -1)),
    "atleast_3d": lambda x: jnp.atleast_3d(x),
    "broadcast_arrays": lambda x: jnp.broadcast_arrays(x[0], x)[0],
    "flip": lambda x: jnp.flip(x),
    "rot90": lambda x: jnp.rot90(x),
    "roll": lambda x: jnp.roll(x, 1, -1),
    "repeat": lambda x: jnp.repeat(x, 2, -1),
    "repeat_unevenly": lambda x: jnp.repeat(x, INDEX, 1),
    "tile": lambda x: jnp.tile(x, (2, 1, 2)),
    "split": lambda x: jnp.split(x, 2, -1)[1],
    "unstack": lambda x: list(x)[1],
    "column_stack": lambda x: jnp.column_stack([x, x[:, 0]]),
    "block": lambda x: jnp.block([[x], [x]]),
    "append": lambda x: jnp.append(x, x[0]),
    "insert": lambda x: jnp.insert(x, 1, x[0], 0),
    "delete": lambda x: jnp.delete(x, 1, 0),
    "diagonal": lambda x: jnp.diagonal(x),
    "meshgrid": lambda x: jnp.meshgrid(x[0], x[1])[0],
    "pad_edge": lambda x: jnp.pad(x, 1, "edge"),
    "pad_wrap": lambda x: jnp.pad(x, 1, "wrap"),
    "take_along_axis": lambda x: jnp.take_along_axis(x, INDEX[None], 0),
    "mask": lambda x: x[np.array([True, False, True])],
    "empty_slice": lambda x: x[:0, ..., None],
    "empty_index": lambda x: x[INDEX[:0]],
    "filled_get": lambda x: x.at[INDEX].get(mode="fill"),
    "dropping_set": lambda x: x.at[INDEX].set(x[1], mode="drop"),
    "select_n": lambda x: lax.select_n(np.int32(2), x, x, x),
    "full_like": lambda x: jnp.full_like(x, x[0, 1]),
    "empty_like": lambda x: jnp.empty_like(x),
    "stop_gradient": lambda x: lax.stop_gradient(x),
    "map_in_batches": lambda x: lax.map(lambda row: row[::-1], x, batch_size=2),
    "unrolled_scan": lambda x: lax.scan(lambda last, row: (row, last), x[0], x, unroll=2)[1],
    "empty_scan": lambda x: lax.scan(lambda last, row: (row, last), x[0], x[:0])[1],
    "batched_while": lambda x: jax.vmap(lambda p, row: lax.while_loop(lambda _: p, jnp.flip, row))(
        np.zeros(3, bool), x
    ),
    "batched_slice": lambda x: jax.vmap(lambda i: lax.dynamic_index_in_dim(x, i))(INDEX),
    "batched_update": lambda x: jax.vmap(lambda i: lax.dynamic_update_index_in_dim(x, x[1], i, 0))(INDEX),
    "choice": lambda x: jax.random.choice(jax.random.key(0, impl="rbg"), x, (4,)),
}


@law(TYPED_KEYS, operation=MOVES, full=["operation"])
def test_what_moves_numbers_can_be_lowered_for_keys(operation):
    """An operation that computes nothing accepts keys, and gives keys in the shape that it gives numbers."""
    f, keys = jax.jit(MOVES[operation]), make_keys((3, 2), "rbg")
    want = f.eval_shape(np.ones((3, 2)))

    got = f.lower(keys).out_info

    assert (got.shape, got.dtype) == (want.shape, keys.dtype), f"it gives {got}"


# Each reads something that does not depend on what the elements of an array are.
QUESTIONS = {
    "sizes": lambda x: (x.shape, x.ndim, x.size, len(x), jnp.shape(x), jnp.ndim(x), jnp.size(x)),
    "nbytes": lambda x: x.nbytes == x.size * x.itemsize == x.size * x.dtype.itemsize,
    "is_array": lambda x: (isinstance(x, jax.Array), jnp.isscalar(x), jnp.result_type(x, x) == x.dtype),
    "committed": lambda x: x.committed,
    "addressable": lambda x: (x.is_fully_addressable, x.is_fully_replicated, x.devices()),
    "shards": lambda x: [(s.device, s.replica_id, s.data.shape) for s in x.global_shards],
    "addressable_data": lambda x: x.addressable_data(1).shape,
    "shard_shape": lambda x: x.sharding.shard_shape(x.shape),
    "ready": lambda x: (jax.block_until_ready(x).is_ready(), x.is_deleted(), x.copy_to_host_async()),
    "printing": lambda x: bool(str(x) and repr(x) and f"{x}"),
    "iteration": lambda x: [row.shape for row in x] + [row.shape for row in reversed(x)],
    "copies": lambda x: [y.sharding == x.sharding for y in (copy.copy(x), copy.deepcopy(x), x.copy())],
    "description": lambda x: jax.eval_shape(lambda y: y, x).dtype == x.dtype,
    "like": lambda x: jnp.zeros_like(x).sharding.is_equivalent_to(x.sharding, x.ndim),
    "format": lambda x: jax.device_put(x, x.format).sharding == x.sharding,
}


@law(TYPED_KEYS, needs=[has.devices(2)], slow=True)
def test_sharded_keys_answer_like_sharded_numbers():
    """What an array says about its shape, state and place, an array of keys says too."""
    keys, numbers = jax.device_put((make_keys((4, 3)), np.ones((4, 3))), on(auto_mesh([2], "x", 1), "x"))
    known = [name for name in QUESTIONS if name not in ("format", "committed") or hasattr(numbers, name)]

    for name in subcases(known):
        got, want = QUESTIONS[name](keys), QUESTIONS[name](numbers)
        assert got == want, f"keys answer {got}, and numbers {want}"


@law(stated("https://github.com/jax-ml/jax/commit/68706155b6"), shape=[(2,), (1,), (0,), ()], full=["shape"])
def test_keys_have_no_truth_value(shape):
    """A key is neither true nor false, and an array of keys is not true for having a length."""
    assert isinstance(error_of(bool, make_keys(shape)), (TypeError, ValueError)), "it has a truth value"
