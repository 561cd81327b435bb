"""Arrays whose dimensions lie in memory in another order than the default."""

import copy
import pickle

import jax
import numpy as np

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.memory import with_layout
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase

MOVES = {
    "same_device": lambda x: jax.device_put(x, jax.devices()[0]),
    "other_device": lambda x: jax.device_put(x, jax.devices()[1]),
    "split": lambda x: jax.device_put(x, on(auto_mesh([2], "a"), "a")),
    "forced_copy": lambda x: jax.device_put(x, may_alias=False),
    "host_and_back": lambda x: jax.device_put(
        jax.device_put(x, x.sharding.with_memory_kind("pinned_host")), x.sharding
    ),
    "deepcopy": lambda x: copy.deepcopy(x),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "rebuilt": lambda x: jax.make_array_from_single_device_arrays(x.shape, x.sharding, [x]),
}


@law(
    invariant("A layout says how values are stored, and never changes them."),
    move=list(MOVES),
    needs=[
        has.api("jax.experimental.layout.Layout(major_to_minor)"),
        has.devices(2).when(move=["other_device", "split"]),
        has.memory_kind("pinned_host").when(move="host_and_back"),
    ],
    full=["move"],
)
def test_moving_an_array_keeps_its_values_in_any_layout(move):
    """A column-major array that is moved or copied reads the same, on the host and in a computation."""
    x = numbered(2, 3)
    with control("the source has the values"):
        given = jax.device_put(x, with_layout((1, 0)))
        np.testing.assert_array_equal(given, x)
    y = MOVES[move](given)
    with subcase("host"):
        np.testing.assert_array_equal(y, x, "the host reads other values")
    with subcase("computation"):
        np.testing.assert_array_equal(jax.lax.neg(y), -x, "a computation reads other values")


FORMATS = {
    "own": lambda x: x.format,
    "rows": lambda x: with_layout((0, 1)),
    "sharding_alone": lambda x: type(x.format)(None, x.sharding),
}


@law(
    invariant("An array has the format that it was put in, and a forced copy is a copy."),
    target=list(FORMATS),
    needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")],
)
def test_a_forced_copy_has_the_format_asked_for(target):
    """Put in a format with `may_alias=False`, an array has that format, and outlives its source."""
    x = numbered(2, 3)
    with control("the source has the values"):
        given = jax.device_put(x, with_layout((1, 0)))
        np.testing.assert_array_equal(given, x)
    asked = FORMATS[target](given)

    y = jax.device_put(given, asked, may_alias=False).block_until_ready()
    given.delete()

    with subcase("values"):
        assert not y.is_deleted() and y.tolist() == x.tolist(), "the copy lost its values"
    with subcase("layout"):
        order = y.format.layout.major_to_minor
        assert asked.layout is None or order == asked.layout.major_to_minor, f"the layout is {order}"
