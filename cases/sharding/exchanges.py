"""Gathering, broadcasting and comparing values between processes."""

import contextlib

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, set_mesh
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks, rank_name
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

UTILS = "https://docs.jax.dev/en/latest/_autosummary/jax.experimental.multihost_utils"
COMMIT = "https://github.com/jax-ml/jax/commit"


@law(
    stated("https://github.com/jax-ml/jax/commit/b3833dc705a312e682014b7eb52c19118de7753a"),
    tiled=[False, True],
    source=["numpy", "sharded"],
    needs=[has.spare_devices().when(source="sharded")],
)
def test_gathering_from_one_process_stacks_or_joins(tiled, source):
    """With one process, `process_allgather` adds a dimension of size 1, unless it is tiled."""
    x = numbered(2, 2)
    s = on(auto_mesh([min(2, jax.device_count())], "a", 1), "a")
    with control("there is one process"):
        assert jax.process_count() == 1, "there are more"

    got = multihost_utils.process_allgather(x if source == "numpy" else jax.device_put(x, s), tiled=tiled)

    assert got.tolist() == (x if tiled else x[None]).tolist(), f"the result has the shape {got.shape}"


@law(stated(f"{UTILS}.process_allgather.html", f"{UTILS}.broadcast_one_to_all.html"), slow=True, **TWO_RANKS)
def test_processes_gather_and_broadcast_in_process_order():
    """`process_allgather` joins each process's value in order, and a broadcast gives all the source's."""
    x = np.arange(1, 5, dtype=np.int32).reshape(2, 2)

    def exchange(rank):
        gathered = [multihost_utils.process_allgather(x[rank], tiled=tiled) for tiled in (False, True)]
        sent = [multihost_utils.broadcast_one_to_all(x[rank], source) for source in (None, rank == 1)]
        return [np.asarray(each).tolist() for each in gathered + sent]

    results = on_two_ranks(exchange)
    want = {"stacked": x, "tiled": x.ravel(), "from rank 0": x[0], "from rank 1": x[1]}
    for n, name in subcases(enumerate(want), name=lambda each: each[1]):
        for got in results:
            assert got[n] == want[name].tolist(), f"a process received {got[n]}"


def rows_from_last_rank(x):
    return jax.device_put(x, NamedSharding(Mesh(jax.devices()[::-1], "i"), P("i")))


@law(stated(f"{UTILS}.process_allgather.html", f"{UTILS}.assert_equal.html"), slow=True, **TWO_RANKS)
def test_processes_gather_global_arrays_and_scalars():
    """`process_allgather` gives each process a global array whole, and one scalar from each process."""
    x = np.arange(6, dtype=np.float32).reshape(2, 3)

    def exchange(rank):
        whole = multihost_utils.process_allgather(rows_from_last_rank(x), tiled=True)
        multihost_utils.assert_equal(x)
        return np.asarray(whole).tolist(), multihost_utils.process_allgather(np.int32(rank + 5)).tolist()

    arrays, scalars = zip(*on_two_ranks(exchange))
    with subcase("global array"):
        assert arrays == (x.tolist(), x.tolist()), f"the processes received {arrays}"
    with subcase("scalars"):
        assert scalars == ([5, 6], [5, 6]), f"the processes received {scalars}"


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

    verdicts = on_two_ranks(lambda rank: (accepts(7), accepts(rank)))
    for rank, (same, different) in subcases(enumerate(verdicts), name=rank_name):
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

    gathered, sent = zip(*on_two_ranks(exchange))
    with subcase("gather"):
        assert gathered == ([5, 6], [5, 6]), f"the processes gathered {gathered}"
    with subcase("broadcast"):
        assert sent == (5, 5), f"the processes received {sent}"
