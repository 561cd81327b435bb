"""Operations of which one operand differs between devices, while all of them share the others."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases


def index(x):
    return x[0].astype("int32")


# Each takes 4 by 4 matrices of floats, and its result depends on every one.
OPERATIONS = {
    "atan2": lambda a, b: lax.atan2(a, b),
    "complex": lambda a, b: (lax.complex(a, b) * 1j).real,
    "clamp": lambda a, b, c: lax.clamp(a, b, c),
    "select": lambda a, b, c: lax.select(a > 0, b, c),
    "full_like": lambda a, b: jnp.full_like(a, a[0, 0] + b[0, 0]),
    "concatenate": lambda a, b: jnp.concatenate([a, b]),
    "stack": lambda a, b: jnp.stack([a, b]),
    "pad": lambda a, b: lax.pad(a, b[0, 0], [(1, 0, 1), (0, 0, 0)]),
    "dot": lambda a, b: a @ b,
    "conv": lambda a, b: lax.conv(a[None, None], b[None, None], (1, 1), "SAME"),
    "gather": lambda a, b: a[index(b)],
    "dynamic_slice": lambda a, b: lax.dynamic_slice_in_dim(a, index(b)[0], 2),
    "dynamic_update_slice": lambda a, b, c: lax.dynamic_update_slice_in_dim(a, b[:2], index(c)[0], 0),
    "scatter": lambda a, b, c: a.at[index(b)].set(c),
    "scatter_add": lambda a, b, c: a.at[index(b)].add(c),
    "sort_by_key": lambda a, b: lax.sort_key_val(a, b)[1],
    "searchsorted": lambda a, b: jnp.searchsorted(a[0], b[0]),
    "repeat": lambda a, b: jnp.repeat(a, index(b), 0, total_repeat_length=6),
    "triangular_solve": lambda a, b: lax.linalg.triangular_solve(a, b),
    "cond": lambda a, b: lax.cond(a[0, 0] > 0, jnp.sin, jnp.cos, b),
    "fori_loop": lambda a, b: lax.fori_loop(0, index(a)[0], lambda _, y: y + 1, lax.stop_gradient(b)),
    "fold_in": lambda a, b: jax.random.bits(jax.random.fold_in(jax.random.key(index(a)[0]), index(b)[0])),
    "uniform": lambda a, b: jax.random.uniform(jax.random.key(index(a)[0]), (4, 4), "float32", b),
}
SHARED = np.ones((4, 4), "float32")


def operands(f, position, x, shared):
    """The arguments of `f`: `x` at that position, and the shared value at the others."""
    return [x if k == position else shared for k in range(f.__code__.co_argcount)]


def gradients(f):
    return jax.grad(lambda x, shared: jnp.sum(f(x, shared), dtype="float32"), (0, 1))


@law(
    stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html"),
    operation=OPERATIONS,
    needs=[has.devices(2)],
    full=["operation"],
    slow=True,
)
def test_a_result_varies_if_any_operand_does(operation):
    """A checked shard_map takes a varying operand beside shared ones, and knows that the result varies."""
    f, mesh, x = OPERATIONS[operation], auto_mesh([2], "x"), np.ones((8, 4), "float32")

    for position in subcases(range(f.__code__.co_argcount)):
        body = jax.jit(lambda x, shared, position=position: f(*operands(f, position, x, shared))[None])
        mapped, unmapped = (shard_map(body, mesh, (P("x"), P()), spec) for spec in (P("x"), P()))
        with subcase("varies"):
            jax.jit(mapped).trace(x, SHARED)
            assert error_of(jax.jit(unmapped).trace, x, SHARED), "a result that varies passes for replicated"
        with subcase("gradient"):
            jax.jit(gradients(mapped)).trace(x, SHARED)


@law(
    stated("https://github.com/jax-ml/jax/commit/206599051f"),
    operation=OPERATIONS,
    position=[0, 1, 2],
    needs=[has.devices(4), has.api("jax.shard_map")],
    valid=lambda operation, position: position < OPERATIONS[operation].__code__.co_argcount,
    full=[("operation", "position")],
    env={"JAX_ENABLE_X64": None},
    slow=True,
)
def test_any_one_operand_of_a_map_can_be_vmapped_over_another_axis(operation, position):
    """vmap with spmd_axis_name takes a checked shard_map in which the batch shares some operands."""
    f, x = OPERATIONS[operation], np.ones((2, 8, 4), "float32")
    body = lambda x, shared: f(*operands(f, position, x, shared))[None]
    mapped = shard_map(body, auto_mesh([2, 2], "xy"), (P("x"), P()), P("x"))

    got = jax.eval_shape(jax.vmap(mapped, (0, None), spmd_axis_name="y"), x, SHARED)

    assert got.shape[:2] == (2, 2), f"it gives {got}"


@law(
    invariant("vmap(f) means the same however its batch is sharded, and no member needs another's data"),
    operation=OPERATIONS,
    needs=[has.devices(2), has.api("jax.set_mesh")],
    full=["operation"],
    slow=True,
)
def test_any_one_operand_can_be_vmapped_over_an_explicit_axis(operation):
    """Under vmap of one operand alone, the result has the batch's Explicit axis, or JAX asks for a spec."""
    f, mesh = OPERATIONS[operation], explicit_mesh([2], "x")
    x = jax.ShapeDtypeStruct((6, 4, 4), "float32", sharding=on(mesh, "x"))
    shared = jax.ShapeDtypeStruct((4, 4), "float32", sharding=on(mesh))

    for position in subcases(range(f.__code__.co_argcount)):
        with set_mesh(mesh):
            mapped = jax.jit(jax.vmap(f, tuple(operands(f, position, 0, None))))
            given = operands(f, position, x, shared)
            if "out_sharding" not in str(error_of(mapped.trace, *given)):
                (got,) = mapped.trace(*given).jaxpr.out_avals
                assert got.sharding.spec == P("x", *[None] * (got.ndim - 1)), f"the result is {got}"


@law(
    invariant("Where nothing is split, no rule for Explicit axes has a choice to make"),
    operation=OPERATIONS,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
    full=["operation"],
    slow=True,
)
def test_operands_with_no_mesh_mix_with_those_on_the_current_one(operation):
    """Under a mesh of Explicit axes, NumPy and replicated operands can be lowered, with their gradients."""
    f, mesh = OPERATIONS[operation], explicit_mesh([2], "x")
    x = jax.ShapeDtypeStruct((4, 4), "float32", sharding=on(mesh))

    with set_mesh(mesh):
        jax.jit(gradients(lambda x, shared: f(*operands(f, 0, shared, x)))).lower(x, SHARED)
