"""Every config option of the JAX under test, against warm and cold caches."""

import enum
import functools
import re

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law, swept
from jaxconform.kit.cache import KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.subcases import subcase

LEFT_ALONE = [
    # These choose backends, reach other hosts, or start the profiler.
    "platform|backend|pjrt|visible_devices|mock_|num_cpu_devices|async_dispatch|sort_devices|pgle",
    "cross_host|between_hosts|distributed|mtls|topology|gloo|collectives_impl|recoverab|preemption|proxy",
    # These act on the whole process, and some end it.
    "logging|_guard",
    # These are about the caches themselves.
    "compilation_cache|persistent_cache|cache_key|no_tracing",
    # No function runs under this one, in the few releases that have it.
    "sharding_in_types",
]
# Free text has no "other value" to try, and may name a path or an address.
OPTIONS = swept(
    name
    for name in sorted(jax.config.values)
    if jax.config.meta[name][0] is not str and not re.search("|".join(LEFT_ALONE), name)
)


def other(option, value):
    """Another value that the option takes."""
    details = jax.config.meta[option][2]
    if details.get("enum_values"):
        choices = details["enum_values"]
    elif isinstance(value, enum.Enum):
        choices = type(value)
    elif value is None or isinstance(value, bool):
        choices = [False, True]
    else:
        choices = [value + 1]
    return [choice for choice in choices if choice != value][-1]


# Small, and apart, so that an option which makes one of them raise hides nothing in the others.
PROBES = [
    lambda x: (x @ x, jnp.log(x) / x, jnp.zeros(1, "float64"), jax.lax.neg(2.0), jax.random.PRNGKey(0)),
    lambda x: (x + np.ones(2, "int8"), x.astype("float16").sum(dtype="float16"), x[5]),
    lambda x: [jax.random.gumbel(key) for key in 2 * [jax.random.key(0)]],
    lambda x: jax.random.split(np.zeros(2, "uint32")),
    lambda x: jax.vjp(jax.checkpoint(jax.nn.softmax), jax.lax.scan(lambda c, y: (c, y), 0, x)[1])[0],
]


def trace(f):
    try:
        return re.sub(r"0x\w+", "", str(jax.make_jaxpr(lambda x: jax.jit(f)(x))(np.ones((2, 2), "float32"))))
    except Exception as error:
        return type(error).__name__


@functools.cache
def usual_traces():
    """What the probes trace to on empty caches, with no option changed."""
    jax.clear_caches()
    return [trace(f) for f in PROBES]


@law(
    invariant("A cache may save work, but not change what a call does."),
    option=OPTIONS,
    config=lambda option: {option: jax.config.values[option]},
    slow=True,
    env={"JAX_DEFAULT_PRNG_IMPL": None, "JAX_NUMPY_RANK_PROMOTION": None, "PYTHONWARNINGS": None},
)
def test_options_that_change_a_trace_are_in_the_keys(option):
    """An option that changes what functions trace to is noticed by the trace and dispatch caches."""
    with control("the probes can be traced"):
        assert all("lambda" in text for text in usual_traces()), usual_traces()
    value = jax.config.values[option]
    seen = []
    jax.clear_caches()
    jax.config.update(option, other(option, value))
    changed = [trace(probe) for probe in PROBES]
    jax.config.update(option, value)
    with subcase("trace cache"):
        assert [trace(probe) for probe in PROBES] == usual_traces(), f"a trace outlives a change of {option}"
    if changed != usual_traces():

        def noted(x):
            seen.append(x)
            return x

        with subcase("dispatch cache"):
            f = jax.jit(noted)
            f(1)
            jax.config.update(option, other(option, value))
            f(1)
            assert len(seen) == 2, f"a warm call is not traced again after {option} changes"


@law(
    invariant("If an option changes the executable, a warm call must not keep the old one."),
    option=OPTIONS,
    config=lambda option: {**KEEP_EVERYTHING, option: jax.config.values[option]},
    slow=True,
)
def test_options_that_change_an_executable_are_in_the_keys(option):
    """A warm call under a changed option asks for the executable that a cold call asks for."""
    f = jax.jit(lambda x: x)
    counts = []
    change = lambda: jax.config.update(option, other(option, jax.config.values[option]))
    with persistent_cache() as folder:  # Its entries tell which executables were asked for.
        for step in (jax.clear_caches, change, jax.clear_caches):
            step()
            result_or_error(f, 1.0)
            counts.append(len(entries(folder)))

    with control("the first call leaves an entry"):
        assert counts[0] == 1, counts
    assert counts[2] == counts[1], f"a warm call keeps its executable after {option} changes"


@law(
    invariant("These options change programs that are too costly to trace for every option."),
    option=[
        "jax_threefry_partitionable",
        "jax_threefry_gpu_kernel_lowering",
        "jax_auto_pcast",
        "jax_remove_size_one_mesh_axis_from_type",
        "jax_use_direct_linearize",
        "jax_custom_vjp3",
        "jax_remat3",
        "jax_error_checking_behavior_oob",
        "jax_use_simplified_jaxpr_constants",
        "jax_embedded_constants_max_bytes",
    ],
    needs=[has.option(lambda option: option)],
    config=lambda option: {option: jax.config.values[option]},
    full=["option"],
)
def test_options_for_meshes_derivatives_and_constants_are_in_the_keys(option):
    """A warm function is traced again after a change to how such programs are staged."""
    traces = []

    def noted(x):
        traces.append(x)
        return x

    f = jax.jit(noted)
    with control("the function is traced once"):
        f(1)
        f(1)
        assert len(traces) == 1, traces

    jax.config.update(option, other(option, jax.config.values[option]))
    f(1)
    assert len(traces) == 2, f"a warm call is not traced again after {option} changes"
