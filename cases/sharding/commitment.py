"""Which arrays are committed to their devices, and how commitment passes from one to the next."""

import copy

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.sharding import SingleDeviceSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, set_mesh, two_devices
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

DEVICE_PUT = stated("https://docs.jax.dev/en/latest/_autosummary/jax.device_put.html")
COMMITTED = stated("https://docs.jax.dev/en/latest/_autosummary/jax.Array.committed.html")
MAY_ALIAS = has.api("jax.device_put(may_alias)")


@law(
    COMMITTED,
    place=["device", "mesh"],
    route=["jit", "eager"],
    needs=[has.devices(2), has.api("jax.Array.committed")],
    full=[("place", "route")],
)
def test_results_follow_committed_arguments(place, route):
    """A result is committed, and on its argument's devices, just when an argument is committed."""
    x = numbered(2, 2)
    first = jax.devices()[0]
    s = SingleDeviceSharding(jax.devices()[1]) if place == "device" else on(auto_mesh([2], "a", 1), "a")
    f = jax.jit(lambda x, y: x - y) if route == "jit" else jnp.subtract
    with control("arrays are committed just when placed"):
        free = jax.device_put(x)
        held = jax.device_put(x, s)
        home = jax.device_put(x, first)
        assert held.committed and not free.committed, "they are not"

    for pair in 2 * [(free, free), (home, free), (free, held), (held, free), (free, home)]:
        y = f(*pair)
        leader = max(pair, key=lambda x: x.committed)
        with subcase("result"):
            assert (y.committed, y.devices()) == (leader.committed, leader.devices()), (
                f"got {y.committed}, {y.devices()}"
            )
    with subcase("argument"):
        assert not free.committed and free.devices() == {first}, "an uncommitted argument was moved"


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.default_device.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.device_put.html",
    ),
    route=["device_put", "jit", "zeros"],
    needs=[has.two_places()],
)
def test_the_default_device_takes_only_what_is_uncommitted(route):
    """New arrays go to the default device of the moment, and committed ones stay where they are."""
    x = numbered(2)
    first, second = two_devices()
    f = {"device_put": jax.device_put, "jit": jax.jit(lambda x: x * 1), "zeros": jnp.zeros_like}[route]
    with control("the first device is the default"):
        assert f(x).devices() == {first}, "it is not"

    for default, other in [(second, first), (first, second), (second, first)]:
        with jax.default_device(default):
            with subcase("uncommitted"):
                assert f(x).devices() == {default}, f"a new array is on {f(x).devices()}, not {default}"
            with subcase("committed"):
                assert f(jax.device_put(x, other)).devices() == {other}, "a committed array was moved"


PLACERS = {
    "in_shardings": lambda x, s: jax.jit(lambda x: x * 1, in_shardings=s)(x),
    "out_shardings": lambda x, s: jax.jit(lambda x: x * 1, out_shardings=s)(x),
    "constraint": lambda x, s: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, s))(x),
    "inner_in_shardings": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x * 1, in_shardings=s)(x))(x),
    "inner_out_shardings": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x * 1, out_shardings=s)(x))(x),
    "inlined_jit": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x, out_shardings=s, inline=True)(x))(x),
    "inner_device_put": lambda x, s: jax.jit(lambda x: jax.device_put(x, s))(x),
    "checkpoint": lambda x, s: jax.jit(jax.checkpoint(lambda x: jax.lax.with_sharding_constraint(x, s)))(x),
    "callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda index: x[index]),
    "device_callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda _: jax.device_put(x)),
    "local_data": lambda x, s: jax.make_array_from_process_local_data(s, x, x.shape),
    "shards": lambda x, s: jax.make_array_from_single_device_arrays(x.shape, s, [jax.device_put(x, s)]),
}


@law(
    invariant("A sharding commits an array in the same way by every route."),
    placer=[*PLACERS, "current_mesh"],
    needs=[
        has.two_places(),
        has.api("jax.Array.committed"),
        has.api("jax.sharding.AxisType").when(placer="current_mesh"),
    ],
    full=["placer"],
)
def test_naming_one_device_anywhere_commits_the_result(placer):
    """Wherever a sharding of one device is named, the result is committed there, even on the default one."""
    x = numbered(2)
    meshes = [jax.sharding.Mesh([device], "a") for device in two_devices()]
    with control("an array with no place is uncommitted"):
        free = jax.device_put(x)
        assert not free.committed, "it is committed"

    for mesh in meshes:
        if placer == "current_mesh":
            with set_mesh(mesh):
                y = jax.jit(lambda x: x * 1)(x)
        else:
            y = PLACERS[placer](x, on(mesh))
        with subcase("device"):
            assert y.devices() == set(mesh.devices), f"the result is on {y.devices()}, not {mesh.devices}"
        with subcase("committed"):
            assert y.committed, f"the result is not committed to {mesh.devices}"


DERIVED = {
    "shard": lambda x: x.addressable_shards[0].data,
    "addressable_data": lambda x: x.addressable_data(0),
    "copy": lambda x: x.copy(),
    "deepcopy": copy.deepcopy,
    "asarray": jnp.asarray,
    "array": jnp.array,
    "index": lambda x: x[0],
    "iteration": lambda x: next(iter(x)),
    "zeros_like": jnp.zeros_like,
    "identity": lambda x: jax.jit(lambda x: x)(x),
    "compiled": lambda x: jax.jit(lambda x: x * 1).lower(x).compile()(x),
    "empty_slice": lambda x: x[:0],
    "mask": lambda x: x[x == x],
    "empty_mask": lambda x: x[x != x],
    "empty_lookup": lambda x: x[np.zeros(0, "int32")],
    "empty_update": lambda x: x.at[:0].set(1),
    "no_repeats": lambda x: jnp.repeat(x, 0),
    "no_tiles": lambda x: jnp.tile(x, 0),
    "empty_sum": lambda x: x[:0].sum(),
    "empty_product": lambda x: x[:0].T @ x[:0],
    "imaginary_part": lambda x: x.imag,
    "zeroth_power": lambda x: x**0,
    "nonzero": lambda x: jnp.nonzero(x != x)[0],
    "unique": jnp.unique,
    "gradient": lambda x: jax.grad(lambda x: (x * x).sum())(x.astype("float32")),
}


@law(COMMITTED, way=list(DERIVED), needs=[has.devices(2), has.api("jax.Array.committed")], full=["way"])
def test_a_derived_array_is_committed_like_its_source(way):
    """A part, copy or likeness of an array is on that array's device, and committed just when it is."""
    with control("the sources are committed just when placed"):
        sources = [jax.device_put(numbered(1, 2), place) for place in (None, *jax.devices()[:2])]
        assert [x.committed for x in sources] == [False, True, True], "they are not"

    for x in subcases(sources, name=lambda x: f"on {x.device.id}" if x.committed else "uncommitted"):
        y = DERIVED[way](x)
        with subcase("device"):
            assert y.devices() == x.devices(), f"an array on {x.devices()} gave one on {y.devices()}"
        with subcase("committed"):
            assert y.committed == x.committed, f"committed went from {x.committed} to {y.committed}"


@law(
    stated("https://github.com/jax-ml/jax/commit/9e989321f14358263b290dfd2ab33e76fa490feb"),
    free=["numpy", "scalar", "uncommitted", "struct"],
    needs=[has.devices(2)],
    full=["free"],
)
def test_an_argument_with_no_place_is_given_one_on_the_programs_mesh(free):
    """Beside an argument on a mesh, a compiled function reports one with no sharding as on that mesh too."""
    x = numbered(2)
    s = on(auto_mesh([2], "a", 1), "a")
    struct = jax.ShapeDtypeStruct(x.shape, x.dtype)
    other = {"numpy": x, "scalar": 1.0, "uncommitted": jax.device_put(x), "struct": struct}[free]
    compiled = jax.jit(lambda x, y: (x * 1, y * 1)).lower(other, jax.device_put(x, s)).compile()

    for got in subcases([*compiled.input_shardings[0], *compiled.output_shardings]):
        assert getattr(got, "mesh", None) == s.mesh, f"it reports {got}"


PLACES = {
    "nowhere": lambda: None,
    "default_device": lambda: jax.devices()[0],
    "other_device": lambda: jax.devices()[1],
    "mesh": lambda: on(auto_mesh([2], "a"), "a"),
}

ROUTES = {
    "jit": lambda f, x: jax.jit(f),
    "vmap": lambda f, x: jax.vmap(jax.jit(f)),
    "compiled": lambda f, x: jax.jit(f).lower(x).compile(),
    "loaded": lambda f, x: deserialize_and_load(
        *serialize(jax.jit(f).lower(x).compile()), execution_devices=sorted(x.devices(), key=lambda d: d.id)
    ),
}


@law(
    COMMITTED,
    place=list(PLACES),
    route=list(ROUTES),
    result=["numbers", "keys"],
    needs=[
        has.devices(2).when(place=["other_device", "mesh"]),
        has.api("jax.Array.committed"),
        has.api("jax.experimental.serialize_executable.deserialize_and_load(execution_devices)").when(
            route="loaded"
        ),
    ],
    full=[("place", "route"), ("place", "result")],
)
def test_every_call_commits_its_result_like_its_argument(place, route, result):
    """On the first call and on later ones, numbers and keys are committed just when the argument is."""
    with control("the argument is committed just when it is placed"):
        x = jax.device_put(np.ones((2, 2), "uint32"), PLACES[place]())
        assert x.committed == (place != "nowhere"), "it is not"
    wrap = lambda words: jax.random.wrap_key_data(words, impl="threefry2x32")
    f = ROUTES[route](lambda x: x * 1 if result == "numbers" else wrap(x * 1), x)

    for call in ("first", "second"):
        y = f(x) if result == "numbers" else jax.random.key_data(f(x))
        with subcase(f"{call} committed"):
            assert y.committed == x.committed, f"after the {call} call, committed is {y.committed}"
        with subcase(f"{call} devices"):
            assert y.devices() == x.devices(), f"the {call} result is on {y.devices()}"


@law(
    DEVICE_PUT,
    committed=[False, True],
    flag=["may_alias", "donate"],
    needs=[MAY_ALIAS, has.api("jax.Array.committed")],
)
def test_a_copy_with_no_target_keeps_its_commitment(committed, flag):
    """With no target, a result is committed just if its source was, also when it is copied or donated."""
    x = jax.device_put(np.arange(4), jax.devices()[0] if committed else None)
    with control("the source is committed as asked"):
        assert x.committed == committed, f"committed is {x.committed}"

    y = jax.device_put(x, may_alias=False) if flag == "may_alias" else jax.device_put(x, donate=True)

    assert y.committed == committed, f"committed became {y.committed}"
