"""`device_put` from every kind of source to every kind of target."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import aligned_zeros, numbered
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh, device_grid, set_mesh, typed_mesh
from jaxconform.kit.placement import assert_placed, holdings
from jaxconform.kit.shardings import MESH_SHAPES, every_sharding, every_spec, on, sharding_name
from jaxconform.kit.subcases import subcase, subcases

DEVICE_PUT = stated("https://docs.jax.dev/en/latest/_autosummary/jax.device_put.html")
MAY_ALIAS = has.api("jax.device_put(may_alias)")


@law(
    DEVICE_PUT,
    source=["numpy", "uncommitted", "committed"],
    devices=[1, 2, 6],
    valid=lambda source, devices: devices < 6 or source != "uncommitted",
    full=[("source", "devices")],
    slow=True,
)
def test_device_put_spreads_a_whole_array(source, devices):
    """An array from the host or from one device gets the sharding asked for, and each device its piece."""
    x = numbered(devices, 2 * devices)
    given = (
        x if source == "numpy" else jax.device_put(x, jax.devices()[-1] if source == "committed" else None)
    )

    with control("the source has the values"):
        assert np.array_equal(given, x), "it does not"
    for s in subcases(every_sharding(MESH_SHAPES[devices][:2], shift=1), name=sharding_name):
        assert_placed(jax.device_put(given, s), x, s)


# Targets on the source's devices in its order, or on other devices. Neither needs a compilation.
TARGETS = {
    "same_mesh": lambda: auto_mesh([2, 2], "ab", 1),
    "other_shape": lambda: auto_mesh([4], "a", 1),
    "swapped_names": lambda: auto_mesh([2, 2], "ba", 1),
    "fewer_devices": lambda: auto_mesh([2], "a"),
    "one_device": lambda: auto_mesh([1], "a"),
    "overlapping": lambda: Mesh(np.reshape(jax.devices()[5:1:-1], (2, 2)), ("a", "b")),
    "disjoint": lambda: Mesh(np.reshape(jax.devices()[4:8], (2, 2)), ("a", "b")),
    "more_devices": lambda: auto_mesh([2, 4], "ab"),
}


@law(
    DEVICE_PUT,
    target=list(TARGETS),
    needs=[has.devices(lambda target: 8 if target in ("overlapping", "disjoint", "more_devices") else 4)],
)
def test_device_put_reshards_between_any_specs(target):
    """From every spec to every spec, the result has the sharding asked for, and each device its piece."""
    x = numbered(8, 8)
    mesh = TARGETS[target]()
    for source in subcases(every_sharding([(2, 2)], shift=1), name=sharding_name):
        with control("the source is placed as asked"):
            given = jax.device_put(x, source)
            assert_placed(given, x, source)
        for spec in every_spec(mesh.axis_names):
            s = NamedSharding(mesh, spec)
            assert_placed(jax.device_put(given, s), x, s, f"the array from {source.spec}")


ORDERS = {
    "rotated": lambda: auto_mesh([2, 3], "ab", 2),
    "ascending": lambda: auto_mesh([2, 3], "ab"),
    "other_shape": lambda: auto_mesh([3, 2], "ab", 3),
    "transposed": lambda: Mesh(device_grid([2, 3], 1).T, ("b", "a")),
}
SPECS = {"whole": (), "rows": ("a",), "columns": (None, "b"), "tiles": ("b", "a"), "both": (("b", "a"),)}


@law(
    stated("https://github.com/jax-ml/jax/commit/18d19caa1c42e0f944f9ca7ccc2e277899634753"),
    order=list(ORDERS),
    source=list(SPECS),
    target=["whole", "rows", "tiles"],
    needs=[has.devices(6)],
    full=[("order", "source"), "target"],
    slow=True,
)
def test_device_put_changes_the_device_order(order, source, target):
    """Moving an array to the same devices in another order keeps its values, there and back."""
    x = numbered(6, 6)
    start = on(auto_mesh([2, 3], "ab", 1), *SPECS[source])
    end = on(ORDERS[order](), *SPECS[target])
    with control("the source is placed as asked"):
        given = jax.device_put(x, start)
        assert_placed(given, x, start)

    moved = jax.device_put(given, end)

    with subcase("there"):
        assert_placed(moved, x, end)
    with subcase("back"):
        assert_placed(jax.device_put(moved, start), x, start, "the array moved back")


PLACES = {
    "nowhere": lambda: None,
    "device": lambda: jax.devices()[0],
    "last_device": lambda: jax.devices()[-1],
    "single": lambda: SingleDeviceSharding(jax.devices()[0]),
    "one_device_mesh": lambda: on(auto_mesh([1], "a"), "a"),
    "replicated": lambda: on(auto_mesh([2], "a")),
    "split": lambda: on(auto_mesh([2], "a"), "a"),
    "reversed": lambda: on(auto_mesh([2], "a", 1), "a"),
}
SEVERAL = {"replicated", "split", "reversed"}
# The last device must be one that no other place uses.
DEVICES = has.devices(
    lambda source, target: 1 + bool({source, target} & SEVERAL) + ("last_device" in (source, target))
)


@law(
    DEVICE_PUT,
    source=list(PLACES),
    target=list(PLACES),
    needs=[DEVICES, has.api("jax.Array.committed")],
    full=[("source", "target")],
)
def test_device_put_commits_to_what_it_is_given(source, target):
    """Given a place, `device_put` commits the array to exactly that; given none, it changes nothing."""
    x = numbered(2, 2)
    place = PLACES[target]()
    with control("the source has the values"):
        given = jax.device_put(x, PLACES[source]())
        assert np.array_equal(given, x), "it has other values"
    want = SingleDeviceSharding(place) if isinstance(place, jax.Device) else place or given.sharding

    y = jax.device_put(given, place)

    with subcase("sharding"):
        assert y.sharding == want, f"the sharding is {y.sharding}, not {want}"
    with subcase("committed"):
        assert y.committed == (source != "nowhere" or target != "nowhere"), f"committed is {y.committed}"
    with subcase("shards"):
        assert {s.device for s in y.addressable_shards} == want.device_set, "the shards are on other devices"
    with subcase("values"):
        assert np.array_equal(y, x), "the values changed"


@law(
    DEVICE_PUT,
    source=list(PLACES),
    target=list(PLACES),
    needs=[DEVICES, MAY_ALIAS],
    full=[("source", "target")],
)
def test_a_forced_copy_outlives_its_source(source, target):
    """With `may_alias=False` the result shares no buffer with its source, and survives its deletion."""
    x = numbered(2, 2)
    buffers = lambda y: {shard.data.unsafe_buffer_pointer() for shard in y.addressable_shards}
    with control("an array shares its buffers with itself"):
        given = jax.device_put(x.copy(), PLACES[source]())
        assert buffers(given) & buffers(given), "it does not"

    y = jax.device_put(given, PLACES[target](), may_alias=False)

    here = {shard.device for shard in y.addressable_shards} & given.devices()
    shared = here and buffers(y) & buffers(given)
    with subcase("buffers"):
        assert not shared, "the copy shares a buffer with its source"
    given.delete()
    with subcase("survival"):
        assert error_of(np.asarray, y) is None, "the copy is lost with its source"
        assert np.array_equal(y, x), "the values changed"


@law(
    DEVICE_PUT,
    target=["split", "reversed", "last_device"],
    donated=[None, 0, 1],
    needs=[has.devices(2), MAY_ALIAS],
)
def test_device_put_consumes_only_what_is_donated(target, donated):
    """Leaves that are not donated stay usable, and every result has its values."""
    x = numbered(2, 2)
    with control("the sources are alive"):
        given = [jax.device_put(x + i, on(auto_mesh([2], "a"), "a")) for i in range(2)]
        assert not any(y.is_deleted() for y in given), "one is deleted"

    got = jax.device_put(given, PLACES[target](), donate=[i == donated for i in range(2)])

    for i in subcases(range(2)):
        with subcase("result"):
            assert np.array_equal(got[i], x + i), f"result {i} has other values"
        with subcase("source"):
            assert i == donated or np.array_equal(given[i], x + i), f"source {i} changed"


@law(DEVICE_PUT, turn=[0, 1, 2, 3, 4], needs=[has.devices(2)])
def test_each_leaf_goes_to_its_own_place(turn):
    """In one call, leaves from different sources each get their own values and sharding."""
    mesh = auto_mesh([2], "a")
    x = numbered(2, 2)
    targets = [
        on(mesh, "a"),
        on(mesh, None, "a"),
        on(mesh),
        on(auto_mesh([2], "a", 1), "a"),
        on(mesh, "a", None),
    ]
    sources = [targets[0], jax.devices()[1], targets[2], targets[0]]
    with control("the sources have their values"):
        given = [jax.device_put(x + i, source) for i, source in enumerate(sources)] + [x + 4]
        assert np.array_equal(given, [x + i for i in range(5)]), "they do not"
    targets = targets[turn:] + targets[:turn]

    got = jax.device_put({"list": given, "pair": (given[0], given[4])}, {"list": targets, "pair": targets[1]})

    with subcase("list"):
        for i, y in enumerate(got["list"]):
            assert_placed(y, x + i, targets[i], f"leaf {i}")
    with subcase("prefix"):
        for i, y in zip((0, 4), got["pair"]):
            assert_placed(y, x + i, targets[1], "a leaf under a prefix")


@law(
    stated("https://github.com/jax-ml/jax/commit/c9ab0bfd3c2576de8abf6d9af8a7bcbcdaa8cfe2"),
    source=["device", "last_device", "split"],
    target=["device", "last_device", "replicated", "reversed"],
    needs=[DEVICES],
    valid=lambda source, target: source != target,
)
def test_a_cotangent_returns_to_the_source_of_a_move(source, target):
    """Pulled back through an eager `device_put`, a cotangent lies where the array came from."""
    x = numbered(2, 2)
    given = jax.device_put(x, PLACES[source]())
    y, pull_back = jax.vjp(lambda x: jax.device_put(x, PLACES[target]()), given)

    (back,) = pull_back(y)

    assert holdings(back) == holdings(given), f"the cotangent has {back.sharding}"


VALUES = {
    "python_scalar": lambda: 3.0,
    "numpy_scalar": lambda: np.int8(3),
    "bool": lambda: numbered(2, 2) > 1,
    "bfloat16": lambda: numbered(2, 2).astype(jnp.bfloat16),
    "complex": lambda: numbered(2, 2) * np.complex64(1j),
    "float64": lambda: numbered(2, 2).astype("float64"),
    "strided": lambda: numbered(4, 4).T[::-2, ::2],
    "empty": lambda: numbered(2, 0),
    "weak": lambda: jnp.full((2, 2), 3.0),
}


@law(
    invariant("A move changes where an array is, and nothing else."),
    value=list(VALUES),
    needs=[has.devices(2)],
)
def test_moving_an_array_keeps_its_type(value):
    """Over a chain of moves an array keeps its values, its dtype and whether it is weakly typed."""
    y = VALUES[value]()
    with control("the value can be put on the default device"):
        want = jax.device_put(y)
    spec = ["a"][: want.ndim]

    for s in (on(auto_mesh([2], "a"), *spec), on(auto_mesh([2], "a", 1)), on(auto_mesh([1], "a"), *spec)):
        y = jax.device_put(y, s)
        with subcase("placement"):
            assert_placed(y, np.asarray(want), s)
        with subcase("type"):
            assert (y.dtype, y.weak_type) == (want.dtype, want.weak_type), f"{want!r} became {y!r}"


@law(
    stated("https://github.com/jax-ml/jax/commit/8bcbf585df1f92ff0aec9efcf5abefb6171075ea"),
    source=["nowhere", "last_device", "split"],
    context=["same", "other_size", "other_order"],
    types=["Auto", "Explicit"],
    needs=[has.devices(4), has.api("jax.sharding.AxisType")],
    full=[("source", "context")],
)
def test_device_put_ignores_the_current_mesh(source, context, types):
    """A `NamedSharding` means the same to `device_put` whichever mesh is current."""
    x = numbered(2, 2)
    s = on(typed_mesh([2], "a", [types]), None, "a")
    current = typed_mesh([4 if context == "other_size" else 2], "a", [types], int(context == "other_order"))
    given = jax.device_put(x, PLACES[source]())
    with control("it works with no current mesh"):
        assert_placed(jax.device_put(x, s), x, s)

    with set_mesh(current):
        y = jax.device_put(given, s)

    assert_placed(y, x, s)


@law(
    DEVICE_PUT,
    target=["nowhere", "device", "replicated", "split"],
    needs=[has.devices(2).when(target=["replicated", "split"]), MAY_ALIAS],
)
def test_a_forced_copy_does_not_follow_a_numpy_array(target):
    """With `may_alias=False`, later writes to a NumPy array do not show in the result."""
    x = aligned_zeros()
    y = jax.device_put(x, PLACES[target](), may_alias=False).block_until_ready()

    x += 1

    assert not any(np.any(np.asarray(t.data)) for t in y.addressable_shards), "the copy follows its source"


@law(DEVICE_PUT, devices=[1, 2], needs=[MAY_ALIAS])
def test_each_leaf_is_copied_as_its_own_flag_says(devices):
    """In a tree, each leaf with `may_alias=False` gets its own buffer, whatever its neighbours' flags are."""
    mesh = jax.sharding.Mesh(jax.devices()[:devices], "i")
    split = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("i"))
    pointer = lambda x: x.addressable_data(0).unsafe_buffer_pointer()
    with control("the leaves have different buffers"):
        leaves = [jax.device_put(np.arange(4) + n, split) for n in range(3)]
        assert len(set(map(pointer, leaves))) == 3, "they share one"

    for flags in subcases(itertools.product([False, True], repeat=3)):
        results = jax.device_put(leaves, split, may_alias=list(flags))
        for x, y, may_alias in zip(leaves, results, flags):
            assert may_alias or pointer(x) != pointer(y), "the copy shares a buffer with its source"
