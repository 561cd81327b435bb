"""The values behind `unreduced` and `reduced` types: partial sums, and the gradients of weights."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.errors import error_of, is_refusal
from jaxconform.kit.meshes import explicit_mesh, set_mesh

SAME_VALUE = invariant("A type says how a value is stored, and does not change what the value is")
NEEDS = [has.devices(4), has.api("jax.lax.pcast")]


def total(y):
    """Completes a pending sum, in a program of its own."""
    return np.asarray(jax.sharding.reshard(y, P()))


# Each takes NumPy or jax.numpy, and a square matrix. Only a linear one may act on each partial sum alone.
ON_A_MATRIX = {
    "identity": lambda xp, y: y,
    "twice": lambda xp, y: y + y,
    "difference": lambda xp, y: y - y.T,
    "negative": lambda xp, y: -y,
    "scale": lambda xp, y: y * 3,
    "shift": lambda xp, y: y + 1,
    "square": lambda xp, y: y * y,
    "power": lambda xp, y: y**2,
    "matmul": lambda xp, y: y @ y,
    "reshape": lambda xp, y: y.T.reshape(-1).reshape(y.shape),
    "reverse": lambda xp, y: y[::-1],
    "slices": lambda xp, y: xp.concatenate([y[1:], y[:1]]),
    "gather": lambda xp, y: y[np.array([1, 1, 0, 3])],
    "row_sums": lambda xp, y: xp.broadcast_to(y.sum(0), y.shape),
    "cumsum": lambda xp, y: xp.cumsum(y, 0),
    "stack": lambda xp, y: xp.stack([y, y.T]).sum(0),
    "pad": lambda xp, y: xp.pad(y[1:], [(1, 0), (0, 0)], constant_values=1),
    "join_a_constant": lambda xp, y: xp.concatenate([y[1:], xp.ones((1, 4), "float32")]),
    "where": lambda xp, y: xp.where(np.eye(4, dtype=bool), y, 1),
    "absolute": lambda xp, y: abs(y),
    "max": lambda xp, y: y.max(0),
    "sort": lambda xp, y: xp.sort(y),
    "compare": lambda xp, y: y > y.T,
    "to_integers": lambda xp, y: y.astype("int32"),
    "to_booleans": lambda xp, y: y.astype(bool),
    "ones_like": lambda xp, y: xp.ones_like(y),
}
# These have a degree of at most two, so a central difference gives their derivative exactly.
POLYNOMIALS = list(ON_A_MATRIX)[:19]


@law(SAME_VALUE, operation=ON_A_MATRIX, needs=NEEDS, full=["operation"], slow=True)
def test_an_operation_on_partial_sums_is_right_or_refused(operation):
    """An operation on an unreduced matrix gives what it gives on the sum, unless it is refused."""
    # The parts have fractions, and some have another sign than their sum.
    x, signs = shuffled(4, 4) / 4, np.float32([[1, 1, -1, 1], [-1, 1, -1, -1], [1, -1, 1, 1], [1, 1, -1, -1]])
    parts = lambda a, b: jnp.einsum("ki,kj->ij", a, b, out_sharding=P(unreduced={"x"}))
    f = jax.jit(lambda a, b: jax.sharding.reshard(ON_A_MATRIX[operation](jnp, parts(a, b)), P()))

    with set_mesh(explicit_mesh([2], "x")):
        a, b = jax.device_put((x, signs), P("x"))
        if operation == "identity" or not is_refusal(error_of(f.trace, a, b)):
            np.testing.assert_array_equal(f(a, b), ON_A_MATRIX[operation](np, x.T @ signs))


# Each has the subscripts of an einsum, the specs of its operands, and that of its result.
CONTRACTIONS = {
    "matrix": ("ki,kj->ij", [P("x"), P("x")], (None, None), "x"),
    "scalar": ("k,k->", [P("x"), P("x")], (), "x"),
    "split_result": ("ki,kj->ij", [P("x", "y"), P("x")], ("y", None), "x"),
    "two_axes_of_one_dimension": ("ki,k->i", [P(("x", "y")), P(("x", "y"))], (None,), "xy"),
    "two_dimensions": ("kli,kl->i", [P("x", "y"), P("x", "y")], (None,), "xy"),
    "transposed_result": ("hek,eka->hea", [P(None, "y", "x"), P("y", "x")], (None, "y", None), "x"),
    "batch": ("bk,bk->b", [P("y", "x"), P("y", "x")], ("y",), "x"),
}


@law(
    SAME_VALUE,
    contraction=CONTRACTIONS,
    needs=[has.devices(4), has.api("jax.set_mesh")],
    full=["contraction"],
    slow=True,
)
def test_an_unreduced_result_adds_up_to_the_contraction(contraction):
    """A contraction over split dimensions may leave its sum pending, and a later program completes it."""
    subscripts, specs, kept, pending = CONTRACTIONS[contraction]
    operands = [shuffled(*[4] * len(letters)) for letters in subscripts.split("->")[0].split(",")]
    f = jax.jit(lambda xs: jnp.einsum(subscripts, *xs, out_sharding=P(*kept, unreduced=set(pending))))

    with set_mesh(explicit_mesh([2, 2], "xy")):
        got = total(f(jax.device_put(operands, specs)))

    np.testing.assert_array_equal(got, np.einsum(subscripts, *operands))


def product_in_a_map(w, x, check):
    return jax.shard_map(jnp.dot, out_specs=P("x"), check_vma=check)(x, w)


def gathered_product(w, x):
    """Splits the weight over the other axis, and gathers it again inside the map."""
    body = lambda x, w: jnp.dot(x, lax.all_gather(w, "y", tiled=True, to="reduced"))
    rows = P(("x", "y"))
    split = jax.sharding.reshard(x, rows), jax.sharding.reshard(w, P("y", reduced={"x"}))
    return jax.shard_map(body, out_specs=rows)(*split)


# Each but "none" multiplies rows that are split over "x" by a matrix that is reduced over it.
PRODUCTS = {
    "dot": lambda w, x: jnp.dot(x, w),
    "none": lambda w, x: w,
    "checkpoint": lambda w, x: jax.checkpoint(jnp.dot)(x, w),
    "scan": lambda w, x: lax.scan(lambda y, _: (y + jnp.dot(x, w) / 2, ()), x * 0, length=2)[0],
    "cond": lambda w, x: lax.cond(x.sum() > 0, jnp.dot, lambda x, w: x, x, w),
    "made_replicated": lambda w, x: jnp.dot(x, jax.sharding.reshard(w, P())),
    "shard_map": lambda w, x: product_in_a_map(w, x, check=True),
    "unchecked_shard_map": lambda w, x: product_in_a_map(w, x, check=False),
    "gathered": gathered_product,
}


@law(
    SAME_VALUE,
    operation=POLYNOMIALS,
    product=PRODUCTS,
    needs=NEEDS,
    valid=lambda operation, product: (
        operation == "identity" or product == "dot" or (product == "none" and operation in POLYNOMIALS[:4])
    ),
    full=[("operation", "product")],
    slow=True,
)
def test_the_gradient_of_a_reduced_weight_adds_up_to_the_true_one(operation, product):
    """The gradient of a reduced matrix has the values of a plain one's, unless the operation is refused."""
    w, x = shuffled(4, 4), np.eye(4, dtype="float32") if product == "none" else shuffled(4, 4).T
    model = lambda w: (x @ ON_A_MATRIX[operation](np, w)).sum()
    want = [(model(w + step) - model(w - step)) / 2 for step in np.eye(16).reshape(16, 4, 4)]
    f = jax.jit(jax.grad(lambda w, x: PRODUCTS[product](ON_A_MATRIX[operation](jnp, w), x).sum()))

    with set_mesh(explicit_mesh([2, 2], "xy")):
        placed = jax.device_put((w, x), (P(reduced={"x"}), P("x")))
        if operation == "identity" or not is_refusal(error_of(f.trace, *placed)):
            np.testing.assert_array_equal(total(f(*placed)).ravel(), want)


# Each takes a block that varies over "x" and is reduced over "y".
OVER_THE_OTHER_AXIS = {
    "psum": lambda x: lax.psum(x, "x"),
    "all_gather": lambda x: lax.all_gather(x, "x"),
    "psum_scatter": lambda x: lax.psum_scatter(x, "x", tiled=True),
}


@law(
    invariant("A collective over one mesh axis does not involve another"),
    collective=OVER_THE_OTHER_AXIS,
    needs=NEEDS,
)
def test_a_collective_leaves_a_value_reduced_over_another_axis(collective):
    """A value that is reduced over one axis stays so through a collective over another."""
    spec = P("x", reduced={"y"})
    f = jax.jit(jax.shard_map(OVER_THE_OTHER_AXIS[collective], out_specs=spec))

    with set_mesh(explicit_mesh([2, 2], "xy")):
        (got,) = f.trace(jax.device_put(shuffled(4, 4), spec)).jaxpr.out_avals

    assert got.sharding.spec.reduced == {"y"}, f"it gives {got}"
