"""Shardings in types: what `jax.typeof` says, and whether the array agrees."""

import contextlib
import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh, typed_mesh
from jaxconform.kit.placement import assert_placed, holdings, pieces
from jaxconform.kit.shardings import every_spec, on, reshard
from jaxconform.kit.subcases import subcase, subcases

EXPLICIT = stated("https://docs.jax.dev/en/latest/parallel.html")
TYPES = has.api("jax.sharding.AxisType")
BUILDERS = {
    "device_put": lambda x, s: jax.device_put(x, s),
    "from_other_spec": lambda x, s: jax.device_put(jax.device_put(x, on(s.mesh, "b", "a")), s),
    "from_auto_mesh": lambda x, s: jax.device_put(
        jax.device_put(x, NamedSharding(Mesh(s.mesh.devices, ("a", "b")), s.spec)), s
    ),
    "callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda index: x[index]),
    "struct": lambda x, s: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=s),
}


def mixed_tuples():
    with contextlib.suppress(ValueError):
        return on(typed_mesh([1, 1], "ab", ["Explicit", "Auto"]), ("a", "b"))


@law(
    EXPLICIT,
    builder=list(BUILDERS),
    explicit=["ab", "a", "b", "none"],
    needs=[
        has.devices(4),
        TYPES,
        has.feature("a tuple cannot mix axis types", mixed_tuples).when(explicit=["a", "b"]),
    ],
    full=[("builder", "explicit")],
)
def test_a_type_shows_just_the_explicit_axes(builder, explicit):
    """The type of an array has its sharding's abstract mesh, and its spec less the Auto axes."""
    mesh = typed_mesh([2, 2], "ab", ["Explicit" if name in explicit else "Auto" for name in "ab"])
    with control("the mesh has those Explicit axes"):
        assert str(mesh.axis_types).count("Explicit") == len(set(explicit) & set("ab")), "it has others"

    for spec in subcases(every_spec("ab"), name=tuple):
        got = jax.typeof(BUILDERS[builder](numbered(4, 4), NamedSharding(mesh, spec))).sharding
        want = [tuple(a for a in entry or () if a in explicit) for entry in (*spec, None, None)[:2]]
        with subcase("spec"):
            assert [tuple(entry or ()) for entry in got.spec] == want, f"the type of {spec} has {got.spec}"
        with subcase("mesh"):
            assert got.mesh == mesh.abstract_mesh, f"the type has {got.mesh}, not {mesh}"


MOVES = {
    "device": lambda: jax.devices()[0],
    "single": lambda: SingleDeviceSharding(jax.devices()[0]),
    "other_spec": lambda: on(explicit_mesh([2], "a"), None, "a"),
    "other_name": lambda: on(explicit_mesh([2], "b"), "b"),
    "other_order": lambda: on(explicit_mesh([2], "a", 1), None, "a"),
    "smaller_mesh": lambda: on(explicit_mesh([1], "a"), "a"),
    "auto_mesh": lambda: on(auto_mesh([2], "a"), "a"),
}


@law(
    stated("https://github.com/jax-ml/jax/issues/31793"),
    target=list(MOVES),
    mode=["eager", "traced"],
    split=[False, True],
    needs=[has.devices(2), TYPES],
    valid=lambda target, mode: (target, mode) != ("device", "traced"),
    full=[("target", "mode", "split")],
)
def test_a_moved_array_has_the_type_of_its_new_place(target, mode, split):
    """After `device_put`, an array has the type of one that was put there from the host."""
    x = numbered(2, 2)
    place = MOVES[target]()
    want = jax.typeof(jax.device_put(x, place))
    given = jax.device_put(x, on(explicit_mesh([2], "a"), "a" if split else None))
    move = lambda x: jax.device_put(x, place)

    got = jax.typeof(move(given)) if mode == "eager" else jax.make_jaxpr(move)(given).out_avals[0]

    assert got.sharding == want.sharding, f"the type has {got.sharding}, not {want.sharding}"


@law(
    EXPLICIT,
    shape=[(1, 1), (2, 2), (2, 3)],
    route=["reshard", "out_shardings", "auto_axes"],
    full=["shape", "route"],
    share=0.5,
    needs=[
        has.devices(lambda shape: math.prod(shape)),
        TYPES,
        has.api("jax.sharding.auto_axes(out_sharding)").when(route=["auto_axes"]),
    ],
    slow=True,
)
def test_resharding_gives_the_type_and_placement_asked_for(shape, route):
    """On Explicit axes, a resharded value has the spec asked for in its type, and each device its piece."""
    x = numbered(*2 * [math.prod(shape)])
    mesh = explicit_mesh(shape, "ab", 1)
    specs = every_spec("ab")[::2]
    given = jax.device_put(x, on(mesh, "b", "a"))

    for spec in subcases(specs, name=tuple):
        with set_mesh(mesh):
            if route == "reshard":
                y = jax.jit(reshard, static_argnums=1)(given, spec)
            elif route == "out_shardings":
                y = jax.jit(lambda x: x, out_shardings=spec)(given)
            else:
                y = jax.jit(jax.sharding.auto_axes(abs, out_sharding=spec))(given)
        with subcase("placement"):
            assert holdings(y) == pieces(x, on(mesh, *spec)), f"asked for {spec}, got {y.sharding}"
        with subcase("type"):
            assert tuple(jax.typeof(y).sharding.spec) == (*spec, None, None)[:2], (
                f"{spec} gave {jax.typeof(y)}"
            )


# Each is a function and the spec of its result, for a matrix of shape (4, 6) split as (a, b).
RULES = {
    "unary": (lambda x: -x, ("a", "b")),
    "transpose": (lambda x: x.T, ("b", "a")),
    "permute": (lambda x: x[None].transpose(1, 2, 0), ("a", "b", None)),
    "sum": (lambda x: x.sum(0), ("b",)),
    "keepdims": (lambda x: x.max(1, keepdims=True), ("a", None)),
    "outer": (lambda x: x.sum(1)[:, None] + x.sum(0), ("a", "b")),
    "squeeze": (lambda x: x[:, None].squeeze(1), ("a", "b")),
    "split": (lambda x: x.reshape(2, 2, 6), ("a", None, "b")),
    "stack": (lambda x: jnp.stack([x, -x], 1), ("a", None, "b")),
    "where": (lambda x: jnp.where(x > 3, 0, x), ("a", "b")),
    "zeros_like": (lambda x: jnp.zeros_like(x), ("a", "b")),
    "vmap": (lambda x: jax.vmap(lambda column: column * 2, 1)(x), ("b", "a")),
    "grad": (lambda x: jax.grad(lambda x: (x.T * 2).sum())(x), ("a", "b")),
}


@law(
    EXPLICIT,
    operation=list(RULES),
    needs=[has.devices(6), TYPES],
    full=["operation"],
    slow=True,
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)
def test_types_predict_placement(operation):
    """On Explicit axes, a result's dimensions keep the axes of their sources, in its type and in fact."""
    x = numbered(4, 6)
    mesh = explicit_mesh([2, 3], "ab", 1)
    f, spec = RULES[operation]
    with control("the operation works on one device"):
        want = np.asarray(jax.jit(f)(x))

    with set_mesh(mesh):
        given = jax.device_put(x, on(mesh, "a", "b"))
        traced = jax.jit(f).trace(given)
        y = traced.lower().compile()(given)

    with subcase("type"):
        assert traced.jaxpr.out_avals[0].sharding.spec == P(*spec), f"the type is {traced.jaxpr.out_avals[0]}"
    with subcase("placement"):
        assert_placed(y, want, on(mesh, *spec))


@law(
    invariant("A cotangent has its primal's type, and vmap leaves its own dimension alone."),
    route=["reshard", "device_put"],
    dim=[0, 1],
    transform=["vjp", "vmap"],
    needs=[has.devices(4), has.api("jax.set_mesh")],
    valid=lambda route, transform: (route, transform) != ("device_put", "vmap"),
    slow=True,
)
def test_resharding_under_transformations_keeps_the_other_axes(route, dim, transform):
    """A cotangent returns to its primal's sharding, and a batch dimension keeps its own mesh axis."""
    x = numbered(2, 2)
    mesh = explicit_mesh([2, 2], "ab", 1)
    f = (lambda x: reshard(x, P("b"))) if route == "reshard" else (lambda x: jax.device_put(x, on(mesh, "b")))
    given = jax.device_put(x, on(mesh, *["a", None][:: 1 - 2 * dim]))

    with jax.set_mesh(mesh):
        if transform == "vjp":
            y = jax.jit(lambda x: jax.vjp(f, x)[1](f(x))[0])(given)
            want = given.sharding
        else:
            y = jax.jit(jax.vmap(f, dim, dim))(given)
            want = on(mesh, *["a", "b"][:: 1 - 2 * dim])

    assert_placed(y, x, want)


@law(EXPLICIT, shape=[(2, 2), (2, 3)], needs=[has.devices(lambda shape: math.prod(shape)), TYPES])
def test_operands_must_agree_on_explicit_axes(shape):
    """A sum is refused just when its operands split a dimension differently, or it would repeat an axis."""
    mesh = explicit_mesh(shape, "ab")
    specs = [("a", None), ("b", None), (None, "a"), (None, "b"), (None, None)]
    args = [(jax.device_put(numbered(6, 6), on(mesh, *spec)), spec) for spec in specs]

    for (x, p), (y, q) in subcases(
        itertools.product(args, repeat=2), name=lambda pair: f"{pair[0][1]} + {pair[1][1]}"
    ):
        want = tuple(a or b for a, b in zip(p, q))
        got = None
        legal = all(a == b or None in (a, b) for a, b in zip(p, q)) and want not in [("a", "a"), ("b", "b")]
        with set_mesh(mesh), contextlib.suppress(Exception):
            got = tuple(jax.make_jaxpr(jnp.add)(x, y).out_avals[0].sharding.spec)
        assert got == (want if legal else None), f"adding {p} and {q} gives {got}"


# Each is a function and the spec of its result, for a matrix split as (a, b), where only "a" is Explicit.
MIXED = {
    "unary": (lambda x: -x, ("a", "b")),
    "gathered": (lambda x: -reshard(x, P()), (None, "b")),
    "constrained": (lambda x: jax.lax.with_sharding_constraint(x, P()), ("a", None)),
    "same_dimension": (lambda x: jax.lax.with_sharding_constraint(x, P("b")), (("a", "b"), None)),
}


@law(EXPLICIT, operation=list(MIXED), needs=[has.devices(4), has.api("jax.set_mesh")], slow=True)
def test_the_compiler_decides_only_the_auto_axes(operation):
    """On a mixed mesh, Explicit axes stay as the type says, and Auto axes follow operands and constraints."""
    x = numbered(4, 4)
    mesh = typed_mesh([2, 2], "ab", ["Explicit", "Auto"], 1)
    f, spec = MIXED[operation]
    given = jax.device_put(x, on(mesh, "a", "b"))

    with jax.set_mesh(mesh):
        y = jax.jit(lambda x: abs(f(x)))(given)

    assert holdings(y) == pieces(x, on(mesh, *spec)), f"the result has {y.sharding.spec}, not {spec}"


@law(
    stated("https://github.com/jax-ml/jax/commit/8677c149eafd88ee19e362faeead0f528e6c8ff1"),
    shape=[(1, 1), (1, 2), (2, 1), (2, 2)],
    needs=[has.devices(lambda shape: math.prod(shape)), has.api("jax.set_mesh")],
)
def test_a_result_has_the_type_that_was_traced(shape):
    """On a mixed mesh, a result keeps the Explicit axes of its traced type, those of size 1 too."""
    f = jax.jit(lambda: jnp.ones((2, 2), out_sharding=P("a", None)))
    with jax.set_mesh(typed_mesh(shape, "ab", ["Explicit", "Auto"])):
        with control("the traced type has the axis"):
            assert f.trace().jaxpr.out_avals[0].sharding.spec == P("a", None), "it does not"
        got = jax.typeof(f()).sharding.spec
    assert got == P("a", None), f"the type of the result has {got}"


@law(
    stated("https://github.com/jax-ml/jax/commit/9e74132a8ed573fd2ab8cbbd5d987bacfd80e0c8"),
    target=["single", "other_name"],
    needs=[TYPES],
)
def test_a_constrained_value_has_the_mesh_of_its_constraint(target):
    """After a constraint, the type of a value has the mesh of an array that was put there."""
    x = numbered(2)
    s = SingleDeviceSharding(jax.devices()[0])
    if target == "other_name":
        s = on(auto_mesh([1], "b"), "b")
    given = jax.device_put(x, on(auto_mesh([1], "a")))
    want = jax.typeof(jax.device_put(x, s))
    (got,) = jax.make_jaxpr(lambda x: jax.lax.with_sharding_constraint(x, s))(given).out_avals
    assert got.sharding.mesh == want.sharding.mesh, f"the type has {got.sharding.mesh}"


@law(EXPLICIT, mode=["eager", "jvp"], needs=[has.devices(2), has.api("jax.set_mesh")])
def test_resharding_works_outside_jit(mode):
    """Eagerly, `reshard` places a value, and its tangent, as it is asked to."""
    x = numbered(2, 2)
    mesh = explicit_mesh([2], "a", 1)
    given = jax.device_put(x, on(mesh, "a"))
    move = lambda x: reshard(x, P(None, "a"))

    with jax.set_mesh(mesh):
        results = [move(given)] if mode == "eager" else jax.jvp(move, (given,), (given,))

    for y in subcases(results):
        assert holdings(y) == pieces(x, on(mesh, None, "a")), f"the result has {y.sharding}"
