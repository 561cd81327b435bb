"""Scopes that change what a warm function must do."""

import concurrent.futures
import contextlib

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.events import staging_work
from jaxconform.kit.history import STAGERS, jaxpr_text
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.memory import computed_on, has_compute_on_context
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.settings import configured
from jaxconform.kit.subcases import subcase

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")


def tagged(**tags):
    from jax.experimental.xla_metadata import set_xla_metadata

    return set_xla_metadata(**tags)


SCOPES = {
    "matmul_precision": lambda i: jax.default_matmul_precision(["tensorfloat32", "highest"][i]),
    "metadata_value": lambda i: tagged(first="same", second="ab"[i]),
    "metadata_name": lambda i: tagged(**{"ab"[i]: "same"}),
    "compute_on": lambda i: computed_on(["device", "device_host"][i]),
    "mesh_name": lambda i: set_mesh(explicit_mesh([1], "ab"[i])),
    "mesh_type": lambda i: set_mesh([auto_mesh, explicit_mesh][i]([1], "a")),
    "legacy_mesh": lambda i: auto_mesh([1], "ab"[i]),
}
SCOPE_NEEDS = [
    has.api("jax.experimental.xla_metadata").when(scope=["metadata_value", "metadata_name"]),
    has.feature("compute_on is no context manager", has_compute_on_context).when(scope=["compute_on"]),
    has.api("jax.sharding.AxisType").when(scope=["mesh_name", "mesh_type"]),
]


@law(
    stated("https://github.com/jax-ml/jax/commit/a144eb234b7bd0286be2914c8c8d36ece3e564b5"),
    scope=list(SCOPES),
    entry=["call", "lower"],
    needs=SCOPE_NEEDS,
    full=[("scope", "entry")],
)
def test_each_scope_gets_one_trace_of_its_own(scope, entry):
    """A function is traced again in a scope of another value, and not in one of a value seen before."""
    traces = []
    counts = []

    def noted(x):
        traces.append(x)
        return x

    f = jax.jit(noted)
    call = f if entry == "call" else f.lower

    for value in [0, 1, 0, 1]:
        with SCOPES[scope](value):
            call(np.float32(1))
        counts.append(len(traces))

    with control("the first call is traced"):
        assert counts[0] == 1, counts
    with subcase("other value"):
        assert counts[1] == 2, "a trace made in one scope is used in another"
    with subcase("earlier value"):
        assert counts[3] == counts[1], "coming back to a scope traces again"


@law(
    stated("https://github.com/jax-ml/jax/commit/46ff8e35984b77334c22250f64b05ea693282ecc"),
    needs=[has.api("jax.make_user_context")],
    isolation="fresh",
)
def test_user_contexts_are_in_the_keys():
    """Called or staged, a function sees the current value of each context from `make_user_context`."""
    first = jax.make_user_context(0)
    second = jax.make_user_context(0)
    f = jax.jit(lambda x: x + (first.value + 10 * second.value))
    with control("the defaults are seen"):
        assert f(0) == 0, f(0)

    for a, b in [(1, 0), (0, 1), (2, 1), (1, 0), (0, 0)]:
        with first(a), second(b):
            result = int(f(0))
            text = jaxpr_text(f, 0)
        with subcase(f"call under {a} and {b}"):
            assert result == a + 10 * b, f"a call ignores the contexts {a} and {b}"
        with subcase(f"trace under {a} and {b}"):
            assert f" {a + 10 * b}" in text, f"a trace ignores the contexts {a} and {b}"


@law(
    NO_HISTORY,
    scope=["default_device", "default_device_option", "set_mesh", "legacy_mesh"],
    argument=["none", "numpy", "uncommitted"],
    needs=[has.devices(3), has.api("jax.sharding.AxisType").when(scope=["set_mesh"])],
    full=["scope"],
    share=0.7,
    slow=True,
)
def test_results_land_on_the_current_devices(scope, argument):
    """A warm function runs on the devices that the enclosing scope names now."""
    x = {"none": None, "numpy": np.ones(6, "float32"), "uncommitted": jax.device_put(np.ones(6, "float32"))}
    made = lambda x: np.zeros(6) if x is None else x * 1
    if scope in ("set_mesh", "legacy_mesh"):
        f = jax.jit(lambda x: jax.lax.with_sharding_constraint(made(x), P("a")))
    else:
        f = jax.jit(made)
    enter = {
        "default_device": lambda i: jax.default_device(jax.devices()[i]),
        "default_device_option": lambda i: configured(jax_default_device=jax.devices()[i]),
        "set_mesh": lambda i: set_mesh(auto_mesh([3], "a", shift=-i)),
        "legacy_mesh": lambda i: auto_mesh([3], "a", shift=-i),
    }

    with enter[scope](0):
        f(x[argument])
    for i in [1, 2, 0, 1]:
        with enter[scope](i):
            shards = f(x[argument]).addressable_shards
        first = min(shards, key=lambda shard: shard.index[0].start or 0).device
        assert first == jax.devices()[i], f"the result starts on {first}, not on device {i} as asked"


@law(
    NO_HISTORY,
    mapper=["vmap", "pmap", "shard_map"],
    stager=["jit", "checkpoint", "cond"],
    needs=[has.devices(2).when(mapper=["pmap", "shard_map"])],
)
def test_traces_follow_the_enclosing_axis(mapper, stager):
    """A function that asks for the size of a named axis is traced for each size."""
    f = STAGERS[stager](lambda x: jnp.zeros(jax.lax.psum(1, "i")))
    mapped = {
        "vmap": lambda n: jax.vmap(f, axis_name="i"),
        "pmap": lambda n: jax.pmap(f, axis_name="i"),
        "shard_map": lambda n: shard_map(f, auto_mesh([n], "i"), P("i"), P("i"), check=False),
    }
    size = lambda n: jax.eval_shape(mapped[mapper](n), np.ones(n, "float32")).size

    with control("the size of the axis shows in the result"):
        assert size(1) == 1, size(1)
    assert size(2) == 4, "a trace made for an axis of size 1 is used for one of size 2"


@law(NO_HISTORY, first=["main", "other"], env={"JAX_NUMPY_RANK_PROMOTION": None})
def test_threads_keep_their_own_options(first):
    """An option set by a context manager in one thread does not reach another through a cache."""
    f = jax.jit(lambda x: x + x[None])
    call = lambda: type(result_or_error(f, np.ones(2, "float32"))) is str

    with concurrent.futures.ThreadPoolExecutor(1) as pool, jax.numpy_rank_promotion("raise"):
        with control("the option is local to this thread"):
            assert pool.submit(lambda: jax.config.jax_numpy_rank_promotion).result() != "raise", "it is not"
        threads = {"main": call, "other": lambda: pool.submit(call).result()}
        for name in [first, "main", "other", "main"]:
            assert threads[name]() == (name == "main"), f"the {name} thread follows the other's option"


@law(
    stated("https://github.com/jax-ml/jax/commit/3aa55992fe374987ff3701b69d6814c007c37bb3"),
    change=["argument", "mesh", "set_mesh"],
    needs=[has.devices(2), has.api("jax.set_mesh").when(change=["set_mesh"])],
)
def test_other_devices_need_no_new_trace(change):
    """Moving a call to other devices in the same arrangement compiles it again, but does not trace it."""
    traces = []

    def noted(x):
        traces.append(x)
        return x * 1

    f = jax.jit(noted)

    def call(i):
        mesh = auto_mesh([2], "a", shift=i)
        x = jax.device_put(
            np.ones(2), jax.devices()[i] if change == "argument" else NamedSharding(mesh, P("a"))
        )
        with set_mesh(mesh) if change == "set_mesh" else contextlib.nullcontext():
            return staging_work(f, x).count("compiled")

    with control("the first call is traced and compiled"):
        assert (call(0), len(traces)) == (1, 1), traces
    compilations = call(1)
    with subcase("executable"):
        assert compilations == 1, "the executable for one set of devices is used for another"
    with subcase("trace"):
        assert len(traces) == 1, "the function is traced again for other devices"
