"""What the host sees of an array, in one process and in two."""

import contextlib
import pickle

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, set_mesh
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks
from jaxconform.kit.shardings import on

COMMIT = "https://github.com/jax-ml/jax/commit"
SPECS = {"whole": (), "rows": ("a",), "tiles": ("b", "a")}
VIEWS = {
    "str": str,
    "repr": repr,
    "format": format,
    "tolist": lambda x: x.tolist(),
    "tobytes": lambda x: x.tobytes("F"),
    "dtype": lambda x: np.asarray(x, "int8").tobytes(),
    "writeable": lambda x: np.asarray(x).flags.writeable,
    "device_get": lambda x: repr(jax.device_get(x)),
    "pickle": lambda x: repr(pickle.loads(pickle.dumps(x))),
}


@law(
    invariant("The values of an array do not depend on its placement, and cannot be edited."),
    spec=list(SPECS),
    needs=[has.devices(4)],
)
def test_the_host_sees_a_sharded_array_like_a_whole_one(spec):
    """Printed, listed or pickled, a sharded array is like a whole one, and its NumPy view is read-only."""
    x, s = numbered(2, 4), on(auto_mesh([2, 2], "ab", 1), *SPECS[spec])
    for name, view in VIEWS.items():
        with control("an array on one device can be viewed"):
            want = view(jax.device_put(x))
        got = view(jax.device_put(x, s))
        assert got == want, f"{name} gives {got}, not {want}"


READERS = {
    "values": np.asarray,
    "shards": lambda x: np.asarray(x.addressable_shards[0].data),
    "global_shards": lambda x: x.global_shards,
    "addressable_data": lambda x: x.addressable_data(0),
    "devices": lambda x: x.devices(),
    "host_copy": lambda x: x.copy_to_host_async(),
    "wait": lambda x: x.block_until_ready(),
    "move": lambda x: jax.device_put(x, on(x.sharding.mesh, None, "a")),
}


@law(
    stated("https://docs.jax.dev/en/latest/buffer_donation.html"),
    reader=list(READERS),
    needs=[has.devices(4)],
    full=["reader"],
)
def test_a_deleted_array_gives_nothing_that_it_remembers(reader):
    """Once a sharded array is deleted, every way to its values says so, even one that was used before."""
    for spec in SPECS.values():
        with control("the array can be read"):
            x = jax.device_put(numbered(2, 2), on(auto_mesh([2, 2], "ab"), *spec))
            READERS[reader](x)
        x.delete()
        with np.testing.assert_raises_regex((RuntimeError, ValueError), "deleted"):
            READERS[reader](x)


@law(stated(f"{COMMIT}/9528be82b1b8d2f9a77ce6c45f7e2c2e974ff42e"), **TWO_RANKS)
def test_a_global_array_can_be_printed_but_not_fetched():
    """An array that is split over processes prints its shape, and refuses values that are elsewhere."""

    def look(rank):
        s = on(Mesh(jax.devices(), "i"), "i")
        y = jax.make_array_from_callback((2, 3), s, lambda index: numbered(2, 3)[index])
        with np.testing.assert_raises_regex(RuntimeError, "non-addressable"):
            np.asarray(y)
        return jax.process_count(), [repr(y), str(y), format(y)]

    for processes, texts in on_two_ranks(look):
        with control("there are two processes"):
            assert processes == 2, f"there are {processes}"
        assert all("(2, 3)" in text for text in texts), f"it prints as {texts}"


@law(stated(f"{COMMIT}/b748db8ef10a0ddbfd0c4c01da64e583010f0986"), slow=True, **TWO_RANKS)
def test_a_global_array_becomes_local_by_the_spec_that_is_given():
    """A global array that is sharded another way is made host-local by the given spec, not by its own."""
    x = numbered(2, 2)

    def convert(rank):
        mesh = Mesh(jax.devices(), "i")
        y = jax.make_array_from_callback(x.shape, on(mesh, "i"), lambda index: x[index])
        return np.asarray(multihost_utils.global_array_to_host_local_array(y, mesh, P(None, "i"))).tolist()

    with control("rows are not columns"):
        assert (x != x.T).any(), "they are"
    got = on_two_ranks(convert)
    assert got == [x[:, :1].tolist(), x[:, 1:].tolist()], f"the processes hold {got}"


AGREEMENTS = {
    "assert_equal": lambda x: multihost_utils.assert_equal(x),
    "device_put": lambda x: jax.device_put(x, jax.sharding.NamedSharding(Mesh(jax.devices(), "i"), P())),
}


@law(
    stated(f"{COMMIT}/d7f5ee2d159d9a7603efa64f6b055850b2776b02"),
    route=list(AGREEMENTS),
    slow=True,
    **TWO_RANKS,
)
def test_every_process_notices_values_that_should_agree(route):
    """Where all processes must pass the same value, different ones are refused by each process."""

    def accepts(value):
        with contextlib.suppress(AssertionError):
            AGREEMENTS[route](np.int32(value))
            return True

    for rank, (same, different) in enumerate(on_two_ranks(lambda rank: (accepts(7), accepts(rank)))):
        with control("equal values are accepted"):
            assert same, "they are not"
        assert not different, f"process {rank} accepts different values"


@law(
    stated(f"{COMMIT}/9a168b15ea32d08b4ff1aea2322278215f3ada48"),
    needs=[has.api("jax.set_mesh")],
    slow=True,
    **TWO_RANKS,
)
def test_exchanges_between_processes_ignore_the_current_mesh():
    """Gathering and broadcasting work under a mesh that has the devices in another order."""

    def exchange(rank):
        with set_mesh(Mesh(jax.devices()[::-1], "i")):
            x = np.int32(rank + 5)
            return multihost_utils.process_allgather(x).tolist(), int(multihost_utils.broadcast_one_to_all(x))

    got = on_two_ranks(exchange)
    with control("there are two processes"):
        assert len(got) == 2, f"there are {len(got)}"
    assert got == [([5, 6], 5)] * 2, f"the processes received {got}"
