"""`axis_index` under every kind of mapper."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same
from jaxconform.kit.control import control
from jaxconform.kit.mappers import NESTED_MAPPERS, map_over, nested_devices, partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.subcases import subcase, subcases

DEVICES = has.devices(nested_devices)
ONE_NUMBERING = invariant("axis_index and the collectives must agree on which member is which")


@law(
    ONE_NUMBERING,
    nesting=NESTED_MAPPERS,
    needs=[DEVICES],
    full=["nesting"],
    slow=True,
)
def test_axis_index_numbers_members_by_position(nesting):
    """axis_index is a member's position along an axis, and its row-major position along a tuple of axes."""
    i, j = np.indices((2, 3), "int32")
    want = {("i",): i, ("j",): j, ("i", "j"): 3 * i + j, ("j", "i"): 2 * j + i}

    f = lambda x: jax.numpy.array([(x + jax.lax.axis_index(n), x + jax.lax.psum(1, n)) for n in want])
    results = NESTED_MAPPERS[nesting](f, 2, 3)(0 * i)

    for names, (index, size) in subcases(
        zip(want, np.transpose(results, (2, 3, 0, 1))), name=lambda each: each[0]
    ):
        with subcase("index"):
            assert_same(index, want[names], f"index over {names}")
        with subcase("size"):
            assert_same(size, 0 * i + want[names].max() + 1, f"size over {names}")


@law(ONE_NUMBERING, names=[("a",), ("b",), ("c", "a"), ("b", "c"), ("c", "a", "b")], needs=[has.devices(8)])
def test_gathering_axis_index_counts_up(names):
    """On a 3-D mesh of shuffled devices, gathering axis_index over any names gives 0, 1, 2 and so on."""
    mesh = auto_mesh([2, 2, 2], "abc", shift=3)
    size = 2 ** len(names)

    f = lambda x: jax.lax.all_gather(x + jax.lax.axis_index(names), names)
    got = jax.jit(map_over(f, mesh))(np.zeros((2, 2, 2), "int32"))

    np.testing.assert_array_equal(got, np.broadcast_to(range(size), got.shape), err_msg="out of order")


@law(
    ONE_NUMBERING,
    manual=["i", "j"],
    needs=[has.devices(6), has.api("jax.shard_map")],
)
def test_axis_index_holds_in_a_partly_manual_map(manual):
    """axis_index is the position along a manual axis while the other axis stays automatic."""
    mesh = auto_mesh([2, 3], "ij", shift=1)
    run = lambda f: jax.jit(partial_shard_map(f, mesh, P(manual), P(manual), {manual}))
    x = np.zeros(mesh.shape[manual], "int32")
    with control("the partly manual map can be traced"):
        jax.eval_shape(run(lambda x: x), x)

    got = run(lambda x: x + jax.lax.axis_index(manual))(x)

    np.testing.assert_array_equal(got, range(len(x)), err_msg="wrong positions")


@law(
    ONE_NUMBERING,
    manual=["i", "j"],
    check=[True, False],
    needs=[has.devices(6), has.api("jax.set_mesh")],
    slow=True,
)
def test_axis_index_holds_in_an_eager_partly_manual_map(manual, check):
    """Without jit, checked or not, a map over one axis of two has one result for each of its positions."""
    mesh = auto_mesh([2, 3], "ij", shift=1)
    specs = dict(in_specs=(), out_specs=P(manual), axis_names={manual}, check_vma=check)

    got = jax.shard_map(lambda: jax.lax.axis_index(manual)[None], mesh=mesh, **specs)()

    np.testing.assert_array_equal(got, range(mesh.shape[manual]), err_msg="wrong positions")


@law(
    stated("https://github.com/jax-ml/jax/commit/9855a2ee6211deaf7e889b2c166be0194179b758"),
    check=[True, False],
    needs=[has.devices(4), has.api("jax.sharding.AxisType")],
    slow=True,
)
def test_axis_index_holds_in_an_eager_map_on_explicit_axes(check):
    """Without jit, checked or not, axis_index is the position along an Explicit axis."""
    mesh = explicit_mesh([2, 2], "ij", shift=1)
    f = lambda: jax.numpy.array([jax.lax.axis_index(name) for name in "ij"])
    with set_mesh(mesh):
        got = shard_map(f, mesh, (), P(("i", "j")), check)()
    np.testing.assert_array_equal(got, [0, 0, 0, 1, 1, 0, 1, 1], err_msg="wrong positions")
