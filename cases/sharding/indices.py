"""What shardings and arrays say about their shards, held against the NumPy model."""

import contextlib
import itertools

import jax
import numpy as np
from jax.sharding import NamedSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.placement import assert_placed, holdings, pieces
from jaxconform.kit.shardings import (
    MESH_SHAPES,
    as_gspmd,
    every_sharding,
    on,
)

SHARDING = stated("https://docs.jax.dev/en/latest/jax.sharding.html")


@law(
    SHARDING,
    devices=list(MESH_SHAPES),
    shift=[0, 1],
    form=["named", "gspmd"],
    needs=[has.api("jax.sharding.GSPMDSharding", "jax.extend.sharding.GSPMDSharding").when(form=["gspmd"])],
    full=[("devices", "form"), ("devices", "shift")],
    slow=True,
)
def test_indices_match_the_model(devices, shift, form):
    """The index maps and the shard shape of every sharding describe the model's pieces, at each shape."""
    arrays = numbered(devices, 2 * devices), numbered(2 * devices, devices, 1)
    for named, x in itertools.product(every_sharding(MESH_SHAPES[devices], shift), arrays):
        with control("the model has a piece for each device"):
            want = pieces(x, named)
            assert len(want) == devices, "some are missing"
        s = as_gspmd(named, x.ndim) if form == "gspmd" else named
        for indices in (s.devices_indices_map(x.shape), s.addressable_devices_indices_map(x.shape)):
            assert {d.id: x[i].tolist() for d, i in indices.items()} == want, f"wrong indices from {s}"
        assert s.shard_shape(x.shape) == np.shape(want[min(want)]), f"wrong shard shape from {s}"


@law(
    SHARDING,
    devices=list(MESH_SHAPES),
    types=["auto", "explicit"],
    needs=[has.api("jax.sharding.AxisType").when(types=["explicit"])],
)
def test_summaries_match_the_model(devices, types):
    """A sharding lists its mesh's devices, and is fully replicated just when each holds everything."""
    x, chosen = numbered(devices, devices), set(jax.devices()[:devices])
    for s in every_sharding(MESH_SHAPES[devices], shift=1):
        if types == "explicit":
            s = NamedSharding(explicit_mesh(s.mesh.devices.shape, s.mesh.axis_names, 1), s.spec)
        with control("the model has a piece for each device"):
            whole = [piece == x.tolist() for piece in pieces(x, s).values()]
            assert len(whole) == devices, "some are missing"
        assert s.is_fully_replicated == all(whole), f"is_fully_replicated is wrong for {s}"
        assert s.device_set == s.addressable_devices == chosen, f"wrong devices in {s}"
        assert s.is_fully_addressable, f"{s} is not fully addressable"
        assert getattr(s, "num_devices", devices) == devices, f"wrong number of devices in {s}"


@law(
    invariant("The shards of an array have one shape, and together hold each of its values."),
    devices=[2, 6, 8],
    route=["shard_shape", "devices_indices_map", "device_put"],
)
def test_only_shapes_that_divide_evenly_are_accepted(devices, route):
    """A shape is accepted just when each dimension is a multiple of the product of its mesh axes."""
    shapes = [(devices, devices), (devices, 3), (2, devices), (1, 4), (devices + 2, 2 * devices + 1)]
    for s, shape in itertools.product(every_sharding(MESH_SHAPES[devices][:2]), shapes):
        with control("the sharding can split a square"):
            tiles = devices // np.array(np.shape(pieces(numbered(devices, devices), s)[jax.devices()[0].id]))
        got = None
        with contextlib.suppress(ValueError):
            got = jax.device_put(np.ones(shape), s) if route == "device_put" else getattr(s, route)(shape)
        assert (got is None) == any(shape % tiles), f"{s} {'refuses' if got is None else 'accepts'} {shape}"


@law(
    stated("https://docs.jax.dev/en/latest/parallel.html"),
    devices=list(MESH_SHAPES),
    shift=[0, 1],
    full=[("devices", "shift")],
)
def test_shards_match_the_model(devices, shift):
    """Each shard holds the model's piece, which is the values at its index, and all make up the array."""
    x = numbered(devices, 2 * devices)
    for s in every_sharding(MESH_SHAPES[devices], shift):
        with control("the model has a piece for each device"):
            assert len(want := pieces(x, s)) == devices, "some are missing"
        y = jax.device_put(x, s)
        assert holdings(y) == want, f"misplaced values under {s}"
        assert {t.device.id: x[t.index].tolist() for t in y.global_shards} == want, f"wrong indices under {s}"
        assert np.array_equal(y, x), f"the shards are put together wrongly under {s}"


@law(
    invariant("Replica ids count the copies of a piece, and all views of one shard agree."), devices=[1, 2, 6]
)
def test_shards_are_numbered_consistently(devices):
    """The copies of each piece have the replica ids 0, 1 and so on; shard `i` is `addressable_data(i)`."""
    for s in every_sharding(MESH_SHAPES[devices][:2], shift=1):
        with control("each device has a shard"):
            y = jax.device_put(numbered(devices, devices), s)
            assert len(shards := y.addressable_shards) == devices, "some are missing"
        for i, shard in enumerate(shards):
            ids = sorted(t.replica_id for t in shards if t.index == shard.index)
            assert ids == list(range(len(ids))), f"the replica ids are {ids} under {s}"
            assert shard.data.devices() == {shard.device}, f"a shard is not on its device under {s}"
            assert np.array_equal(y.addressable_data(i), shard.data), f"wrong addressable_data under {s}"
        assert devices == 1 or y.device == s, f"the device is {y.device} under {s}"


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
    for s in every_sharding(MESH_SHAPES[devices][:2], shift=1):
        with control("the model sees misplaced values"):
            assert pieces(x, s) != pieces(x[:, ::-1], s), "it does not"
        y = BUILDERS[builder](x, s)
        assert_placed(y, x, s)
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
    x, devices, s = numbered(2), jax.devices(), on(auto_mesh([2], "a"), "a" if split else None)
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
        FROM_DATA[builder]((6,), s, numbered(4))
