"""What shardings and arrays say about their shards, held against the NumPy model."""

import contextlib
import itertools

import jax
import numpy as np
from jax.sharding import NamedSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import explicit_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import MESH_SHAPES, as_gspmd, every_sharding, sharding_name
from jaxconform.kit.subcases import subcase, subcases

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
    for named, x in subcases(
        itertools.product(every_sharding(MESH_SHAPES[devices], shift), arrays),
        name=lambda pair: f"{sharding_name(pair[0])} {pair[1].shape}",
    ):
        want = pieces(x, named)
        s = as_gspmd(named, x.ndim) if form == "gspmd" else named
        with subcase("indices"):
            for indices in (s.devices_indices_map(x.shape), s.addressable_devices_indices_map(x.shape)):
                assert {d.id: x[i].tolist() for d, i in indices.items()} == want, f"wrong indices from {s}"
        with subcase("shard_shape"):
            assert s.shard_shape(x.shape) == np.shape(want[min(want)]), f"wrong shard shape from {s}"


@law(
    SHARDING,
    devices=list(MESH_SHAPES),
    types=["auto", "explicit"],
    needs=[has.api("jax.sharding.AxisType").when(types=["explicit"])],
)
def test_summaries_match_the_model(devices, types):
    """A sharding lists its mesh's devices, and is fully replicated just when each holds everything."""
    x = numbered(devices, devices)
    chosen = set(jax.devices()[:devices])
    for s in subcases(every_sharding(MESH_SHAPES[devices], shift=1), name=sharding_name):
        if types == "explicit":
            s = NamedSharding(explicit_mesh(s.mesh.devices.shape, s.mesh.axis_names, 1), s.spec)
        whole = [piece == x.tolist() for piece in pieces(x, s).values()]
        with subcase("replicated"):
            assert s.is_fully_replicated == all(whole), f"is_fully_replicated is wrong for {s}"
        with subcase("devices"):
            assert s.device_set == s.addressable_devices == chosen, f"wrong devices in {s}"
        with subcase("addressable"):
            assert s.is_fully_addressable, f"{s} is not fully addressable"
        with subcase("num_devices"):
            assert getattr(s, "num_devices", devices) == devices, f"wrong number of devices in {s}"


@law(
    invariant("The shards of an array have one shape, and together hold each of its values."),
    devices=[2, 6, 8],
    route=["shard_shape", "devices_indices_map", "device_put"],
)
def test_only_shapes_that_divide_evenly_are_accepted(devices, route):
    """A shape is accepted just when each dimension is a multiple of the product of its mesh axes."""
    shapes = [(devices, devices), (devices, 3), (2, devices), (1, 4), (devices + 2, 2 * devices + 1)]
    for s, shape in subcases(
        itertools.product(every_sharding(MESH_SHAPES[devices][:2]), shapes),
        name=lambda pair: f"{sharding_name(pair[0])} {pair[1]}",
    ):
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
    for s in subcases(every_sharding(MESH_SHAPES[devices], shift), name=sharding_name):
        want = pieces(x, s)
        y = jax.device_put(x, s)
        with subcase("values"):
            assert holdings(y) == want, f"misplaced values under {s}"
        with subcase("indices"):
            assert {t.device.id: x[t.index].tolist() for t in y.global_shards} == want, (
                f"wrong indices under {s}"
            )
        with subcase("whole"):
            assert np.array_equal(y, x), f"the shards are put together wrongly under {s}"


@law(
    invariant("Replica ids count the copies of a piece, and all views of one shard agree."), devices=[1, 2, 6]
)
def test_shards_are_numbered_consistently(devices):
    """The copies of each piece have the replica ids 0, 1 and so on; shard `i` is `addressable_data(i)`."""
    for s in subcases(every_sharding(MESH_SHAPES[devices][:2], shift=1), name=sharding_name):
        with control("each device has a shard"):
            y = jax.device_put(numbered(devices, devices), s)
            shards = y.addressable_shards
            assert len(shards) == devices, "some are missing"
        with subcase("replica_id"):
            for shard in shards:
                ids = sorted(t.replica_id for t in shards if t.index == shard.index)
                assert ids == list(range(len(ids))), f"the replica ids are {ids} under {s}"
        with subcase("shard devices"):
            for shard in shards:
                assert shard.data.devices() == {shard.device}, f"a shard is not on its device under {s}"
        with subcase("addressable_data"):
            for i, shard in enumerate(shards):
                assert np.array_equal(y.addressable_data(i), shard.data), f"wrong addressable_data under {s}"
        with subcase("device"):
            assert devices == 1 or y.device == s, f"the device is {y.device} under {s}"
