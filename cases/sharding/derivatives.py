"""Where the results, tangents and cotangents of a differentiated function are placed."""

import jax
import numpy as np

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import on, sharding_name
from jaxconform.kit.subcases import subcase, subcases

RULES = dict(
    rules=["default", "partial_eval"],
    config=lambda rules: {"jax_use_direct_linearize": False} if rules == "partial_eval" else {},
    needs=[has.devices(2), has.option("jax_use_direct_linearize").when(rules=["partial_eval"])],
)
PRIMALS = {
    "jvp": lambda f, x: jax.jvp(f, (x,), (x,))[0],
    "vjp": lambda f, x: jax.vjp(f, x)[0],
    "aux": lambda f, x: jax.vjp(lambda x: (x, f(x)), x, has_aux=True)[2],
    "checkpoint": lambda f, x: jax.vjp(jax.checkpoint(f), x)[0],
}


@law(
    invariant("Differentiating a function does not change what it returns."),
    transform=list(PRIMALS),
    **RULES,
    valid=lambda transform, rules: rules == "default" or transform == "vjp",
    full=[("transform", "rules")],
)
def test_differentiation_keeps_the_out_shardings_of_results(transform, rules):
    """Under differentiation each result of a jit has its out_sharding, even one that is only passed on."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)
    want = (on(mesh, "a"), on(mesh, None, "a"))
    f = jax.jit(lambda x: (x, x * 1), out_shardings=want)
    with control("the argument is placed otherwise"):
        given = jax.device_put(x, on(mesh))
        assert all(holdings(given) != pieces(x, s) for s in want), "it is not"

    for y, s in subcases(zip(PRIMALS[transform](f, given), want), name=lambda pair: sharding_name(pair[1])):
        assert holdings(y) == pieces(x, s), f"a result has {y.sharding}, not {s.spec}"


@law(
    invariant("A tangent or cotangent is placed like the value that it belongs to."),
    mode=["jvp", "linearize", "vjp"],
    **RULES,
    valid=lambda mode, rules: rules == "default" or mode != "jvp",
    full=[("mode", "rules")],
)
def test_derivatives_take_the_shardings_of_their_jit(mode, rules):
    """A tangent has its result's out_sharding, and a cotangent its argument's in_sharding."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)
    whole = on(mesh)
    rows = on(mesh, "a")
    columns = on(mesh, None, "a")
    both = jax.jit(lambda c, x: (c * 1, x * 1), in_shardings=(whole, rows), out_shardings=(whole, columns))
    f = lambda y: both(x, y)[1]

    if mode == "jvp":
        y = jax.jvp(f, (x,), (x,))[1]
    elif mode == "linearize":
        y = jax.linearize(f, x)[1](x)
    else:
        (y,) = jax.vjp(f, x)[1](x)

    assert holdings(y) == pieces(x, rows if mode == "vjp" else columns), f"the derivative has {y.sharding}"


@law(
    invariant("Moving several arrays at once is moving each of them."),
    used=[0, 1, 2],
    needs=[has.devices(3)],
    full=["used"],
)
def test_each_cotangent_of_a_joint_move_returns_to_its_own_source(used):
    """Of several arrays that are moved together, the one that is used gets its cotangent, on its device."""
    x = numbered(2) + 1
    devices = jax.devices()[:3]
    given = jax.device_put([x] * 3, devices)
    y, pull_back = jax.vjp(lambda xs: jax.device_put(xs, devices[1:] + devices[:1])[used], given)

    (back,) = pull_back(y)

    with subcase("used"):
        assert holdings(back[used]) == holdings(given[used]), f"the cotangent is {holdings(back[used])}"
    with subcase("unused"):
        assert not np.any(back[:used] + back[used + 1 :]), f"an unused array has a cotangent in {back}"
