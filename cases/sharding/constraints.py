"""`with_sharding_constraint`, alone and under transformations."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import assert_placed, holdings, pieces
from jaxconform.kit.shardings import every_sharding, on
from jaxconform.kit.subcases import subcase, subcases

CONSTRAINT = stated("https://docs.jax.dev/en/latest/_autosummary/jax.lax.with_sharding_constraint.html")
PARTITIONER = dict(
    partitioner=["default", "gspmd"],
    config=lambda partitioner: {"jax_use_shardy_partitioner": False} if partitioner == "gspmd" else {},
)


@law(
    CONSTRAINT,
    shape=[(1, 2), (2, 3)],
    **PARTITIONER,
    needs=[has.devices(lambda shape: math.prod(shape))],
    slow=True,
)
def test_a_constraint_places_its_value(shape, partitioner):
    """Under either partitioner, a value constrained to any spec is placed as the model says."""
    x = numbered(math.prod(shape), math.prod(shape))
    every = every_sharding([shape], shift=1)
    given = jax.device_put([x + i for i in range(len(every))], on(every[0].mesh))

    got = jax.jit(lambda xs: jax.lax.with_sharding_constraint(xs, every))(given)

    for i, s in subcases(enumerate(every), name=lambda each: tuple(each[1].spec)):
        y = got[i]
        assert holdings(y) == pieces(x + i, s), f"constrained to {s.spec}, the value has {y.sharding}"


SOURCES = {
    "numpy": lambda x, s: x,
    "uncommitted": lambda x, s: jax.device_put(x),
    "replicated": lambda x, s: jax.device_put(x, on(s.mesh)),
    "same": lambda x, s: jax.device_put(x, s),
    "equivalent": lambda x, s: jax.device_put(x, on(Mesh(s.mesh.devices, "z"), "z")),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/faef81a871860da2da7ab3aee8e2f44178d280b4"),
    source=list(SOURCES),
    devices=[1, 2],
    full=[("source", "devices")],
)
def test_an_eager_constraint_gives_exactly_its_sharding(source, devices):
    """Outside `jit`, a constraint gives its own sharding, even when the old one is equivalent."""
    x = numbered(2, 2)
    s = on(auto_mesh([devices], "a"), "a")
    with control("the source has the values"):
        given = SOURCES[source](x, s)
        assert np.array_equal(given, x), "it does not"

    assert_placed(jax.lax.with_sharding_constraint(given, s), x, s)


@law(
    stated(
        "https://docs.jax.dev/en/latest/jax.sharding.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.lax.with_sharding_constraint.html",
    ),
    value=["argument", "constant"],
    mode=["jit", "eager"],
    needs=[has.devices(2), has.api("jax.sharding.AbstractMesh")],
    valid=lambda value, mode: (value, mode) != ("constant", "eager"),
)
def test_an_abstract_constraint_uses_the_arguments_devices(value, mode):
    """A constraint on an abstract mesh holds on the devices of each call's argument."""
    x = numbered(2, 2)
    target = on(auto_mesh([2], "a").abstract_mesh, None, "a")
    f = lambda y: jax.lax.with_sharding_constraint(y if value == "argument" else jnp.asarray(x), target)
    call = jax.jit(f) if mode == "jit" else f

    for mesh in (auto_mesh([2], "a"), auto_mesh([2], "a", 1)):
        with control("the argument is placed otherwise"):
            given = jax.device_put(x, on(mesh, "a"))
            assert holdings(given) != pieces(x, on(mesh, None, "a")), "it is not"
        y = call(given)
        assert holdings(y) == pieces(x, on(mesh, None, "a")), f"the constraint is lost: got {y.sharding}"


@law(
    invariant("A constraint binds the dimensions that it specifies, and gives no reason to move the others."),
    entry=["none", "unconstrained"],
    dim=[0, 1],
    **PARTITIONER,
    needs=[has.devices(4)],
    slow=True,
)
def test_only_unconstrained_dimensions_keep_their_sharding(entry, dim, partitioner):
    """`None` replicates a dimension, while `UNCONSTRAINED` leaves it split as it was."""
    x = numbered(2, 2)
    mesh = auto_mesh([2, 2], "ab", 1)
    step = 1 - 2 * dim
    given = jax.device_put(x, on(mesh, *["a", None][::step]))
    s = on(mesh, *[None if entry == "none" else P.UNCONSTRAINED, "b"][::step])

    y = jax.jit(lambda x: jax.lax.with_sharding_constraint(x * 2, s))(given)

    want = on(mesh, *[None if entry == "none" else "a", "b"][::step])
    assert holdings(y) == pieces(x * 2, want), f"constrained to {s.spec}, the value has {y.sharding}"


@law(
    invariant("An array's sharding says where its values are, and a constraint says where they must be."),
    other=["names", "swapped_names", "shape"],
    needs=[has.devices(4)],
    slow=True,
)
def test_a_constraint_may_use_another_mesh_of_the_same_devices(other):
    """A value that is constrained on another mesh than its argument's is placed, and labelled, as asked."""
    x = numbered(4, 4)
    mesh = auto_mesh([2, 2], "ab", 1)
    shape, names = {"names": ([2, 2], "cd"), "swapped_names": ([2, 2], "ba"), "shape": ([1, 4], "ab")}[other]
    given = jax.device_put(x, on(mesh, "a"))
    s = on(auto_mesh(shape, names, 1), *names[::-1])

    f = jax.jit(lambda x: jax.lax.with_sharding_constraint(x * 1, s))
    y = f(given)

    with subcase("placement"):
        assert holdings(y) == pieces(x, s), f"the constraint is lost: got {y.sharding}"
    with subcase("label"):
        assert y.sharding.is_equivalent_to(s, 2), f"the result is labelled {y.sharding}"
    if hasattr(jax, "typeof"):
        with subcase("type"):
            traced = f.trace(given).jaxpr.out_avals[0].sharding
            assert jax.typeof(y).sharding == traced, f"it is traced as {traced}, and has {y.sharding}"


TRANSFORMS = {
    "jvp": lambda f, x: jax.jvp(f, (x * 2,), (x,))[1],
    "vjp": lambda f, x: jax.vjp(f, x * 2)[1](x)[0],
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
    "inner_jit": lambda f, x: jax.jit(f)(x),
    "cond": lambda f, x: jax.lax.cond(x.sum() > 0, f, lambda x: f(-x), x),
    "unmapped": lambda f, x: jax.vmap(lambda _: f(x), out_axes=None)(x),
}


@law(
    invariant("A constraint is a linear identity, so it holds wherever a transformation applies it."),
    transform=list(TRANSFORMS),
    needs=[has.devices(2)],
    slow=True,
)
def test_a_constraint_survives_transformations(transform):
    """Tangents, cotangents and the results of nested programs are placed as their constraint says."""
    x = numbered(2, 2)
    s = on(auto_mesh([2], "a", 1), None, "a")
    with control("the argument is placed otherwise"):
        given = jax.device_put(x, on(s.mesh))
        assert holdings(given) != pieces(x, s), "it is not"

    y = jax.jit(lambda x: TRANSFORMS[transform](lambda x: jax.lax.with_sharding_constraint(x, s), x))(given)

    assert holdings(y) == pieces(x, s), f"the constraint is lost: got {y.sharding}"


@law(
    stated("https://github.com/jax-ml/jax/commit/4ab810b4835908d9e06a4fe55b6d37b986ed9cf1"),
    value=[1.5, 2, True],
    mode=["jit", "eager"],
    needs=[has.spare_devices()],
)
def test_a_scalar_can_be_constrained(value, mode):
    """A Python scalar can be constrained to be replicated."""
    s = on(auto_mesh([min(2, jax.device_count())], "a"))
    constrain = lambda x: jax.lax.with_sharding_constraint(x, s)
    with control("a NumPy scalar can"):
        constrain(np.array(value))

    y = jax.jit(lambda: constrain(value))() if mode == "jit" else constrain(value)

    assert holdings(y) == pieces(np.array(value), s), f"the devices hold {holdings(y)}"
