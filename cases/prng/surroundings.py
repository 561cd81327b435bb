"""Collectives inside gradients, partly manual maps and Explicit meshes."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats, assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS, partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh

PRIMITIVE = ["psum", "ppermute", "all_gather", "all_to_all", "psum_scatter"]
DOCS = stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html")

# Each applies a collective `f` so that one of its results has no cotangent, and returns the others first.
WITHOUT_COTANGENT = {
    "unused_result": lambda f, x: (x, f(x)),
    "unused_leaf": lambda f, x: f((x, 2 * x)),
    "integer_leaf": lambda f, x: f((x, x.astype("int32"))),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/199d9f73cba51e940a69c3e90f666e869c13f413"),
    collective=PRIMITIVE,
    result=WITHOUT_COTANGENT,
    needs=[has.devices(2)],
    full=[("collective", "result")],
)
def test_collectives_can_be_transposed_without_a_cotangent(collective, result):
    """A gradient can be traced through a collective of which some result does not count."""
    x, call = shuffled(2, 2, 4, 2), CALLS[collective](2)[-1]
    move = lambda x: COLLECTIVES[collective](x, "i", **call)
    f = MAPPERS["shard_map"](lambda x: WITHOUT_COTANGENT[result](move, x), 2)
    with control("the function can be traced"):
        jax.eval_shape(f, x)
    assert jax.eval_shape(jax.grad(lambda x: f(x)[0].sum()), x).shape == x.shape, "wrong shape"


@law(DOCS, collective=PRIMITIVE, needs=[has.devices(4), has.api("jax.sharding.AxisType")], slow=True)
def test_collectives_hold_in_a_partly_manual_map(collective):
    """A collective over a manual axis matches its model while the other axis stays automatic."""
    x, call = shuffled(2, 2, 4, 2), CALLS[collective](2)[-1]
    with control("a misplaced value would show"):
        assert_no_repeats(x)
    f = lambda block: COLLECTIVES[collective](block[0], "i", **call)[None]
    got = jax.jit(partial_shard_map(f, auto_mesh([2, 2], "ij"), P("i"), P("i"), {"i"}))(x)
    assert_same(got, MODELS[collective](x, **call), call)


@law(
    invariant("vmap(f) means the same however its batch is sharded"),
    collective=PRIMITIVE,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
)
def test_collectives_accept_a_vmapped_axis_that_is_sharded(collective):
    """A collective over a vmap's axis can be lowered when that axis is sharded over an Explicit one."""
    # The mesh axis does not divide a member's first dimension, so a spec that slips onto it shows.
    x, call = shuffled(2, 3, 4, 2), CALLS[collective](2)[0 if collective == "psum_scatter" else -1]
    f = MAPPERS["vmap"](lambda x: COLLECTIVES[collective](x, "i", **call), 2)
    with control("it can be lowered on one device"):
        want = f.lower(x).out_info
    with set_mesh(mesh := explicit_mesh([2], "x")):
        got = f.lower(jax.device_put(x, NamedSharding(mesh, P("x")))).out_info
    assert got.shape == want.shape, f"the result is {got}"


@law(
    stated("https://github.com/jax-ml/jax/commit/9855a2ee6211deaf7e889b2c166be0194179b758"),
    check=[True, False],
    needs=[has.devices(4), has.api("jax.sharding.AxisType")],
    slow=True,
)
def test_axis_index_holds_in_an_eager_map_on_explicit_axes(check):
    """Without jit, checked or not, axis_index is the position along an Explicit axis."""
    mesh = explicit_mesh([2, 2], "ij", shift=1)
    with control("mesh positions are not device ids"):
        assert list(mesh.devices.flat) != jax.devices()[:4], "they are"
    f = lambda: jax.numpy.array([jax.lax.axis_index(name) for name in "ij"])
    with set_mesh(mesh):
        got = shard_map(f, mesh, (), P(("i", "j")), check)()
    np.testing.assert_array_equal(got, [0, 0, 0, 1, 1, 0, 1, 1], err_msg="wrong positions")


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
    left, x = set("abc") - set(outer), np.ones(2, "float32")
    f = manual(lambda x: jax.lax.psum(x, "c"), **({"axis_names": left} if inner == "named" else {}))
    for name in outer:
        f = manual(f, axis_names={name})
    with set_mesh(auto_mesh([2, 2, 2], "abc")):
        with control("one map can be lowered"):
            jax.jit(manual(lambda x: -x)).lower(x)
        assert "all_reduce" in jax.jit(f).lower(x).as_text(), "the sum is lost"
