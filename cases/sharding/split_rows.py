"""Operations on a matrix whose rows are split over an Explicit axis: their types and their cotangents'."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

GUIDE = stated("https://docs.jax.dev/en/latest/parallel.html")
COLUMNS = np.array([2, 0, 3, 1])


def scaled(x, w):
    return x * jnp.dot(x, w)[..., None]


# Each takes the matrix, and a second operand that its rows share. No row needs another's data.
ON_ROWS = {
    "add": lambda x, w: x + w,
    "subtract": lambda x, w: x - w,
    "subtract_from": lambda x, w: w - x,
    "subtract_from_a_constant": lambda x, w: lax.stop_gradient(x) - w.sum(),
    "multiply": lambda x, w: w * x,
    "divide": lambda x, w: w / x,
    "power": lambda x, w: x**w,
    "maximum": lambda x, w: jnp.maximum(x, w),
    "logaddexp": lambda x, w: jnp.logaddexp(x, w),
    "where": lambda x, w: jnp.where(x > 0, x, w),
    "triu": lambda x, w: jnp.triu(x),
    "slice": lambda x, w: x[:, :-1],
    "dynamic_slice": lambda x, w: lax.dynamic_slice_in_dim(x, np.int32(1), 2, 1),
    "take": lambda x, w: x[:, COLUMNS],
    "sort": lambda x, w: jnp.sort(x),
    "cumsum": lambda x, w: jnp.cumsum(x, 1),
    "split": lambda x, w: jnp.split(x, 2, 1)[1],
    "set_columns": lambda x, w: x.at[:, COLUMNS].set(w),
    "add_to_columns": lambda x, w: x.at[:, COLUMNS].add(w),
    "pad": lambda x, w: lax.pad(x, w.sum(), [(0, 0, 0), (1, 1, 0)]),
    "pad_by_reflection": lambda x, w: jnp.pad(x, [(0, 0), (2, 2)], "reflect"),
    "cumsum_of_one": lambda x, w: jnp.cumsum(x[:, :1], 1),
    "update_slice": lambda x, w: lax.dynamic_update_slice_in_dim(x, x[:, :2], np.int32(1), 1),
    "complex": lambda x, w: (lax.complex(x, x) * 1j).real,
    "view": lambda x, w: x * lax.stop_gradient(x).view("complex64").view("float32"),
    "map_over_columns": lambda x, w: lax.map(lambda column: column * w.sum(), x.T, batch_size=3).T,
    "broadcast": lambda x, w: x * lax.broadcast_in_dim(w, x.shape, [1], out_sharding=P("x")),
    "unused": lambda x, w: jax.jit(lambda x, w: x)(x, w),
    "product": scaled,
    "scan": lambda x, w: lax.scan(lambda y, _: (scaled(y, w), ()), x, length=2)[0],
    "conv": lambda x, w: lax.conv(x[:, None], w[None, None, :2], [1], "VALID")[:, 0],
    "lookup": lambda x, w: x * w.at[x.astype("int32")].get(out_sharding=P("x")),
    "determinant": lambda x, w: jnp.linalg.slogdet((x * w).reshape(-1, 2, 2))[1][:, None] + x,
    "solve": lambda x, w: jnp.linalg.solve(x.reshape(-1, 2, 2), (x * w).reshape(-1, 2, 2)).reshape(x.shape),
    "used_twice": lambda x, w: (lambda y: jnp.sin(y) + y.sum())(scaled(x, w)),
}
# The operations that take each kind of operand. A reduced one must be broadcast by name, or be a factor.
TAKERS = {
    "vector": [name for name in ON_ROWS if name != "broadcast"],
    "matrix": ["add", "subtract", "multiply"],
    "numpy": ["add", "power", "product"],
    "reduced": ["broadcast", "unused", "product", "scan"],
}


def operands(operand, mesh, *rows):
    """The matrix, with these leading dimensions, and the shared operand."""
    x = jax.ShapeDtypeStruct((*rows, 4), "float32", sharding=on(mesh, *[None] * (len(rows) - 1), "x"))
    if operand == "numpy":
        return x, np.ones(4, "float32")
    shared = jax.NamedSharding(mesh, P(reduced={"x"}) if operand == "reduced" else P())
    return x, jax.ShapeDtypeStruct(x.shape if operand == "matrix" else (4,), "float32", sharding=shared)


def assert_cotangent(got, operand):
    """The cotangent of a replicated value is replicated, and that of a reduced one is unreduced."""
    assert "@x" not in str(got) and ("{U:x}" in str(got)) == (operand == "reduced"), f"the gradient is {got}"


@law(
    GUIDE,
    operation=ON_ROWS,
    operand=TAKERS,
    needs=[
        has.devices(2),
        has.api("jax.sharding.AxisType"),
        has.api("jax.lax.pcast").when(operand=["reduced"]),
        # While Explicit axes were experimental, gathers and scatters said that they had no rule for them.
        has.api("jax.set_mesh").when(operation=["take", "sort", "set_columns", "add_to_columns", "view"]),
        has.api("jax.set_mesh").when(operation=["conv", "lookup", "determinant", "solve"]),
    ],
    valid=lambda operation, operand: operation in TAKERS[operand],
    full=[("operation", "operand")],
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)
def test_an_operation_on_each_row_keeps_the_rows_split(operation, operand):
    """An operation on each row keeps their Explicit axis, and each gradient has the type for its primal."""
    f, mesh = jax.jit(ON_ROWS[operation]), explicit_mesh([2], "x")
    x, w = operands(operand, mesh, 6)

    with set_mesh(mesh):
        with subcase("value"):
            (got,) = f.trace(x, w).jaxpr.out_avals
            assert got.sharding.spec[0] == "x", f"the result is {got}"
        with subcase("gradient"):
            rows, shared = jax.jit(jax.grad(lambda x, w: f(x, w).sum(), (0, 1))).trace(x, w).jaxpr.out_avals
            assert rows.sharding.spec == P("x", None), f"the gradient of the rows is {rows}"
            assert_cotangent(shared, operand)


@law(
    GUIDE,
    operation=["product", "scan", "used_twice"],
    batch=["rows", "matrices", "matrices_and_reduced"],
    needs=[
        has.devices(2),
        has.api("jax.sharding.AxisType"),
        has.api("jax.lax.pcast").when(batch=["matrices_and_reduced"]),
    ],
    full=[("operation", "batch")],
)
def test_a_gradient_for_each_member_of_a_batch_has_the_right_type(operation, batch):
    """vmap of a gradient adds the batch dimension to its type, with that dimension's Explicit axis."""
    mesh, operand = explicit_mesh([2], "x"), "reduced" if batch == "matrices_and_reduced" else "vector"
    x, w = operands(operand, mesh, 6) if batch == "rows" else operands(operand, mesh, 3, 6)
    gradient = jax.grad(lambda x, w: ON_ROWS[operation](jnp.atleast_2d(x), w).sum(), 1)

    with set_mesh(mesh):
        (got,) = jax.jit(jax.vmap(gradient, (0, None))).trace(x, w).jaxpr.out_avals

    if batch == "rows":
        assert got.sharding.spec == P("x", None), f"the gradients are {got}"
    else:
        assert_cotangent(got, operand)


# Each makes a 4 by 4 matrix from one whose rows are split, or from nothing, with the spec that is given.
TAKE_A_SPEC = {
    "array": lambda x, spec: jnp.array(np.ones((4, 4), "float32"), out_sharding=spec),
    "array_of_an_array": lambda x, spec: jnp.array(jnp.ones((4, 4)), out_sharding=spec),
    "array_of_another_dtype": lambda x, spec: jnp.array(jnp.ones((4, 4)), "int32", out_sharding=spec),
    "zeros": lambda x, spec: jnp.zeros((4, 4), out_sharding=spec),
    "zeros_like": lambda x, spec: jnp.zeros_like(x, out_sharding=spec),
    "iota": lambda x, spec: lax.broadcasted_iota("int32", (4, 4), 1, out_sharding=spec),
    "broadcast_to": lambda x, spec: jnp.broadcast_to(1.0, (4, 4), out_sharding=spec),
    "reshape": lambda x, spec: jnp.reshape(x, (4, 4), out_sharding=spec),
    "reshape_in_f_order": lambda x, spec: jnp.reshape(x, (4, 4), "F", out_sharding=spec),
    "einsum": lambda x, spec: jnp.einsum("ki,kj->ij", x, x, out_sharding=spec),
    "transposed_einsum": lambda x, spec: jnp.einsum("ki,kj->ji", x, x, out_sharding=spec),
    "matmul": lambda x, spec: jnp.matmul(x.T, x, out_sharding=spec),
    "get": lambda x, spec: x.at[COLUMNS].get(out_sharding=spec),
    "uniform": lambda x, spec: jax.random.uniform(jax.random.key(0), (4, 4), out_sharding=spec),
    "reshard": lambda x, spec: jax.sharding.reshard(x, spec),
    "einsum_of_three": lambda x, spec: jnp.einsum("ki,kj,k->ij", x, x, x[:, 0], out_sharding=spec),
    "tensordot": lambda x, spec: jnp.tensordot(x, x, (0, 0), out_sharding=spec),
    "repeat": lambda x, spec: jnp.repeat(x, 1, 0, out_sharding=spec),
    "repeat_by_counts": lambda x, spec: jnp.repeat(
        x, jnp.ones(4, "int32"), 0, total_repeat_length=4, out_sharding=spec
    ),
    "one_hot": lambda x, spec: jax.nn.one_hot(np.arange(4), 4, out_sharding=spec),
    "reduce_sum": lambda x, spec: lax.reduce_sum(x[..., None], [2], out_sharding=spec),
}
NEWER = {"one_hot": "jax.nn.one_hot(out_sharding)", "reduce_sum": "jax.lax.reduce_sum(out_sharding)"}
NEWER |= {name: "jax.numpy.array(out_sharding)" for name in TAKE_A_SPEC if name.startswith("array")}
NEWER |= {"zeros_like": "jax.numpy.zeros_like(out_sharding)"}
TAKING_A_SPEC = [has.devices(2), has.api("jax.set_mesh")]
TAKING_A_SPEC += [has.api(api).when(function=[name]) for name, api in NEWER.items()]


@law(GUIDE, function=TAKE_A_SPEC, needs=TAKING_A_SPEC, full=["function"])
def test_a_spec_that_is_asked_for_is_given_or_refused(function):
    """A result has just the spec that was asked for. One with reduced or unreduced axes may be refused."""
    mesh = explicit_mesh([2], "x")
    x, _ = operands("vector", mesh, 4)
    trace = lambda spec: jax.jit(lambda x: TAKE_A_SPEC[function](x, spec)).trace(x).jaxpr.out_avals[0]

    with set_mesh(mesh):
        with subcase("split"):
            assert trace(P(None, "x")).sharding.spec == P(None, "x"), f"it gives {trace(P(None, 'x'))}"
        for pending in subcases(["unreduced", "reduced"] if hasattr(jax.lax, "pcast") else []):
            spec = P(None, None, **{pending: {"x"}})
            error = error_of(trace, spec)
            assert not isinstance(error, AssertionError), f"an internal check fails: {error}"
            assert error or trace(spec).sharding.spec == spec, f"it gives {trace(spec)}"


@law(GUIDE, function=TAKE_A_SPEC, needs=TAKING_A_SPEC, full=["function"])
def test_a_spec_that_is_asked_for_holds_under_transformations(function):
    """vmap adds its dimension to the spec that was asked for, and a gradient has its argument's spec."""
    mesh = explicit_mesh([2], "x")
    f = lambda x: TAKE_A_SPEC[function](x, P(None, "x")).astype("float32")
    shaped = lambda shape, *spec: jax.ShapeDtypeStruct(shape, "float32", sharding=on(mesh, *spec))
    spec_of = lambda g, x: jax.jit(g).trace(x).jaxpr.out_avals[0].sharding.spec

    with set_mesh(mesh):
        with subcase("vmap"):
            got = spec_of(jax.vmap(f), shaped((2, 4, 4), None, "x"))
            assert got == P(None, None, "x"), f"the batch has {got}"
        with subcase("vmap_of_the_last_dimension"):
            got = spec_of(jax.vmap(f, 2), shaped((4, 4, 2), "x"))
            assert got == P(None, None, "x"), f"the batch has {got}"
        with subcase("gradient"):
            got = spec_of(jax.grad(lambda x: f(x).sum()), shaped((4, 4), "x"))
            assert got == P("x", None), f"the gradient has {got}"
