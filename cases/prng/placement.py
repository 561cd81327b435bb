"""Placing key arrays on devices. The dimension that holds a key's words must stay whole and hidden."""

import pickle

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.arrays import assert_no_repeats
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, key_impls, make_keys, words
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import reshard
from jaxconform.kit.subcases import subcase, subcases

LIKE_NUMBERS = invariant("An operation that only moves elements treats a key as it treats a number.")
TYPED_KEYS = stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html")
SPECS = [("x",), (None, "y"), ("y", "x"), (("y", "x"),), ()]


def pieces(keys, sharding):
    indices = sharding.devices_indices_map(keys.shape)
    return [jax.device_put(keys[index], device) for device, index in indices.items()]


ROUTES = {
    "device_put": lambda keys, to: jax.device_put(keys, to),
    "other_order": lambda keys, to: jax.device_put(
        jax.device_put(keys, NamedSharding(auto_mesh([4], "z"), P("z"))), to
    ),
    "to_device": lambda keys, to: keys.to_device(to),
    "in_shardings": lambda keys, to: jax.jit(lambda k: k, in_shardings=to)(keys),
    "out_shardings": lambda keys, to: jax.jit(lambda k: k, out_shardings=to)(keys),
    "constant": lambda keys, to: jax.jit(lambda: keys, out_shardings=to)(),
    "propagated": lambda keys, to: jax.jit(jax.random.clone)(jax.device_put(keys, to)),
    "compiled": lambda keys, to: (
        jax.jit(lambda k: k, in_shardings=to, out_shardings=to).lower(keys).compile()(keys)
    ),
    "constraint": lambda keys, to: jax.jit(lambda k: jax.lax.with_sharding_constraint(k, to))(keys),
    "eager_constraint": lambda keys, to: jax.lax.with_sharding_constraint(keys, to),
    "wrapped": lambda keys, to: jax.random.wrap_key_data(
        jax.device_put(words(keys), to), impl=jax.random.key_impl(keys)
    ),
    "callback": lambda keys, to: jax.make_array_from_callback(keys.shape, to, lambda index: keys[index]),
    "pieces": lambda keys, to: jax.make_array_from_single_device_arrays(keys.shape, to, pieces(keys, to)),
    "host_local": lambda keys, to: multihost_utils.host_local_array_to_global_array(keys, to.mesh, to.spec),
}


@law(
    LIKE_NUMBERS,
    route=ROUTES,
    impl=["threefry2x32", "rbg"],
    full=[("route", "impl")],
    needs=[has.devices(4)],
    slow=True,
)
def test_placing_keys_keeps_them(route, impl):
    """Every way to shard keys keeps their words and type, and puts each key on the devices asked for."""
    keys = make_keys((4, 4), impl)
    mesh = auto_mesh([2, 2], "xy")
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    for spec in subcases([P(None, "y"), P(("y", "x"))], name=tuple):
        sharding = NamedSharding(mesh, spec)
        got = ROUTES[route](keys, sharding)

        with subcase("keys"):
            assert_keys(got, keys.dtype, words(keys))
        with subcase("sharding"):
            assert got.sharding.is_equivalent_to(sharding, 2), f"asked for {spec}, got {got.sharding}"
        with subcase("shards"):
            for shard in got.addressable_shards:
                assert_keys(
                    shard.data, keys.dtype, words(keys)[sharding.devices_indices_map((4, 4))[shard.device]]
                )


@law(LIKE_NUMBERS, route=["device_put", "in_shardings", "out_shardings"], needs=[has.devices(2)])
def test_each_key_array_of_a_tree_goes_to_its_own_place(route):
    """Key arrays of several kinds that are placed together each keep their words, and get their sharding."""
    tree = [make_keys((2, 2)), make_keys((2, 2), "rbg"), make_keys((4, 2))]
    with control("the shardings differ"):
        to = [NamedSharding(auto_mesh([2], "x"), spec) for spec in (P("x"), P(None, "x"), P())]
        assert len(set(to)) == 3, "they do not"

    if route == "device_put":
        got = jax.device_put(tree, to)
    else:
        got = jax.jit(lambda *tree: tree, **{route: tuple(to)})(*tree)

    for keys, y, sharding in subcases(zip(tree, got, to), name=lambda each: tuple(each[2].spec)):
        with subcase("keys"):
            assert_keys(y, keys.dtype, words(keys))
        with subcase("sharding"):
            assert y.sharding.is_equivalent_to(sharding, 2), f"asked for {sharding.spec}, got {y.sharding}"


ATTRIBUTES = {
    "shape": lambda x: (x.shape, x.ndim, x.size, len(x)),
    "bytes": lambda x: x.nbytes / x.itemsize,
    "sharding": lambda x: x.sharding.devices_indices_map(x.shape),
    "spec": lambda x: (x.sharding.mesh, (*x.sharding.spec, None, None)[:2], len(x.sharding.spec) <= x.ndim),
    "device": lambda x: x.device == x.sharding,
    "devices": lambda x: (x.devices(), x.is_fully_replicated, x.is_fully_addressable),
    "shard_index": lambda x: [shard.index for shard in x.addressable_shards],
    "shard_place": lambda x: [(s.device, s.replica_id, s.data.shape) for s in x.addressable_shards],
    "global_shards": lambda x: [(s.device, s.replica_id, s.data.shape) for s in x.global_shards],
    "addressable_data": lambda x: [
        (x.addressable_data(k).shape, x.addressable_data(k).devices()) for k in range(4)
    ],
}


@law(
    invariant("a key is one element, so a key array is laid out like any array of its shape"),
    attribute=ATTRIBUTES,
    impl=swept(key_impls()),
    full=["attribute"],
    needs=[has.devices(4)],
)
def test_key_arrays_describe_their_layout_like_numbers(attribute, impl):
    """A sharded key array says the same about its layout as an array of numbers placed in the same way."""
    for spec in subcases(SPECS):
        sharding = NamedSharding(auto_mesh([2, 2], "xy", shift=1), P(*spec))
        with control("numbers have the attribute"):
            want = ATTRIBUTES[attribute](jax.device_put(np.zeros((4, 4)), sharding))

        got = ATTRIBUTES[attribute](jax.device_put(make_keys((4, 4), impl), sharding))

        assert got == want, f"{attribute} under {spec} is {got} for keys, and {want} for numbers"


@law(
    invariant("key_data only shows the words that a key array holds"),
    impl=swept(key_impls()),
    needs=[has.devices(4)],
)
def test_key_data_stays_where_its_keys_are(impl):
    """key_data of sharded keys holds, on each device, all the words of that device's keys."""
    keys = make_keys((4, 4), impl)
    for spec in subcases(SPECS):
        sharding = NamedSharding(auto_mesh([2, 2], "xy", shift=1), P(*spec))
        with control("raw words can be placed"):
            want = jax.device_put(words(keys), sharding).addressable_shards

        got = jax.random.key_data(jax.device_put(keys, sharding)).addressable_shards

        with subcase("placement"):
            assert [(s.device, s.index) for s in got] == [(s.device, s.index) for s in want], (
                f"moved under {spec}"
            )
        with subcase("words"):
            assert all(np.array_equal(s.data, t.data) for s, t in zip(got, want)), f"other words under {spec}"


@law(
    stated("https://docs.jax.dev/en/latest/parallel.html", *TYPED_KEYS.sources),
    route=["device_put", "reshard", "split", "fold_in", "bits", "rewrap"],
    impl=["threefry2x32", "rbg"],
    needs=[has.devices(4), has.api("jax.typeof"), has.api("jax.sharding.reshard").when(route="reshard")],
    full=["route"],
)
def test_the_type_of_keys_carries_their_sharding(route, impl):
    """On Explicit axes, the type of a key array names its sharding, and keeps it through key operations."""
    keys = make_keys((4, 2), impl)
    mesh = explicit_mesh([2, 2], "xy")
    step = {
        "device_put": lambda k: k,
        "reshard": lambda k: jax.sharding.reshard(jax.sharding.reshard(k, P()), P("y", "x")),
        "split": lambda k: jax.vmap(jax.vmap(lambda k: jax.random.split(k)[1]))(k),
        "fold_in": lambda k: jax.vmap(jax.vmap(lambda k: jax.random.fold_in(k, 1)))(k),
        "bits": lambda k: jax.vmap(jax.vmap(jax.random.bits))(k),
        "rewrap": lambda k: jax.random.wrap_key_data(jax.random.key_data(k), impl=impl),
    }
    with set_mesh(mesh):
        keys, plain = jax.device_put((keys, np.zeros((4, 2))), NamedSharding(mesh, P("y", "x")))
        with control("the type of numbers carries it"):
            assert jax.typeof(plain).sharding.spec == P("y", "x"), "it does not"

        got = jax.jit(step[route]).trace(keys).jaxpr.out_avals[0].sharding.spec

    assert got == P("y", "x"), f"the type says {got}"


@law(
    invariant("an array's sharding says which elements each device holds"),
    partitioner=["default", "gspmd"],
    config=lambda partitioner: {} if partitioner == "default" else {"jax_use_shardy_partitioner": False},
    needs=[has.devices(8), has.option("jax_use_shardy_partitioner").when(partitioner="gspmd")],
)
def test_an_inferred_sharding_of_keys_describes_their_shards(partitioner):
    """The sharding that the compiler picks for keys is true, also where no PartitionSpec can express it."""
    keys = make_keys([8], "rbg")
    rows = NamedSharding(auto_mesh([4, 2], "xy"), P("x"))
    want = words(keys).reshape(2, 4, -1)
    with control("a misplaced word would show"):
        assert_no_repeats(want)

    got = jax.jit(lambda keys: keys.reshape(2, 4))(jax.device_put(keys, rows))

    for shard in got.addressable_shards:
        assert_keys(shard.data, keys.dtype, want[got.sharding.devices_indices_map((2, 4))[shard.device]])


@law(LIKE_NUMBERS, devices=[1, 2], needs=[has.memory_kind("pinned_host")])
def test_keys_go_to_the_memory_asked_for(devices):
    """Keys that are put in host memory lie there, and say so."""
    keys = make_keys([2])
    host = NamedSharding(auto_mesh([devices], "x"), P("x"), memory_kind="pinned_host")
    with control("raw words go there"):
        assert jax.device_put(words(keys), host).sharding.memory_kind == "pinned_host", "they do not"

    got = jax.device_put(keys, host)

    with subcase("memory"):
        assert got.sharding.memory_kind == "pinned_host", f"the keys are in {got.sharding.memory_kind}"
    with subcase("words"):
        assert_keys(got, keys.dtype, words(keys))


ORIGINS = {
    "numpy_words": lambda keys: jax.random.wrap_key_data(words(keys), impl="threefry2x32"),
    "device_get": lambda keys: jax.device_get(keys),
    "pickle": lambda keys: pickle.loads(pickle.dumps(keys)),
}


@law(stated("https://github.com/jax-ml/jax/commit/47bc2f55dc0e583c7b59880af66401dcee27867e"), origin=ORIGINS)
def test_keys_from_the_host_are_whole_arrays(origin):
    """Keys whose words come from the host have a sharding and devices, like any other array."""
    keys = make_keys([2])
    with control("keys on a device have them"):
        want = keys.sharding, keys.block_until_ready().devices()
    got = ORIGINS[origin](keys)
    assert (got.sharding, got.block_until_ready().devices()) == want, f"the keys are on {got.sharding}"


# Each acts on a matrix of the shape (4, 2) whose rows are split over the Explicit axis "x".
ON_EXPLICIT = {
    "transpose": lambda x: x.T,
    "stack": lambda x: jax.numpy.stack([x, x]),
    "zeros_like": lambda x: jax.numpy.zeros_like(x),
    "reshard": lambda x: reshard(x, P(None, "x")),
    "gather": lambda x: x.at[np.array([0, 1])].get(out_sharding=P("x")),
}


@law(
    stated("https://docs.jax.dev/en/latest/parallel.html", *TYPED_KEYS.sources),
    operation=ON_EXPLICIT,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
    share=0.3,
    slow=True,
)
def test_operations_shard_keys_as_they_shard_numbers(operation):
    """On Explicit axes, an operation on keys compiles, and its result has the spec that numbers get."""
    mesh = explicit_mesh([2], "x")
    f = jax.jit(ON_EXPLICIT[operation])
    keys, plain = jax.device_put((make_keys((4, 2)), np.ones((4, 2))), NamedSharding(mesh, P("x")))
    with set_mesh(mesh):
        with control("numbers can be traced"):
            want = f.trace(plain).jaxpr.out_avals[0].sharding.spec
        got = f.trace(keys).jaxpr.out_avals[0].sharding.spec
        assert got == want, f"keys get {got}, and numbers {want}"
        f.lower(keys).compile()
