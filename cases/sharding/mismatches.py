"""Arguments that are placed otherwise than their computation asks."""

import contextlib
import itertools

import jax
import numpy as np
from jax.sharding import Mesh, SingleDeviceSharding

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import every_sharding, on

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
    x = jax.device_put(numbered(6), ours)
    f = lambda *xs: [x * 1 for x in xs]

    with control("its own sharding is accepted"):
        jax.block_until_ready(MEETINGS[meeting](f, x, ours))
    with np.testing.assert_raises_regex(ValueError, "incompatible devices|does not match"):
        MEETINGS[meeting](f, x, theirs)


@law(JIT, devices=[2, 6], full=["devices"])
def test_in_shardings_accept_just_equivalent_arguments(devices):
    """A committed argument is accepted just when the model places it as `in_shardings` does."""
    x = numbered(devices, devices)
    every = every_sharding([(2, devices // 2)])
    args = [(jax.device_put(x, s), pieces(x, s)) for s in every]

    for (want, a), (given, b) in itertools.product(args[::3], args):
        lowered = None
        with contextlib.suppress(ValueError):
            lowered = jax.jit(abs, in_shardings=want.sharding).lower(given)
        assert bool(lowered) == (a == b), f"wrong verdict on {given.sharding.spec} for {want.sharding.spec}"


@law(
    JIT,
    conflict=["device", "order", "later_order"],
    needs=[has.devices(lambda conflict: 3 if conflict == "later_order" else 2)],
    isolation="fresh",  # A launch that fails on some devices only makes later computations hang.
)
def test_in_shardings_on_other_devices_refuse_or_move_an_argument(conflict):
    """An argument on other devices than `in_shardings` names is refused, or moved there with its values."""
    ours, theirs = CONFLICTS[conflict]()
    x = numbered(6)
    with control("the two place values differently"):
        given = jax.device_put(x, ours)
        want = holdings(jax.device_put(-x, theirs))
        assert holdings(-given) != want, "they do not"
    f = jax.jit(lambda x: -x, in_shardings=theirs)

    try:
        got = [holdings(f(given)) for _ in range(2)]
    except ValueError as error:
        assert "incompatible devices" in str(error), f"not a refusal: {error}"
    else:
        assert got == [want, want], f"the devices hold {got}"
