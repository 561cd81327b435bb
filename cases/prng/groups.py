"""Collectives over groups of an axis's members."""

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS, in_groups
from jaxconform.kit.mappers import MAPPERS, map_over
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcases


@law(
    stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators"),
    collective=["all_gather", "tiled_all_gather", "all_to_all", "pswapaxes", "psum", "pmean", "pmax", "pmin"]
    + ["psum_scatter", "tiled_psum_scatter"],
    others=[1, 2],
    needs=[has.devices(lambda others: 4 * others)],
    full=[("collective", "others")],
    valid=lambda collective, others: others == 2 or collective in ("all_gather", "psum"),
)
def test_groups_split_an_axis(collective, others):
    """With axis_index_groups, a collective acts within each group, on members in the order listed."""
    x = shuffled(4, others, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    groups = [[2, 0], [1, 3]]

    f = lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups, **call)
    got = jax.jit(map_over(f, auto_mesh([4, others], "ij", shift=1), check=False))(x)
    for k in subcases(range(others)):
        assert_same(np.asarray(got)[:, k], in_groups(MODELS[collective], x[:, k], groups, **call), groups)


@law(
    stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators"),
    collective=["pmean", "psum", "all_gather", "all_to_all", "psum_scatter"],
    needs=[has.devices(6)],
)
def test_a_group_has_its_own_size(collective):
    """A collective over three groups of two counts two members, not the groups or the whole axis."""
    x = shuffled(6, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    groups = [[4, 0], [1, 3], [2, 5]]

    got = jax.pmap(lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups, **call), "i")(x)

    assert_same(np.asarray(got), in_groups(MODELS[collective], x, groups, **call), groups)


@law(
    invariant("vmap(f) is f applied to each slice"),
    collective=["psum", "pmax", "all_gather", "all_to_all", "tiled_psum_scatter"],
    needs=[has.devices(4)],
    slow=True,
)
def test_an_unrelated_vmap_keeps_the_groups(collective):
    """Under a vmap that it does not name, a collective still acts within its groups."""
    x = shuffled(4, 3, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    groups = [[2, 0], [1, 3]]

    f = jax.vmap(lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups, **call))
    got = np.asarray(MAPPERS["unchecked_shard_map"](f, 4)(x))

    for k in subcases(range(3)):
        assert_same(got[:, k], in_groups(MODELS[collective], x[:, k], groups, **call), groups)
