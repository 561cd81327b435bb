"""Global arrays across two processes."""

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import law, stated
from jaxconform.kit.control import control
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks, rank_name
from jaxconform.kit.subcases import subcase, subcases

MULTI_PROCESS = "https://docs.jax.dev/en/latest/multi_process.html"
BUILDERS = {
    "callback": lambda x, s, rank: jax.make_array_from_callback(x.shape, s, lambda index: x[index]),
    "local_data": lambda x, s, rank: jax.make_array_from_process_local_data(s, x[1 - rank :][:1], x.shape),
    "device_put": lambda x, s, rank: jax.device_put(x, s),
}


@law(stated(MULTI_PROCESS), builder=list(BUILDERS), slow=True, **TWO_RANKS)
def test_a_process_holds_the_shards_of_its_own_devices(builder):
    """However a global array is built, each process holds the rows that the mesh gives its device."""
    x = np.arange(6, dtype=np.float32).reshape(2, 3)

    def held(rank):
        y = BUILDERS[builder](x, NamedSharding(Mesh(jax.devices()[::-1], "i"), P("i")), rank)
        return jax.process_count(), y.is_fully_addressable, [np.asarray(s.data) for s in y.addressable_shards]

    for rank, (processes, addressable, shards) in subcases(enumerate(on_two_ranks(held)), name=rank_name):
        with control("there are two processes"):
            assert processes == 2, f"there are {processes}"
        with subcase("addressable"):
            assert not addressable, "a global array claims to be fully addressable"
        with subcase("rows"):
            np.testing.assert_array_equal(shards, [x[1 - rank :][:1]], "a process holds the wrong rows")


@law(stated(MULTI_PROCESS), route=["jit", "device_put"], **TWO_RANKS)
def test_global_arrays_can_be_resharded(route):
    """Resharding a global array from rows to columns leaves each process its column."""
    x = np.arange(4, dtype=np.float32).reshape(2, 2)

    def column(rank):
        rows, columns = (NamedSharding(Mesh(jax.devices(), "i"), spec) for spec in (P("i"), P(None, "i")))
        y = jax.make_array_from_callback(x.shape, rows, lambda index: x[index])
        y = jax.jit(abs, out_shardings=columns)(y) if route == "jit" else jax.device_put(y, columns)
        return np.asarray(y.addressable_data(0))

    np.testing.assert_array_equal(on_two_ranks(column), np.split(x, 2, 1), "a process holds other values")


def rows_from_last_rank(x):
    return jax.device_put(x, NamedSharding(Mesh(jax.devices()[::-1], "i"), P("i")))


@law(stated(MULTI_PROCESS), **TWO_RANKS)
def test_a_global_array_tells_its_own_parts_from_the_others():
    """A global array, its sharding and its mesh list all devices, and call just this process's local."""

    def facts(rank):
        y = rows_from_last_rank(np.ones((2, 3), np.float32))
        own = jax.local_devices()
        mesh = y.sharding.mesh
        indices = y.sharding.addressable_devices_indices_map(y.shape)
        local = [y.sharding.addressable_devices, indices, mesh.local_devices, mesh.local_mesh.devices.flat]
        shards = {s.device.process_index: (s.index[0].start, s.data is not None) for s in y.global_shards}
        return len(own), [list(each) == own for each in local], mesh.is_multi_process, shards

    for rank, (count, local, several, shards) in subcases(enumerate(on_two_ranks(facts)), name=rank_name):
        with control("each process has one device"):
            assert count == 1, f"it has {count}"
        with subcase("local devices"):
            assert all(local) and several, (
                f"the local devices are right: {local}, several processes: {several}"
            )
        with subcase("shards"):
            assert shards == {0: (1, rank == 0), 1: (0, rank == 1)}, f"the starts and owners are {shards}"


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.make_array_from_process_local_data.html"),
    **TWO_RANKS,
)
def test_local_data_adds_up_to_the_global_shape():
    """With no global shape given, a dimension that is split over processes is as long as all their parts."""
    x = np.ones((2, 3), np.float32)
    specs = [P("i"), P(None, "i"), P(("j", "i")), P("j", "i")]

    def shape(spec):
        return jax.make_array_from_process_local_data(
            NamedSharding(Mesh([jax.devices()], ("j", "i")), spec), x
        ).shape

    for count, got in on_two_ranks(lambda rank: (jax.process_count(), list(map(shape, specs)))):
        with control("there are two processes"):
            assert count == 2, f"there are {count}"
        assert got == [(4, 3), (2, 6), (4, 3), (2, 6)], f"the global shapes are {got}"


# Each sends the number 3, which every process holds, to all devices, and returns an array of it.
SHARED = {
    "device_put": lambda n, everywhere: jax.device_put(n, everywhere),
    "pmap": lambda n, _: jax.pmap(lambda x, n: x * n, in_axes=(0, None))(np.ones(1, "int32"), n),
    "pmap_key": lambda n, _: jax.random.key_data(jax.pmap(lambda key: key)(jax.random.key(n)[None]))[:, 1],
}


@law(
    stated(
        "https://github.com/jax-ml/jax/commit/b5d4e2176773cdb5d44c4d68dc1263e26c99a9cd",
        "https://github.com/jax-ml/jax/commit/f8378c0d2de893f1d9f32ec34758c24c49c1c165",
        "https://github.com/jax-ml/jax/commit/81ec74351dac5a87f002d42b2ce8440c23e29e35",
    ),
    route=list(SHARED),
    slow=True,
    **TWO_RANKS,
)
def test_scalars_and_keys_cross_processes_like_arrays(route):
    """A Python scalar or a typed key is accepted across processes wherever it is in one process."""

    def held(rank):
        y = SHARED[route](3, NamedSharding(Mesh(jax.devices(), "i"), P()))
        return jax.process_count(), np.asarray(y.addressable_data(0)).item()

    for processes, value in on_two_ranks(held):
        with control("there are two processes"):
            assert processes == 2, f"there are {processes}"
        assert value == 3, f"a process holds {value}"
