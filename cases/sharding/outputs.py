"""The shardings of what `jit` and eager operations return."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.pjit import pjit
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, set_mesh
from jaxconform.kit.placement import assert_placed, holdings, pieces
from jaxconform.kit.shardings import every_sharding, on, sharding_name
from jaxconform.kit.subcases import subcase, subcases

JIT = stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html")
PRESERVED = stated("https://github.com/jax-ml/jax/commit/5d2f4530940f247fc7a4a6bc7e0f2b41fa39f7fb")
PARTITIONER = dict(
    partitioner=["default", "gspmd"],
    config=lambda partitioner: {"jax_use_shardy_partitioner": False} if partitioner == "gspmd" else {},
)
SHAPES = {1: (1, 1), 2: (1, 2), 6: (2, 3), 8: (2, 2, 2)}


@law(
    JIT,
    devices=list(SHAPES),
    **PARTITIONER,
    valid=lambda devices, partitioner: devices > 2 or partitioner == "default",
    slow=True,
)
def test_outputs_have_their_out_shardings(devices, partitioner):
    """Under either partitioner, each output has exactly the sharding asked for, and each device its piece."""
    x = numbered(devices, 2 * devices)
    every = every_sharding([SHAPES[devices]], shift=1)

    xs = [x + i for i in range(len(every))]
    # One value is whole, so the program must cut it. The others may arrive in pieces.
    xs[-1] = jax.device_put(xs[-1], on(every[0].mesh))

    got = jax.jit(lambda xs: [x * 1 for x in xs], out_shardings=every)(xs)

    for i, s in subcases(enumerate(every), name=lambda each: sharding_name(each[1])):
        assert_placed(got[i], x + i, s)


@law(JIT, devices=[1, 6], given=["numpy", "uncommitted", "committed"], full=[("devices", "given")], slow=True)
def test_arguments_are_read_by_their_in_shardings(devices, given):
    """Arguments of every sharding keep their values, on the first call and on later ones."""
    x = numbered(devices, devices)
    every = every_sharding([SHAPES[devices]], shift=1)
    f = jax.jit(lambda xs: [x * 1 for x in xs], in_shardings=[every])
    xs = [x + i for i in range(len(every))]
    args = xs if given == "numpy" else jax.device_put(xs, every if given == "committed" else None)

    for _ in range(2):
        np.testing.assert_array_equal(f(args), xs, "an argument is read wrongly")


@law(
    invariant("The sharding that JAX reports for an array says where its values are."),
    shape=[(1, 1), (1, 2), (2, 3), (3, 1, 2), (2, 2, 2)],
    axes=[(0, 1), (1, 0)],
    **PARTITIONER,
    needs=[has.devices(lambda shape: math.prod(shape))],
    # Three axes give 66 outputs, so they are compiled once only.
    valid=lambda shape, axes, partitioner: len(shape) < 3 or (axes, partitioner) == ((1, 0), "default"),
    full=[("shape", "axes")],
    share=0.5,
    slow=True,
)
def test_inferred_shardings_describe_the_outputs(shape, axes, partitioner):
    """An output that follows its argument is reported as a `NamedSharding` that matches its shards."""
    x = numbered(math.prod(shape), math.prod(shape))
    every = every_sharding([shape], shift=1)
    args = jax.device_put([x] * len(every), every)

    results = jax.jit(lambda xs: [x.transpose(axes) * 1 for x in xs])(args)
    for y, s in subcases(zip(results, every), name=lambda pair: sharding_name(pair[1])):
        want = NamedSharding(s.mesh, P(*[(*s.spec, None, None)[i] for i in axes]))
        with subcase("mesh"):
            assert getattr(y.sharding, "mesh", None) == s.mesh, f"{s.spec} became {y.sharding}"
        with subcase("shards"):
            assert holdings(y) == pieces(x.transpose(axes), y.sharding), (
                f"{y.sharding} misdescribes the shards"
            )
        with subcase("equivalence"):
            assert y.sharding.is_equivalent_to(want, 2), f"{s.spec} became {y.sharding.spec}"


@law(
    invariant("The sharding that JAX reports for an array says where its values are."),
    spec=[("a", "b"), ("b", "a"), ("a",), (("a", "b"),)],
    needs=[has.devices(4)],
    slow=True,
)
def test_a_result_that_looks_like_its_argument_has_its_own_sharding(spec):
    """A transposed square matrix, whose shards may have its argument's shape, is not given that spec."""
    x = numbered(4, 4)
    mesh = auto_mesh([2, 2], "ab", 1)
    given = jax.device_put(x, on(mesh, *spec))

    y = jax.jit(lambda x: x.T)(given)

    assert holdings(y) == pieces(x.T, y.sharding), f"{y.sharding} misdescribes the shards"


# Shardings that place values alike on the same devices, so that they may share an executable.
SYNONYMS = {
    "class": lambda: [on(auto_mesh([1], "a"), "a"), SingleDeviceSharding(jax.devices()[0])],
    "unit_axis": lambda: [on(auto_mesh([1, 1], "ab"), *spec) for spec in ("a", "b", "ba")],
    "trailing_none": lambda: [on(auto_mesh([2], "a"), "a"), on(auto_mesh([2], "a"), "a", None)],
    "axis_name": lambda: [on(auto_mesh([2], name), name) for name in "ab"],
    "mesh_shape": lambda: [on(auto_mesh([2, 2], "ab"), ("a", "b")), on(auto_mesh([4], "a"), "a")],
    "replicated": lambda: [on(auto_mesh(shape, "ab")) for shape in ([1, 2], [2, 1])],
}


@law(
    PRESERVED,
    synonyms=list(SYNONYMS),
    route=["jit", "eager", "compiled", "out_shardings", "device_put"],
    needs=[has.devices(lambda synonyms: {"class": 1, "unit_axis": 1, "mesh_shape": 4}.get(synonyms, 2))],
    full=[("synonyms", "route")],
    slow=True,
)
def test_an_output_carries_the_callers_own_sharding(synonyms, route):
    """Of several shardings that mean the same, a result has the one of its own call, whatever came before."""
    x = numbered(4, 2)
    every = SYNONYMS[synonyms]()
    f = lambda x: x * 1
    with control("the shardings are equivalent"):
        assert every[0].is_equivalent_to(every[1], 2), "they are not"

    for s in 2 * every:
        if route == "out_shardings":
            y = jax.jit(f, out_shardings=s)(jax.device_put(x, every[0]))
        elif route == "device_put":
            y = jax.device_put(jax.device_put(x, every[0]), s)
        elif route == "compiled":
            y = jax.jit(f).lower(jax.device_put(x, s)).compile()(jax.device_put(x, s))
        else:
            y = (jax.jit(f) if route == "jit" else f)(jax.device_put(x, s))
        assert y.sharding == s, f"the result has {y.sharding}, not {s}"


# Each is a function and the spec of its result, for an array of shape (2, 1, 6) split as (a, None, b).
OPERATIONS = {
    "squeeze": (lambda x: x.squeeze(1), ("a", "b")),
    "expand_dims": (lambda x: x[None], (None, "a", None, "b")),
    "transpose": (lambda x: x.transpose(2, 0, 1), ("b", "a")),
    "sum": (lambda x: x.sum(0), (None, "b")),
    "total": (lambda x: x.sum(), ()),
    "astype": (lambda x: x.astype("int32"), ("a", None, "b")),
    "scalar_first": (lambda x: np.float32(2) * x, ("a", None, "b")),
    "uncommitted_first": (lambda x: jnp.asarray(np.ones((2, 1, 6), "float32")) + x, ("a", None, "b")),
    "zeros_like": (lambda x: jnp.zeros_like(x), ("a", None, "b")),
    "asarray": (lambda x: jnp.asarray(x), ("a", None, "b")),
    "array": (lambda x: jnp.array(x), ("a", None, "b")),
}


@law(PRESERVED, operation=list(OPERATIONS), needs=[has.devices(6)], full=["operation"], slow=True)
def test_a_named_sharding_stays_one(operation):
    """An eager operation on an array with a `NamedSharding` gives one on the same mesh."""
    x = numbered(2, 1, 6)
    mesh = auto_mesh([2, 3], "ab", 1)
    f, spec = OPERATIONS[operation]
    with control("the operation works on one device"):
        want = np.asarray(f(x))

    y = f(jax.device_put(x, on(mesh, "a", None, "b")))

    with subcase("mesh"):
        assert getattr(y.sharding, "mesh", None) == mesh, f"the result has {y.sharding}"
    with subcase("spec"):
        assert y.sharding.is_equivalent_to(on(mesh, *spec), y.ndim), f"the result has {y.sharding.spec}"
    with subcase("shards"):
        assert holdings(y) == pieces(want, y.sharding), f"{y.sharding} does not describe the shards"


CREATORS = {
    "zeros": lambda s: (jnp.zeros((2, 2), device=s), np.zeros((2, 2))),
    "full": lambda s: (jnp.full((2, 2), numbered(2), device=s), np.full((2, 2), numbered(2))),
    "full_like": lambda s: (jnp.full_like(numbered(2, 2), 3, device=s), np.full((2, 2), 3)),
    "eye": lambda s: (jnp.eye(2, device=s), np.eye(2)),
    "arange": lambda s: (jnp.arange(4, device=s), np.arange(4)),
    "array": lambda s: (jnp.array(numbered(2, 2), device=s), numbered(2, 2)),
    "asarray": lambda s: (jnp.asarray(jax.device_put(numbered(2, 2)), device=s), numbered(2, 2)),
    "astype": lambda s: (jnp.astype(jax.device_put(numbered(2, 2)), "int32", device=s), numbered(2, 2)),
    "to_device": lambda s: (jax.device_put(numbered(2, 2)).to_device(s), numbered(2, 2)),
}


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.numpy.zeros.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.numpy.full.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.numpy.array.html",
    ),
    creator=list(CREATORS),
    needs=[has.devices(2), has.api("jax.numpy.array(device)").when(creator=["array", "asarray"])],
    slow=True,
)
def test_new_arrays_go_to_their_device_argument(creator):
    """A function that takes `device=` gives an array with that sharding, and each device its piece."""
    s = on(auto_mesh([2], "a", 1), "a")
    with control("it works on one device"):
        np.testing.assert_array_equal(*CREATORS[creator](jax.devices()[0]))

    got, want = CREATORS[creator](s)

    with subcase("sharding"):
        assert got.sharding.is_equivalent_to(s, got.ndim), f"the result has {got.sharding}"
    with subcase("placement"):
        assert holdings(got) == pieces(want, s), "the result has misplaced values"


@law(
    stated("https://github.com/jax-ml/jax/commit/6b253b2f754588fcb0bd3b9851f7a1e536919094"),
    origin=["second_argument", "constraint", "other_output", "shard_map", "current_mesh", "legacy_mesh"],
    devices=[1, 2],
    needs=[has.api("jax.sharding.AxisType").when(origin="current_mesh")],
    full=[("origin", "devices")],
)
def test_an_output_is_on_the_only_mesh_of_its_program(origin, devices):
    """Wherever a program's mesh comes from, an output with no sharding of its own is on that mesh."""
    x = numbered(2, 2)
    mesh = auto_mesh([devices], "a", 1)
    s = on(mesh, "a")
    placed = jax.device_put(x, s)

    if origin == "second_argument":
        y = jax.jit(lambda x, y: x + y)(jax.device_put(x), placed)
    elif origin == "constraint":
        y = jax.jit(lambda x: jax.lax.with_sharding_constraint(x, s) * 2)(x)
    elif origin == "other_output":
        y = jax.jit(lambda x: (x * 2, x), out_shardings=(None, s))(x)[0]
    elif origin == "shard_map":
        y = jax.jit(shard_map(lambda x: x * 2, mesh, P("a"), P("a")))(x)
    elif origin == "current_mesh":
        with set_mesh(mesh):
            y = jax.jit(lambda: jnp.asarray(x * 2))()
    else:
        with mesh:
            y = pjit(lambda: jnp.asarray(x * 2))()

    with subcase("devices"):
        assert y.sharding.device_set == s.device_set, f"the result is on {y.sharding.device_set}"
    with subcase("mesh"):
        assert devices == 1 or getattr(y.sharding, "mesh", None) == mesh, f"the result has {y.sharding}"
    with subcase("values"):
        np.testing.assert_array_equal(y, x * 2)


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.pmap.html"),
    order=[(1, 0), (2, 0, 1)],
    needs=[has.devices(lambda order: len(order))],
)
def test_pmap_uses_its_devices_in_their_order(order):
    """Member k of a pmap runs on the device at position k of `devices`."""
    x = numbered(len(order), 1)
    devices = [jax.devices()[k] for k in order]

    y = jax.pmap(lambda x: x * 1, devices=devices)(x)

    got = {shard.device: np.asarray(shard.data).item() for shard in y.addressable_shards}
    assert got == {device: k for k, device in enumerate(devices)}, f"the members are on {got}"


# Each returns a sharded array that it did not compute, under the settings of a jit.
PASSED_ON = {
    "closed_over": lambda x, **settings: jax.jit(lambda: x, **settings)(),
    "inner_closure": lambda x, **settings: jax.jit(lambda: jax.jit(lambda: x)(), **settings)(),
    "forwarded": lambda x, **settings: jax.jit(lambda x: x, **settings)(x),
    "forwarded_twice": lambda x, **settings: jax.jit(lambda x: (x, x), **settings)(x)[1],
    "inner_forwarded": lambda x, **settings: jax.jit(lambda x: jax.jit(lambda x: x, **settings)(x))(x),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html"),
    route=list(PASSED_ON),
    needs=[has.devices(2)],
    slow=True,
)
def test_an_array_that_is_only_passed_on_gets_its_out_sharding(route):
    """An argument or a constant that a jit returns as it is keeps its values, and is placed as asked."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)
    with control("the array is placed otherwise"):
        given = jax.device_put(x, on(mesh, "a"))
        s = on(mesh, None, "a")
        assert holdings(given) != pieces(x, s), "it is not"

    y = PASSED_ON[route](given, out_shardings=s)

    assert holdings(y) == pieces(x, s), f"the result has {y.sharding}"


@law(
    invariant("A description of a result says what the result will be."),
    step=["eval_shape", "lowered", "compiled"],
    needs=[has.devices(2), has.api("jax.stages.Compiled.out_info").when(step="compiled")],
)
def test_described_results_carry_their_out_shardings(step):
    """The shapes that a jit gives ahead of time have the shardings that it was asked for, each its own."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)
    want = (on(mesh, "a"), on(mesh, None, "a"))
    f = jax.jit(lambda x: (x * 1, x * 1), out_shardings=want)
    lowered = f.lower(x)

    if step == "eval_shape":
        shapes = f.eval_shape(x)
    else:
        shapes = (lowered if step == "lowered" else lowered.compile()).out_info

    assert tuple(each.sharding for each in shapes) == want, f"the results are described as {shapes}"


@law(
    invariant("Dropping an unused argument or result says nothing about the others."),
    used=[0, 1],
    side=["in_shardings", "out_shardings"],
    needs=[has.devices(2)],
    full=[("used", "side")],
)
def test_an_inner_jit_keeps_the_shardings_of_what_is_used(used, side):
    """When only one argument and result of an inner jit is used, it is placed by its own sharding."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)
    both = on(mesh, "a"), on(mesh, None, "a")
    inner = jax.jit(lambda x, y: (x * 1, y * 1), **{side: both})

    y = jax.jit(lambda x: inner(x, x)[used])(x)

    assert holdings(y) == pieces(x, both[used]), f"the result has {y.sharding}"
