"""Reading the values of a sharded array on the host."""

import pickle

import jax
import numpy as np
from jax.sharding import Mesh

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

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
    x = numbered(2, 4)
    s = on(auto_mesh([2, 2], "ab", 1), *SPECS[spec])
    for name, view in subcases(VIEWS.items()):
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
    for spec in subcases(SPECS.values()):
        with control("the array can be read"):
            x = jax.device_put(numbered(2, 2), on(auto_mesh([2, 2], "ab"), *spec))
            READERS[reader](x)
        x.delete()
        with np.testing.assert_raises_regex((RuntimeError, ValueError), "deleted"):
            READERS[reader](x)


@law(
    invariant("Reading part of an array does not depend on where its values are."),
    spec=[("a",), (None, "a"), ()],
    needs=[has.devices(2)],
    slow=True,
)
def test_rows_of_a_sharded_array_have_their_values(spec):
    """Iterating over a sharded array, or indexing it, gives its rows in order, also after a host copy."""
    x = numbered(2, 2)
    with control("the array has its values"):
        given = jax.device_put(x, on(auto_mesh([2], "a", 1), *spec))
        assert holdings(given) == pieces(x, given.sharding), "it does not"

    given.copy_to_host_async()

    ways = {"iteration": list(given), "indexing": [given[0], given[-1]], "host": given}
    for way, rows in subcases(ways.items()):
        assert np.asarray(rows).tolist() == x.tolist(), f"{way} gives other rows"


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
