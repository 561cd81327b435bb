"""Each feature of a program, through each route from a function to its result."""

import functools
import inspect
import itertools

import jax
import numpy as np
from jax.experimental import checkify
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from jaxconform import has, invariant, law
from jaxconform.kit.cache import KEEP_EVERYTHING, persistent_cache
from jaxconform.kit.features import FEATURES, contents, split
from jaxconform.kit.memory import can_return_to_host
from jaxconform.kit.programs import reloaded
from jaxconform.kit.settings import configured
from jaxconform.kit.subcases import subcase, subcases

SAME_FUNCTION = invariant("A route changes when and where a function is compiled, not what it means")
SHARDY = "jax_use_shardy_partitioner"
REFS = ["inner_ref", "ref_constant", "ref_beside_constants", "sharded_ref_constant"]
CALLBACKS = ["pure_callback", "ordered_callback", "sharded_callback"]
STATEFUL = [*REFS[1:], *CALLBACKS[1:]]
NEEDS = [
    has.devices(2),
    has.api("jax.sharding.AbstractMesh").when(feature=["abstract_constraint"]),
    has.api("jax.set_mesh").when(feature=["explicit", "explicit_key", "reshard"]),
    has.api("jax.lax.pcast").when(feature=["reduced", "unreduced"]),
    has.memory_kind("pinned_host").when(feature=["host_argument", "host_result"]),
    has.feature("no result in host memory", can_return_to_host).when(feature=["host_result"]),
    has.api("jax.experimental.layout.Layout(major_to_minor)").when(
        feature=["layout_argument", "layout_result"]
    ),
]
# Before mutable arrays were public, they were only meant to be called.
PUBLIC_REFS = has.api("jax.new_ref").when(feature=REFS)


def loaded(compiled):
    if "execution_devices" in inspect.signature(deserialize_and_load).parameters:
        devices = compiled.runtime_executable().local_devices()
        return deserialize_and_load(*serialize(compiled), execution_devices=devices)
    return deserialize_and_load(*serialize(compiled))


def two_calls(f, x):
    """The values, types and places of two results. The second call takes the fast path."""
    # The token of an ordered effect would otherwise pass from one case to another.
    jax.effects_barrier()
    results = [f(x), f(x)]
    jax.effects_barrier()
    facts = lambda y: (repr(y.aval), y.sharding.memory_kind, getattr(y.sharding, "spec", None))
    return contents(results), [facts(y) for y in jax.tree.leaves(results)]


def assert_alike(got, want):
    assert got[0] == want[0], f"the devices hold {got[0]}, not {want[0]}"
    assert got[1] == want[1], f"the results are {got[1]}, not {want[1]}"


@law(
    SAME_FUNCTION,
    feature=FEATURES,
    needs=NEEDS,
    config=KEEP_EVERYTHING,
    full=["feature"],
    slow=True,
)
def test_every_feature_survives_compiling_ahead_of_time(feature):
    """A compiled, loaded or cached executable gives the results of its jit, with their types and places."""
    f, x = FEATURES[feature]()
    with persistent_cache() as folder:
        want = two_calls(f, x)

    with subcase("compiled"):
        g = FEATURES[feature]()[0] if feature in STATEFUL else f
        assert_alike(two_calls(g.lower(x).compile(), x), want)
    # What lives in one process cannot be saved.
    if feature not in STATEFUL + CALLBACKS:
        with subcase("loaded"):
            assert_alike(two_calls(loaded(f.lower(x).compile()), x), want)
    with subcase("cached"), persistent_cache(folder):
        assert_alike(two_calls(*FEATURES[feature]()), want)


@law(
    SAME_FUNCTION,
    feature=[name for name in FEATURES if name not in ["empty", *CALLBACKS, *STATEFUL]],
    partitioner=["default", "other"],
    needs=[
        *NEEDS,
        has.api("jax.new_ref").when(feature=["inner_ref"]),
        has.package("flatbuffers"),
        has.api("jax.sharding.AxisType").when(partitioner=["other"]),
    ],
    valid=lambda feature, partitioner: partitioner == "default" or feature in ("one_device", "sharded"),
    config=lambda partitioner: (
        {} if partitioner == "default" else {SHARDY: not jax.config.values.get(SHARDY)}
    ),
    full=["partitioner"],
    slow=True,
)
def test_every_feature_survives_an_export(feature, partitioner):
    """A serialized export gives the values of its jit, in the same types and on the same devices."""
    from jax import export

    f, x = FEATURES[feature]()
    exported = reloaded(export.export(f)(x))
    placed = jax.device_put(x, split()) if exported.nr_devices > 1 and not isinstance(x, jax.Array) else x

    with subcase("call"):
        for y, z in zip(jax.tree.leaves(exported.call(placed)), jax.tree.leaves(f(x)), strict=True):
            assert contents(y) == contents(z), f"it gives {contents(y)}, not {contents(z)}"
            assert repr(y.aval) == repr(z.aval), f"the type is {y.aval!r}, not {z.aval!r}"
            assert y.sharding.memory_kind == z.sharding.memory_kind, f"it is in {y.sharding.memory_kind}"
    if feature.startswith("host_"):
        with subcase("shardings"):
            listed = exported.in_shardings_jax if feature == "host_argument" else exported.out_shardings_jax
            (got,) = listed(split().mesh)
            assert got.memory_kind == "pinned_host", f"the export lists the memory {got.memory_kind}"


# Each calls a function of one argument from within a transformation that leaves its result alone.
WRAPPERS = {
    "cond": lambda f, x: jax.lax.cond(True, f, f, x),
    "scan": lambda f, x: jax.lax.scan(lambda y, _: (f(x), ()), f(x), length=2)[0],
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
    "vmap": lambda f, x: jax.vmap(lambda _: (f(x), f(x)), out_axes=(None, 0))(np.ones(1))[0],
    "vjp": lambda f, x: jax.vjp(f, x)[0],
    "checkify": lambda f, x: checkify.checkify(f)(x)[1],
}
# JAX refuses these on purpose, each with a message of its own.
REFUSED = {
    "checkpoint": CALLBACKS,
    "vmap": ["layout_result", *REFS],
    "vjp": [*CALLBACKS, *REFS[1:]],
}


@law(SAME_FUNCTION, feature=FEATURES, needs=[*NEEDS, PUBLIC_REFS], full=["feature"], slow=True)
def test_every_feature_can_be_lowered_inside_every_transformation(feature):
    """A function can be lowered from within each transformation, and its results keep their types."""
    f, x = FEATURES[feature]()
    types = lambda traced: [(a.shape, a.dtype, getattr(a, "sharding", None)) for a in traced.jaxpr.out_avals]
    want = types(f.trace(x))

    for name in subcases(name for name in WRAPPERS if feature not in REFUSED.get(name, ())):
        traced = jax.jit(functools.partial(WRAPPERS[name], f)).trace(x)
        assert types(traced) == want, f"the results are {types(traced)}, not {want}"
        traced.lower()


# None of these is meant to change what a correct program computes. Those of a group are turned together.
OPTIONS = {
    "checks": ["jax_enable_checks", "jax_debug_key_reuse", "jax_mutable_array_checks"],
    "leaks": ["jax_check_tracer_leaks"],
    "types": ["jax_enable_x64", "jax_enable_custom_prng", "jax_remove_size_one_mesh_axis_from_type"],
}


@law(
    invariant("These options choose checks and implementations, not meanings"),
    feature=FEATURES,
    needs=[*NEEDS, PUBLIC_REFS],
    full=["feature"],
    slow=True,
)
def test_every_feature_can_be_lowered_under_the_other_value_of_an_option(feature):
    """A correct program can be lowered with the options for checks or for types turned."""
    for group in subcases(OPTIONS):
        f, x = FEATURES[feature]()
        turned = {name: not value for name, value in jax.config.values.items() if name in OPTIONS[group]}
        with configured(**turned):
            f.lower(x)


@law(
    invariant("This option chooses how a constant reaches its executable, not what it is"),
    needs=[has.devices(2), has.option("jax_use_simplified_jaxpr_constants"), has.api("jax.new_ref")],
    env={"JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS": "1"},
    slow=True,
)
def test_every_kind_of_constant_may_become_an_argument():
    """With simplified constants, a function gives what it gives for the constant as an argument."""
    table = np.arange(4096, dtype="float32").reshape(-1, 2)
    constants = {
        "numpy": table,
        "transposed": table.T.copy().T,
        "array": jax.device_put(table),
        "sharded": jax.device_put(table, split("x")),
        "scalar": table[1, 1],
    }
    routes = {
        "jit": lambda f, x: jax.jit(f)(x),
        "compiled": lambda f, x: jax.jit(f).lower(x).compile()(x),
        "nested": lambda f, x: jax.jit(lambda x: jax.lax.cond(x > 0, jax.jit(f), f, x))(x),
        "gradient": lambda f, x: jax.jit(jax.jacfwd(lambda y: y * f(x)))(x),
    }

    for name, route in subcases(itertools.product(constants, routes)):
        got = routes[route](lambda x: x + constants[name], np.float32(1))  # noqa: B023
        np.testing.assert_array_equal(got, np.asarray(constants[name]) + 1, "wrong values")


# Only Shardy has Explicit axes.
ON_AUTO_AXES = [
    "sharded_key",
    "key_result",
    "sharded_constant",
    "unused",
    "repeated",
    "abstract_constraint",
    "collective",
    "empty",
    "sharded_callback",
    "sharded_ref_constant",
]


@law(
    invariant("A partitioner chooses how work is divided, not what it gives"),
    feature=ON_AUTO_AXES,
    needs=[
        has.devices(2),
        has.api("jax.sharding.AxisType"),
        has.option(SHARDY),
        has.api("jax.new_ref").when(feature=["sharded_ref_constant"]),
    ],
    full=["feature"],
    slow=True,
)
def test_every_feature_survives_another_implementation_of_partitioning(feature):
    """GSPMD and Shardy give the same values, in the same types and places."""
    want = two_calls(*FEATURES[feature]())

    with configured(**{SHARDY: not jax.config.values[SHARDY]}):
        got = two_calls(*FEATURES[feature]())

    assert_alike(got, want)
