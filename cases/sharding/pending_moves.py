"""Pending sums along the ways that are to leave a value alone: moves, wrappers, loops and the host."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of, is_refusal
from jaxconform.kit.meshes import explicit_mesh, set_mesh
from jaxconform.kit.subcases import subcases

SAME_VALUE = invariant("A type says how a value is stored, and does not change what the value is")
NEEDS = [has.devices(4), has.api("jax.lax.pcast")]
MESHES = [(2, 2), (1, 2)]
# Each has the axes of the rows, and the axes over which a sum is pending or done.
TYPES = {
    "replicated": (None, {}),
    "split": ("x", {}),
    "split_twice": (("x", "y"), {}),
    "reduced": (None, {"reduced": {"x"}}),
    "unreduced": (None, {"unreduced": {"x"}}),
    "unreduced_over_the_other": (None, {"unreduced": {"y"}}),
    "unreduced_twice": (None, {"unreduced": {"x", "y"}}),
    "split_and_unreduced": ("y", {"unreduced": {"x"}}),
}


def stored_as(name, x):
    """Makes partial sums by a contraction, each of which differs from the others."""
    rows, pending = TYPES[name]
    if "unreduced" not in pending:
        return jax.device_put(x, P(rows, None, **pending))
    summed = tuple(sorted(pending["unreduced"]))
    parts, ones = np.stack([2 * x, x + 1, -3 * x, x - 1]), np.ones(4, x.dtype)
    placed = jax.device_put((parts, ones), (P(summed, rows), P(summed)))
    return jnp.einsum("kij,k->ij", *placed, out_sharding=P(rows, None, **pending))


def total(y):
    return np.asarray(jax.sharding.reshard(y, P()))


MOVES = {
    "reshard": lambda x, spec: jax.jit(lambda x: jax.sharding.reshard(x, spec))(x),
    "out_shardings": lambda x, spec: jax.jit(lambda x: x, out_shardings=spec)(x),
    "device_put": lambda x, spec: jax.device_put(x, spec),
}


@law(SAME_VALUE, move=MOVES, source=TYPES, needs=NEEDS, full=[("move", "source")], slow=True)
def test_a_move_between_pending_types_is_right_or_refused(move, source):
    """Between any two of replicated, split, reduced and unreduced, a move keeps the value."""
    want = shuffled(4, 4)

    with set_mesh(explicit_mesh([2, 2], "xy")):
        x = stored_as(source, want)
        for target in subcases(TYPES):
            rows, pending = TYPES[target]
            if not is_refusal(error_of(MOVES[move], x, P(rows, None, **pending))):
                got = MOVES[move](x, P(rows, None, **pending))
                np.testing.assert_array_equal(total(got), want, "wrong values")
                assert got.sharding.spec.reduced == pending.get("reduced", set()), (
                    f"it has {got.sharding.spec}"
                )


def with_a_layout(x):
    from jax.experimental.layout import Layout, with_layout_constraint

    return with_layout_constraint(x, Layout((1, 0)))


def beside_no_cotangent(x):
    ignoring = jax.custom_vjp(lambda x, y: x)
    ignoring.defvjp(lambda x, y: (x, None), lambda _, g: (g, None))
    return ignoring(x, jax.sharding.reshard(x, jax.typeof(x).sharding.spec))


def in_a_map(f):
    return lambda x: jax.shard_map(f, out_specs=jax.typeof(x).sharding.spec)(x)


# Each gives its argument back.
PASSAGES = {
    "jit": lambda x: jax.jit(lambda x, y: x)(x, x),
    "checkpoint": lambda x: jax.checkpoint(lambda x: -x)(-x),
    "barrier": lambda x: lax.optimization_barrier((x, -x))[0],
    "layout": with_a_layout,
    "constraint": lambda x: lax.with_sharding_constraint(x, jax.typeof(x).sharding.spec),
    "copy": jnp.copy,
    "stop_gradient": lambda x: lax.stop_gradient(x) + x - lax.stop_gradient(x),
    "unchecked_map": lambda x: jax.shard_map(
        lambda x: x, out_specs=jax.typeof(x).sharding.spec, check_vma=False
    )(x),
    "carry": lambda x: lax.scan(lambda y, _: (y + x, None), -x, length=2)[0],
    "replaced_carry": lambda x: lax.fori_loop(0, 2, lambda i, y: lax.cond(i > 0, lambda: x, lambda: y), -x),
    "stacked": lambda x: lax.scan(lambda y, _: (-y, y), -x, length=2)[1][1],
    "vmap": lambda x: jax.vmap(lambda column: -column, 1, 1)(-x),
    "shard_map": in_a_map(lambda x: x),
    "no_cotangent": beside_no_cotangent,
    "no_cotangent_in_a_map": in_a_map(beside_no_cotangent),
}


@law(SAME_VALUE, passage=PASSAGES, mesh=MESHES, needs=NEEDS, full=[("passage", "mesh")], slow=True)
def test_a_pending_sum_passes_through_wrappers(passage, mesh):
    """A wrapper that takes an unreduced or reduced value keeps it, and so does any gradient."""
    f, x, cotangent = PASSAGES[passage], shuffled(4, 4), shuffled(4, 4).T
    pulled_back = jax.jit(lambda x, g: jax.vjp(f, x)[1](g)[0])

    with set_mesh(explicit_mesh(mesh, "xy")):
        for name in subcases(["unreduced", "reduced"]):
            given = stored_as(name, x)
            if not is_refusal(error_of(jax.jit(f).trace, given)):
                np.testing.assert_array_equal(total(jax.jit(f)(given)), x, "wrong values")
                g = stored_as("unreduced", cotangent)
                if name == "reduced" and not isinstance(error_of(pulled_back, given, g), NotImplementedError):
                    np.testing.assert_array_equal(total(pulled_back(given, g)), cotangent, "wrong gradient")


VIEWS = {
    "numpy": lambda x: np.asarray(x).tolist(),
    "list": lambda x: x.tolist(),
    "bytes": lambda x: x.tobytes(),
    "item": lambda x: x.item(1),
    "pickle": lambda x: total(pickle.loads(pickle.dumps(x))).tolist(),
    "another_device": lambda x: jax.device_put(x, jax.devices()[0]).tolist(),
    "constant": lambda x: total(jax.jit(lambda: -x)()).tolist(),
    "text": lambda x: str(x) if "." in str(x) else None,
}


@law(SAME_VALUE, needs=NEEDS, slow=True)
def test_no_view_takes_one_partial_sum_for_the_value():
    """What the host can see of an unreduced array is its sum. It may see nothing, or get any error."""
    x = shuffled(4, 4)

    with set_mesh(explicit_mesh([2, 2], "xy")):
        pending, whole = stored_as("unreduced", x), stored_as("replicated", x)
        with control("the parts add up"):
            np.testing.assert_array_equal(total(pending), x)
        for view in subcases(VIEWS):
            if not error_of(VIEWS[view], pending):
                assert VIEWS[view](pending) in (None, VIEWS[view](whole)), (
                    "it shows another value than the sum"
                )
