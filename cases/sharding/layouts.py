"""Arrays whose dimensions lie in memory in another order than the default."""

import copy
import pickle

import jax
import numpy as np

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import aligned_zeros, numbered
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.memory import with_layout
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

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


PLACES = {
    "first": lambda: jax.sharding.SingleDeviceSharding(jax.devices()[0]),
    "last": lambda: jax.sharding.SingleDeviceSharding(jax.devices()[-1]),
    "replicated": lambda: on(auto_mesh([2], "x")),
    "split": lambda: on(auto_mesh([2], "x"), "x"),
    "host": lambda: on(auto_mesh([2], "x")).with_memory_kind("pinned_host"),
}
PLACERS = {
    "device_put": lambda x, place: jax.device_put(x, place),
    "callback": lambda x, place: jax.make_array_from_callback(x.shape, place, lambda at: x[at]),
}


@law(
    invariant("A format with the default layout says no more than its sharding."),
    placer=PLACERS,
    source=["first", "replicated"],
    needs=[has.devices(2), has.api("jax.set_mesh"), has.memory_kind("pinned_host")],
    full=[("placer", "source")],
    slow=True,
)
def test_a_format_places_an_array_as_its_sharding_does(placer, source):
    """An array goes to the same devices and memory for the format of another array as for its sharding."""
    values = np.float32([1, 2, 3, 4])
    x = jax.device_put(values, PLACES[source]())

    for target in subcases(PLACES):
        other = jax.device_put(values, PLACES[target]())
        if not error_of(PLACERS[placer], x, other.sharding):
            got = PLACERS[placer](x, other.format)
            assert got.sharding.is_equivalent_to(other.sharding, 1), f"it has {got.sharding}"
            np.testing.assert_array_equal(got, values, "wrong values")


@law(
    invariant("An imported array has the values of its source, however those lie in memory."),
    order=[(0, 1, 2), (0, 2, 1), (2, 0, 1), (2, 1, 0)],
    backends=["cpu"],
    full=["order"],
    slow=True,
)
def test_an_array_imported_in_any_layout_is_an_array_like_others(order):
    """A transposed buffer that comes by DLPack can be read, moved and computed with, or is refused."""
    x = aligned_zeros()[:24].reshape(2, 3, 4).transpose(order)
    x[...] = np.arange(24).reshape(x.shape)
    uses = {
        "read": lambda y: y,
        "move": lambda y: jax.device_put(y, jax.devices()[-1]),
        "eager": lambda y: y + 0,
        "jit": jax.jit(lambda y: y.ravel().reshape(y.shape)),
        "donated": lambda y: jax.jit(abs, donate_argnums=0)(y.copy()),
    }

    if "UNIMPLEMENTED" in str(error_of(jax.numpy.from_dlpack, x)):
        return
    for use in subcases(uses):
        np.testing.assert_array_equal(uses[use](jax.numpy.from_dlpack(x)), x, "wrong values")
