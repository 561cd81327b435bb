"""Which devices a computation runs on, and the placements that it refuses."""

import contextlib
import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import (
    every_sharding,
    on,
)

PLACEMENT = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/placement.md"
)
JIT = stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html")
CONFLICTS = {
    "device": lambda: [SingleDeviceSharding(device) for device in jax.devices()[:2]],
    "subset": lambda: [on(auto_mesh([2], "a")), SingleDeviceSharding(jax.devices()[0])],
    "order": lambda: [on(auto_mesh([2], "a", shift), "a") for shift in (0, 1)],
    "overlap": lambda: [on(Mesh(jax.devices()[:3:step][:2], "a"), "a") for step in (1, 2)],
    "later_order": lambda: [
        on(Mesh(np.take(jax.devices(), ids), "a"), "a") for ids in ([0, 1, 2], [0, 2, 1])
    ],
}
MEETINGS = {
    "arguments": lambda f, x, s: jax.jit(f)(x, x, jax.device_put(numbered(6), s)),
    "eager": lambda f, x, s: x + jax.device_put(numbered(6), s),
    "out_shardings": lambda f, x, s: jax.jit(f, out_shardings=s)(x, x, x),
    "constraint": lambda f, x, s: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, s))(x),
    "inner_jit": lambda f, x, s: jax.jit(lambda x: jax.jit(f, out_shardings=s)(x, x, x))(x),
    "loop_body": lambda f, x, s: jax.jit(
        lambda x: jax.lax.fori_loop(0, 2, lambda _, x: jax.lax.with_sharding_constraint(x, s), x)
    )(x),
}


@law(
    PLACEMENT,
    conflict=list(CONFLICTS),
    meeting=list(MEETINGS),
    needs=[has.devices(lambda conflict: 3 if conflict in ("overlap", "later_order") else 2)],
    full=[("conflict", "meeting")],
    slow=True,
)
def test_one_computation_has_one_list_of_devices(conflict, meeting):
    """An array committed to some devices cannot meet other devices, or another order, even in a warm call."""
    ours, theirs = CONFLICTS[conflict]()
    x, f = jax.device_put(numbered(6), ours), lambda *xs: [x * 1 for x in xs]

    with control("its own sharding is accepted"):
        jax.block_until_ready(MEETINGS[meeting](f, x, ours))
    with np.testing.assert_raises_regex(ValueError, "incompatible devices|does not match"):
        MEETINGS[meeting](f, x, theirs)


@law(JIT, devices=[2, 6], full=["devices"])
def test_in_shardings_accept_just_equivalent_arguments(devices):
    """A committed argument is accepted just when the model places it as `in_shardings` does."""
    x, every = numbered(devices, devices), every_sharding([(2, devices // 2)])
    with control("the arguments can be placed"):
        args = [(jax.device_put(x, s), pieces(x, s)) for s in every]

    for (want, a), (given, b) in itertools.product(args[::3], args):
        lowered = None
        with contextlib.suppress(ValueError):
            lowered = jax.jit(abs, in_shardings=want.sharding).lower(given)
        assert bool(lowered) == (a == b), f"wrong verdict on {given.sharding.spec} for {want.sharding.spec}"


@law(
    PLACEMENT,
    place=["device", "mesh"],
    route=["jit", "eager"],
    needs=[has.devices(2), has.api("jax.Array.committed")],
    full=[("place", "route")],
)
def test_results_follow_committed_arguments(place, route):
    """A result is committed, and on its argument's devices, just when an argument is committed."""
    x, first = numbered(2, 2), jax.devices()[0]
    s = SingleDeviceSharding(jax.devices()[1]) if place == "device" else on(auto_mesh([2], "a", 1), "a")
    f = jax.jit(lambda x, y: x - y) if route == "jit" else jnp.subtract
    with control("arrays are committed just when placed"):
        free, held, home = jax.device_put(x), jax.device_put(x, s), jax.device_put(x, first)
        assert held.committed and not free.committed, "they are not"

    for pair in 2 * [(free, free), (home, free), (free, held), (held, free), (free, home)]:
        y, leader = f(*pair), max(pair, key=lambda x: x.committed)
        assert (y.committed, y.devices()) == (leader.committed, leader.devices()), (
            f"got {y.committed}, {y.devices()}"
        )
    assert not free.committed and free.devices() == {first}, "an uncommitted argument was moved"


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.default_device.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.device_put.html",
    ),
    route=["device_put", "jit", "zeros"],
    needs=[has.devices(2)],
)
def test_the_default_device_takes_only_what_is_uncommitted(route):
    """New arrays go to the default device of the moment, and committed ones stay where they are."""
    x, (first, second) = numbered(2), jax.devices()[:2]
    f = {"device_put": jax.device_put, "jit": jax.jit(lambda x: x * 1), "zeros": jnp.zeros_like}[route]
    with control("the first device is the default"):
        assert f(x).devices() == {first}, "it is not"

    for default, other in [(second, first), (first, second), (second, first)]:
        with jax.default_device(default):
            assert f(x).devices() == {default}, f"a new array is on {f(x).devices()}, not {default}"
            assert f(jax.device_put(x, other)).devices() == {other}, "a committed array was moved"


SPEC_USERS = {
    "device_put": lambda spec: lambda x: jax.device_put(x, spec),
    "out_shardings": lambda spec: jax.jit(abs, out_shardings=spec),
    "in_shardings": lambda spec: jax.jit(abs, in_shardings=spec),
    "constraint": lambda spec: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, spec)),
    "eager_constraint": lambda spec: lambda x: jax.lax.with_sharding_constraint(x, spec),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.set_mesh.html"),
    route=list(SPEC_USERS),
    needs=[has.devices(2), has.api("jax.set_mesh")],
    slow=True,
)
def test_a_bare_spec_means_the_current_mesh(route):
    """A `PartitionSpec` given alone is read on the mesh of the moment, whichever was current before."""
    x, spec = numbered(2, 2), P("a")
    f = SPEC_USERS[route](spec)
    meshes = [auto_mesh([2], "a"), auto_mesh([2], "a", 1), auto_mesh([1, 2], "ab"), auto_mesh([1], "a")]
    with control("the meshes place values differently"):
        assert len({str(pieces(x, on(mesh, "a"))) for mesh in meshes}) == 4, "they do not"

    for mesh in 2 * meshes:
        with jax.set_mesh(mesh):
            y = f(x)
        assert holdings(y) == pieces(x, on(mesh, "a")), f"under {mesh} the result has {y.sharding}"
        assert y.sharding.mesh == mesh, f"under {mesh} the result is on {y.sharding.mesh}"


@law(
    JIT,
    conflict=["device", "order", "later_order"],
    needs=[has.devices(lambda conflict: 3 if conflict == "later_order" else 2)],
    isolation="fresh",  # A launch that fails on some devices only makes later computations hang.
)
def test_in_shardings_on_other_devices_refuse_or_move_an_argument(conflict):
    """An argument on other devices than `in_shardings` names is refused, or moved there with its values."""
    (ours, theirs), x = CONFLICTS[conflict](), numbered(6)
    with control("the two place values differently"):
        given, want = jax.device_put(x, ours), holdings(jax.device_put(-x, theirs))
        assert holdings(-given) != want, "they do not"
    f = jax.jit(lambda x: -x, in_shardings=theirs)

    try:
        got = [holdings(f(given)) for _ in range(2)]
    except ValueError as error:
        assert "incompatible devices" in str(error), f"not a refusal: {error}"
    else:
        assert got == [want, want], f"the devices hold {got}"
