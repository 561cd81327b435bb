"""Collectives on values whose types say that they are sharded, replicated or unreduced."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS, map_over, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.subcases import subcase

INVARYING = has.feature(
    "all_gather cannot gather to invarying", lambda: "invarying" in jax.lax.all_gather.__doc__
)
SHARD_MAP = "https://docs.jax.dev/en/latest/notebooks/shard_map.html"


BASIC = ["psum", "ppermute", "all_gather", "all_to_all", "psum_scatter"]


@law(
    invariant("vmap(f) means the same however its batch is sharded"),
    collective=BASIC,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
)
def test_collectives_accept_a_vmapped_axis_that_is_sharded(collective):
    """A collective over a vmap's axis can be lowered when that axis is sharded over an Explicit one."""
    # The mesh axis does not divide a member's first dimension, so a spec that slips onto it shows.
    x = shuffled(2, 3, 4, 2)
    call = CALLS[collective](2)[0 if collective == "psum_scatter" else -1]
    f = MAPPERS["vmap"](lambda x: COLLECTIVES[collective](x, "i", **call), 2)
    with control("it can be lowered on one device"):
        want = f.lower(x).out_info
    mesh = explicit_mesh([2], "x")
    with set_mesh(mesh):
        got = f.lower(jax.device_put(x, NamedSharding(mesh, P("x")))).out_info
    assert got.shape == want.shape, f"the result is {got}"


@law(
    stated(
        "https://docs.jax.dev/en/latest/notebooks/shard_map.html",
        "https://github.com/jax-ml/jax/commit/c99d000af0371cadefaeadebdd4983d5b4a26009",
    ),
    tiled=[False, True],
    needs=[has.devices(4), INVARYING],
)
def test_an_invarying_all_gather_gives_one_shared_result(tiled):
    """all_gather(to="invarying") gives a result that counts as replicated, and sends each gradient home."""
    x = shuffled(4, 3)
    mesh = auto_mesh([2, 2], "ij", shift=1)
    want = MODELS["all_gather"](x[:, None], 1, tiled)[0]

    gather = lambda x: jax.lax.all_gather(x, ("j", "i"), axis=1, tiled=tiled, to="invarying")
    f = shard_map(gather, mesh, P(("j", "i")), P())
    got, (back,) = jax.jit(lambda x: (f(x), jax.vjp(f, x)[1](want)))(x)

    with subcase("result"):
        assert_same(got, want, "the result")
    with subcase("gradient"):
        assert_same(back, x, "the gradient")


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


@law(
    stated(
        "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/301/sharding-ad.md"
    ),
    collective=PENDING,
    needs=[has.devices(3), has.api("jax.lax.pcast")],
    slow=True,
)
def test_pending_reductions_change_no_value(collective):
    """Through unreduced and reduced values, a collective and its gradient are those of the plain one."""
    x = shuffled(3, 3, 6, 3)
    mesh = explicit_mesh([3], "i", shift=1)
    y = MODELS[collective](x, **CALLS[collective](3)[-1])
    t = shuffled(*y.shape)[::-1]

    f = map_over(PENDING[collective], mesh)
    with jax.set_mesh(mesh):
        given = jax.device_put((x, t), NamedSharding(mesh, P("i")))
        got, (back,) = jax.jit(lambda x, t: (f(x), jax.vjp(f, x)[1](t)))(*given)

    with subcase("result"):
        assert_same(got, y, "the result")
    with subcase("gradient"):
        assert np.vdot(np.float64(back), x) == np.vdot(np.float64(t), y), "the gradient is not the adjoint"
