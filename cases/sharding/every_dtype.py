"""Arrays of every dtype, with the values at its edges, along each way that only moves them.

Types of under a byte are packed, and a backend widens those that it cannot compute with.
"""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.dtypes import DTYPES, WIDE, assert_same_elements, edge_array, unless_unimplemented
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

MOVING_KEEPS = invariant("Moving an element changes nothing of it, whatever its dtype.")
EVERY_DTYPE = dict(
    dtype=DTYPES,
    full=["dtype"],
    needs=[has.feature("no such dtype", lambda dtype: hasattr(jnp, dtype)), has.spare_devices()],
    config=lambda dtype: {"jax_enable_x64": dtype in WIDE},
)


def from_shards(x, sharding):
    places = sharding.devices_indices_map(x.shape)
    shards = [jax.device_put(x[index], device) for device, index in places.items()]
    return jax.make_array_from_single_device_arrays(x.shape, sharding, shards)


# Each takes a NumPy matrix, a sharding of its rows, and one of its columns.
TRANSFERS = {
    "rows": lambda x, rows, columns: jax.device_put(x, rows),
    "columns": lambda x, rows, columns: jax.device_put(x, columns),
    "fortran_order": lambda x, rows, columns: jax.device_put(np.asfortranarray(x), rows),
    "reversed_view": lambda x, rows, columns: jax.device_put(x[::-1, ::-1].copy()[::-1, ::-1], rows),
    "callback": lambda x, rows, columns: jax.make_array_from_callback(x.shape, columns, lambda at: x[at]),
    "shards": lambda x, rows, columns: from_shards(x, columns),
    "reshard": lambda x, rows, columns: jax.device_put(jax.device_put(x, rows), columns),
    "gather": lambda x, rows, columns: jax.device_put(jax.device_put(x, columns), jax.devices()[-1]),
    "another_device": lambda x, rows, columns: jax.device_put(jax.device_put(x), jax.devices()[-1]),
    "spread": lambda x, rows, columns: jax.device_put(jax.device_put(x), columns),
    "pickle": lambda x, rows, columns: pickle.loads(pickle.dumps(jax.device_put(x, columns))),
}


def shardings():
    """On three devices, or as many as there are."""
    mesh = auto_mesh([min(3, jax.device_count())], "a")
    return on(mesh, "a"), on(mesh, None, "a")


@law(MOVING_KEEPS, **EVERY_DTYPE, slow=True)
def test_a_transfer_keeps_every_dtype(dtype):
    """An array has its own elements after each kind of transfer, also where a shard ends within a byte."""
    rows, columns = shardings()
    x = edge_array(dtype, 3 * rows.mesh.size, rows.mesh.size * 5)

    for transfer in subcases(TRANSFERS):
        assert_same_elements(TRANSFERS[transfer](x, rows, columns), x)


# Each takes NumPy or its twin, a matrix, and the number 1, which is traced.
MOVES = {
    "reshard": lambda xp, x, one: x,
    "transpose": lambda xp, x, one: x.T,
    "reverse": lambda xp, x, one: x[::-1, ::-1],
    "rotate": lambda xp, x, one: xp.concatenate([x[1:], x[:1]]),
    "regroup": lambda xp, x, one: x.reshape(x.shape[::-1]),
    "spread_a_row": lambda xp, x, one: xp.broadcast_to(x[-2], x.shape),
    "spread_a_traced_row": lambda xp, x, one: xp.broadcast_to(x[one], x.shape),
    "lookup": lambda xp, x, one: x[np.arange(len(x), dtype="int32") // 2 + one],
    "select": lambda xp, x, one: xp.where(np.indices(x.shape, "int32")[0] > one, x, x[:, ::-1]),
}


@law(MOVING_KEEPS, **EVERY_DTYPE, isolation="fresh", slow=True)
def test_a_partitioned_move_keeps_every_dtype(dtype):
    """A jitted function that only moves elements between shards gives what NumPy gives."""
    rows, columns = shardings()
    x = edge_array(dtype, 3 * rows.mesh.size, rows.mesh.size * 5)

    # The partitioner may fetch an element by adding zeros to it, which loses the sign of a zero.
    x = np.where((np.real(x) == 0) | (np.imag(x) == 0) & np.iscomplexobj(x), np.zeros_like(x), x)
    f = lambda x, one: {name: move(jnp, x, one) for name, move in MOVES.items()}

    with unless_unimplemented(dtype):
        lowered = jax.jit(f, in_shardings=(rows, None), out_shardings=columns).lower(x, 1)
        results = compile_quickly(lowered)(x, 1)
        for move in subcases(MOVES):
            assert_same_elements(results[move], MOVES[move](np, x, 1))


def called_back(x):
    return jax.pure_callback(lambda x: np.asarray(x), jax.ShapeDtypeStruct(x.shape, x.dtype), x)


PASSAGES = {
    "constant": lambda x: jax.jit(lambda: jnp.asarray(x))(),
    "folded_constant": lambda x: jax.jit(lambda: jnp.asarray(x.T).T)(),
    "array_constant": lambda x: jax.jit(jnp.asarray(x).copy)(),
    "donated": lambda x: jax.jit(lambda x: x[::-1], donate_argnums=0)(jax.device_put(x[::-1].copy())),
    "scan": lambda x: lax.scan(lambda carry, row: (row, row), x[0], x)[1],
    "callback": lambda x: jax.jit(called_back)(x),
}


@law(MOVING_KEEPS, **EVERY_DTYPE, slow=True)
def test_a_program_passes_on_every_dtype(dtype):
    """An array keeps its elements as a constant, when donated, and through a loop or a callback."""
    x = edge_array(dtype, 3, 5)

    for passage in subcases(PASSAGES):
        with unless_unimplemented(dtype):
            assert_same_elements(PASSAGES[passage](x), x)
