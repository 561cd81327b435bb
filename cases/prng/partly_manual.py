"""Collectives in a `shard_map` over only some axes of its mesh."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import partial_shard_map
from jaxconform.kit.meshes import auto_mesh, set_mesh
from jaxconform.kit.subcases import subcases

BASIC = ["psum", "ppermute", "all_gather", "all_to_all", "psum_scatter"]


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.shard_map.html"),
    collective=BASIC,
    needs=[has.devices(4), has.api("jax.sharding.AxisType")],
    slow=True,
)
def test_collectives_hold_in_a_partly_manual_map(collective):
    """A collective over a manual axis matches its model while the other axis stays automatic."""
    x = shuffled(2, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    f = lambda block: COLLECTIVES[collective](block[0], "i", **call)[None]
    got = jax.jit(partial_shard_map(f, auto_mesh([2, 2], "ij"), P("i"), P("i"), {"i"}))(x)
    assert_same(got, MODELS[collective](x, **call), call)


@law(
    invariant("an axis of size 1 is an axis like any other"),
    shape=[(1, 2), (2, 1), (1, 1)],
    needs=[has.devices(2)],
    full=["shape"],
    slow=True,
)
def test_a_partly_manual_map_may_have_an_axis_of_size_one(shape):
    """Where either axis has a single member, psum holds, and so does axis_index if it is implemented."""
    x, mesh = shuffled(shape[0], 2), auto_mesh(shape, "ij")
    bodies = {
        "psum": (lambda x: jax.lax.psum(x, "i"), MODELS["psum"](x)),
        "axis_index": (lambda x: x + jax.lax.axis_index("i"), x + np.arange(len(x), dtype=x.dtype)[:, None]),
    }

    for body in subcases(bodies):
        f, want = bodies[body]
        mapped = jax.jit(partial_shard_map(f, mesh, P("i"), P("i"), {"i"}))
        if "PartitionId instruction is not supported" not in str(error_of(mapped, x)):
            assert_same(mapped(x), want, "the result")


@law(
    stated("https://github.com/jax-ml/jax/commit/6feb29fa597669ea0109f1874ff6e4e5c79f45eb"),
    outer=["a", "ab", "ba"],
    inner=["named", "default"],
    needs=[has.devices(8), has.api("jax.shard_map")],
    full=[("outer", "inner")],
)
def test_nested_maps_take_one_axis_each(outer, inner):
    """Maps nest one axis at a time, and the innermost takes the axes that are left, named or not."""
    manual = lambda f, **axes: jax.shard_map(f, in_specs=P(), out_specs=P(), **axes)
    left = set("abc") - set(outer)
    x = np.ones(2, "float32")
    f = manual(lambda x: jax.lax.psum(x, "c"), **({"axis_names": left} if inner == "named" else {}))
    for name in outer:
        f = manual(f, axis_names={name})
    with set_mesh(auto_mesh([2, 2, 2], "abc")):
        with control("one map can be lowered"):
            jax.jit(manual(lambda x: -x)).lower(x)
        assert "all_reduce" in jax.jit(f).lower(x).as_text(), "the sum is lost"
