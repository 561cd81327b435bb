"""Keys and draws across two processes."""

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks

MOVES = {
    "ppermute": lambda x: jax.lax.ppermute(x, "i", [(0, 1), (1, 0)]),
    "tiled_all_gather": lambda x: jax.lax.all_gather(x, "i", tiled=True),
    "all_to_all": lambda x: jax.lax.all_to_all(x, "i", 0, 0, tiled=True),
}
# What each collective makes of the words of both members.
MODELS = {
    "ppermute": lambda words: words[::-1],
    "tiled_all_gather": lambda words: [np.concatenate(words)] * 2,
    "all_to_all": lambda words: words.swapaxes(0, 1),
}


def wrap(words):
    return jax.random.wrap_key_data(words, impl="threefry2x32")


@law(
    invariant("An operation that only moves elements treats a key as it treats a number."),
    collective=list(MOVES),
    slow=True,
    **TWO_RANKS,
)
def test_collectives_move_keys_between_processes(collective):
    """A collective moves typed keys between processes as a NumPy model moves their words."""
    words = np.arange(8, dtype=np.uint32).reshape(2, 2, 2)
    move = jax.pmap(lambda w: jax.random.key_data(MOVES[collective](wrap(w))), "i")
    got = on_two_ranks(lambda rank: np.asarray(move(words[rank : rank + 1]))[0])
    np.testing.assert_array_equal(got, MODELS[collective](words), "the keys have other words")


@law(
    stated("https://docs.jax.dev/en/latest/jax.random.html"),
    sampler=["bits", "uniform"],
    config={"jax_threefry_partitionable": True},
    share=0.1,
    slow=True,
    **TWO_RANKS,
)
def test_draws_do_not_depend_on_the_process_count(sampler):
    """A draw that is sharded over two processes equals the draw that one process makes."""
    draw = lambda: getattr(jax.random, sampler)(jax.random.key(7), (2, 6))
    rows = lambda: NamedSharding(Mesh(jax.devices(), "i"), P("i"))
    parts = on_two_ranks(lambda rank: np.asarray(jax.jit(draw, out_shardings=rows())().addressable_data(0)))
    with control("each process holds one row"):
        assert [part.shape for part in parts] == [(1, 6)] * 2, "the draw is not split"
    np.testing.assert_array_equal(np.concatenate(parts), jax.jit(draw)(), "two processes draw other values")


@law(invariant("Moving keys between processes must not change them."), **TWO_RANKS)
def test_host_local_keys_become_one_global_array():
    """Typed keys that each process holds become a global array of the same keys, in process order."""
    words = np.arange(8, dtype=np.uint32).reshape(2, 2, 2)

    def gather(local, read):
        mesh = Mesh(jax.devices(), "i")
        whole = multihost_utils.host_local_array_to_global_array(local, mesh, P("i"))
        return np.asarray(jax.jit(read, out_shardings=NamedSharding(mesh, P()))(whole))

    with control("raw words can be joined"):
        want = on_two_ranks(lambda rank: gather(words[rank], lambda x: x))
    got = on_two_ranks(lambda rank: gather(wrap(words[rank]), jax.random.key_data))
    np.testing.assert_array_equal(got, want, "the keys have other words")


@law(
    invariant("Moving keys between processes must not change them."),
    route=["pmap", "host_local"],
    slow=True,
    **TWO_RANKS,
)
def test_each_process_gets_its_own_keys_back(route):
    """Typed keys that pass through a global array come back to their process with their words and type."""
    words = np.arange(16, dtype=np.uint32).reshape(2, 1, 2, 4)

    def round_trip(rank):
        keys = jax.random.wrap_key_data(words[rank], impl="rbg")
        mesh = Mesh(jax.devices(), "i")
        if route == "pmap":
            back = jax.pmap(lambda k: k)(keys)
        else:
            whole = multihost_utils.host_local_array_to_global_array(keys, mesh, P("i"))
            back = multihost_utils.global_array_to_host_local_array(whole, mesh, P("i"))
        return back.dtype == keys.dtype, np.asarray(jax.random.key_data(back)).tolist()

    got = on_two_ranks(round_trip)
    assert got == [(True, each.tolist()) for each in words], f"the processes got {got}"
