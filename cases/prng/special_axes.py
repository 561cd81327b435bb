"""Collectives over axes of size 1, over no axis, and on values whose reduction is pending."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats, assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS, over_names
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS, NESTED_MAPPERS, map_over
from jaxconform.kit.meshes import explicit_mesh

SHARD_MAP = "https://docs.jax.dev/en/latest/notebooks/shard_map.html"


@law(
    invariant("an axis of size 1 is an axis like any other"),
    collective=["ppermute", "all_gather", "all_to_all", "psum", "psum_scatter"],
    names=[("i",), ("i", "j")],
    needs=[has.devices(2)],
)
def test_collectives_hold_over_an_axis_of_size_one(collective, names):
    """A collective over an axis with one member, alone or with another axis, matches its model."""
    n = len(names)
    x, call = shuffled(1, 2, n, 2 * n, n), CALLS[collective](n)[0]
    with control("a misplaced value would show"):
        assert_no_repeats(x)

    f = lambda x: (COLLECTIVES[collective](x, names, **call), jax.lax.axis_index(names))
    got, index = NESTED_MAPPERS["mesh"](f, 1, 2)(x)

    assert_same(got, over_names(MODELS[collective], x, names, **call), f"over {names}")
    assert_same(index, np.int32([[0, n - 1]]), f"index over {names}")


@law(
    invariant("a reduction over no axis has one term"),
    collective=["psum", "pmean", "pmax", "pmin"],
    mapper=["vmap", "shard_map"],
)
def test_reductions_over_no_axis_change_nothing(collective, mapper):
    """A reduction over an empty tuple of names gives each member its own value."""
    x = shuffled(min(2, jax.device_count()), 2)
    with control("a misplaced value would show"):
        assert_no_repeats(x)

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, ()), len(x))(x)

    assert_same(got, x, "the result")


# Each does what the collective of that name does, by way of a value that is typed unreduced or reduced.
PENDING = {
    "psum": lambda x: jax.lax.psum(jax.lax.pcast(x, "i", to="unreduced"), "i"),
    "tiled_psum_scatter": lambda x: jax.lax.psum_scatter(
        jax.lax.pcast(x, "i", to="unreduced"), "i", scatter_dimension=1, tiled=True
    ),
    "all_gather": lambda x: jax.lax.pcast(
        jax.lax.all_gather(x, "i", axis=1, to="reduced"), "i", to="varying"
    ),
    "tiled_all_gather": lambda x: jax.lax.pcast(
        jax.lax.all_gather(x, "i", axis=1, tiled=True, to="reduced"), "i", to="varying"
    ),
}


@law(stated(SHARD_MAP), collective=PENDING, needs=[has.devices(3), has.api("jax.lax.pcast")], slow=True)
def test_pending_reductions_change_no_value(collective):
    """Through unreduced and reduced values, a collective and its gradient are those of the plain one."""
    x, mesh = shuffled(3, 3, 6, 3), explicit_mesh([3], "i", shift=1)
    y = MODELS[collective](x, **CALLS[collective](3)[-1])
    with control("a misplaced cotangent would show"):
        assert_no_repeats(t := shuffled(*y.shape)[::-1])

    f = map_over(PENDING[collective], mesh)
    with jax.set_mesh(mesh):
        given = jax.device_put((x, t), NamedSharding(mesh, P("i")))
        got, (back,) = jax.jit(lambda x, t: (f(x), jax.vjp(f, x)[1](t)))(*given)

    assert_same(got, y, "the result")
    assert np.vdot(np.float64(back), x) == np.vdot(np.float64(t), y), "the gradient is not the adjoint"
