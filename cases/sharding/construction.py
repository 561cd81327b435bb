"""Arrays that are built from callbacks, local data or shards."""

import jax
import numpy as np

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import assert_placed
from jaxconform.kit.shardings import MESH_SHAPES, every_sharding, on, sharding_name
from jaxconform.kit.subcases import subcase, subcases

BUILDERS = {
    "callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda index: x[index]),
    "device_callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda i: jax.device_put(x[i])),
    "committed_callback": lambda x, s: jax.make_array_from_callback(
        x.shape, s, lambda index: jax.device_put(x[index], s.mesh.devices.flat[0])
    ),
    "in_place_callback": lambda x, s: jax.make_array_from_callback(
        x.shape, s, lambda index: jax.device_put(x[index], on(s.mesh))
    ),
    "other_mesh_callback": lambda x, s: jax.make_array_from_callback(
        x.shape, s, lambda index: jax.device_put(x[index], on(auto_mesh([s.mesh.size], "z", 1)))
    ),
    "local_data": lambda x, s: jax.make_array_from_process_local_data(s, x, x.shape),
    "shards": lambda x, s: jax.make_array_from_single_device_arrays(
        x.shape, s, [jax.device_put(x[i], d) for d, i in s.devices_indices_map(x.shape).items()]
    ),
    "tuple_of_shards": lambda x, s: jax.make_array_from_single_device_arrays(
        x.shape, s, tuple(jax.device_put(x[i], d) for d, i in s.devices_indices_map(x.shape).items())
    ),
    "reversed_shards": lambda x, s: jax.make_array_from_single_device_arrays(
        x.shape, s, [jax.device_put(x[i], d) for d, i in s.devices_indices_map(x.shape).items()][::-1]
    ),
}


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.make_array_from_callback.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.make_array_from_process_local_data.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.make_array_from_single_device_arrays.html",
    ),
    builder=list(BUILDERS),
    devices=[1, 2, 6],
    full=[("builder", "devices")],
)
def test_built_arrays_match_the_model(builder, devices):
    """An array built from its parts has the sharding asked for, and each device holds its piece."""
    x = numbered(devices, 2 * devices)
    for s in subcases(every_sharding(MESH_SHAPES[devices][:2], shift=1), name=sharding_name):
        y = BUILDERS[builder](x, s)
        with subcase("placement"):
            assert_placed(y, x, s)
        with subcase("values"):
            assert np.array_equal(y, x), f"the shards are put together wrongly under {s}"


WRONG_SHARDS = {
    "missing": lambda x, d: [jax.device_put(x, d[0])],
    "device_twice": lambda x, d: [jax.device_put(x, d[0]), jax.device_put(x, d[0])],
    "other_device": lambda x, d: [jax.device_put(x, d[0]), jax.device_put(x, d[2])],
    "shape": lambda x, d: [jax.device_put(x, d[0]), jax.device_put(x[:1], d[1])],
    "dtype": lambda x, d: [jax.device_put(x, d[0]), jax.device_put(x.astype("int32"), d[1])],
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.make_array_from_single_device_arrays.html"),
    mistake=list(WRONG_SHARDS),
    split=[True, False],
    needs=[has.devices(3)],
)
def test_shards_that_do_not_fit_are_refused(mistake, split):
    """An array is built only from one shard of the right type on each device of its sharding."""
    x = numbered(2)
    devices = jax.devices()
    s = on(auto_mesh([2], "a"), "a" if split else None)
    build = lambda shards: jax.make_array_from_single_device_arrays((4 if split else 2,), s, shards)

    with control("shards that fit are accepted"):
        build([jax.device_put(x, device) for device in devices[:2]])
    with np.testing.assert_raises((ValueError, RuntimeError)):
        build(WRONG_SHARDS[mistake](x, devices))


FROM_DATA = {
    "callback": lambda shape, s, x: jax.make_array_from_callback(shape, s, lambda index: x[index]),
    "local_data": lambda shape, s, x: jax.make_array_from_process_local_data(s, x, shape),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/3688db9994a203d88b1dc5eeefb2af1ff5227fdc"),
    builder=list(FROM_DATA),
    split=[True, False],
    needs=[has.devices(2)],
)
def test_data_that_does_not_fill_its_shape_is_refused(builder, split):
    """An array is not built from less data than its global shape holds."""
    s = on(auto_mesh([2], "a"), "a" if split else None)
    with control("data that fits is accepted"):
        FROM_DATA[builder]((4,), s, numbered(4))
    with np.testing.assert_raises((ValueError, RuntimeError)):
        got = FROM_DATA[builder]((6,), s, numbered(4))
        raise AssertionError(f"an error is not raised: it gives {got.tolist()}")
