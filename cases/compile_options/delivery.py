"""What the backend's client is asked to compile with."""

import inspect
import re

import jax
import numpy as np
from jax.experimental import io_callback
from jax.experimental.pjit import pjit
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import (
    INEXACT,
    ROUTES,
    STRICT,
    compiler_requests,
    fields,
    get_compile_options,
    new_copy,
)
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcase, subcases

GUIDE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/controlling-xla.md"
)
CONFIG = stated("https://docs.jax.dev/en/latest/config_options.html")
JIT_OPTIONS = has.api("jax.jit(compiler_options)")

# One option of each type, with the values that a careless `if value` or `str(value)` would spoil.
ASSORTED = {
    "xla_allow_excess_precision": False,
    "xla_embed_ir_in_executable": True,
    "xla_dump_max_hlo_modules": 0,
    "xla_gpu_auto_spmd_partitioning_memory_budget_ratio": 0.5,
    "xla_dump_hlo_module_re": "Mixed Case,=",
    "xla_dump_hlo_pass_re": "",
}

JITS = {
    "plain": lambda f, x, **kw: jax.jit(f, **kw)(x),
    "pjit": lambda f, x, **kw: pjit(f, **kw)(x),
    "static": lambda f, x, **kw: jax.jit(lambda n, y: f(y) * n, static_argnums=0, **kw)(1, x),
    "keyword": lambda f, x, **kw: jax.jit(f, **kw)(x=x),
    "donating": lambda f, x, **kw: jax.jit(f, donate_argnums=0, **kw)(x),
    "inline": lambda f, x, **kw: jax.jit(f, inline=True, **kw)(x),
    "keep_unused": lambda f, x, **kw: jax.jit(f, keep_unused=True, **kw)(x),
    "no_arguments": lambda f, x, **kw: jax.jit(lambda: f(jax.numpy.ones(3)), **kw)(),
    "in_shardings": lambda f, x, **kw: jax.jit(f, in_shardings=x.sharding, **kw)(x),
    "out_shardings": lambda f, x, **kw: jax.jit(f, out_shardings=x.sharding, **kw)(x),
    "callback": lambda f, x, **kw: jax.jit(lambda y: io_callback(np.negative, y, f(y)), **kw)(x),
    "decorator": lambda f, x, **kw: jax.jit(**kw)(f)(x),
}

# A config option, a value for it, the field that it sets, and the value of that field.
SETTINGS = {
    "jax_xla_profile_version": (1, "profile_version", 1),
    "jax_disable_most_optimizations": (True, "xla_backend_optimization_level", 0),
    "jax_compiler_enable_remat_pass": (False, "xla_disable_hlo_passes", "rematerialization"),
    "jax_optimization_level": ("O1", "optimization_level", 19),
    "jax_memory_fitting_level": ("O3", "memory_fitting_level", 39),
    "jax_exec_time_optimization_effort": (-0.5, "exec_time_optimization_effort", -0.5),
    "jax_memory_fitting_effort": (0.25, "memory_fitting_effort", 0.25),
}

# An effort option, its value in `jax.config`, and values per compilation. Zero must count as a value.
EFFORTS = {
    "optimization_level": ("O1", [39, 0]),
    "memory_fitting_level": ("O1", [39, 0]),
    "exec_time_optimization_effort": (0.5, [-0.25, 0.0]),
    "memory_fitting_effort": (0.5, [-0.25, 0.0]),
}


def readable(option):
    return not option.endswith("_level") or "optimization_level" in fields(get_compile_options(1, 1))


READABLE = has.feature("effort levels cannot be read back in this release", readable)


def request_for(prepare, options):
    with compiler_requests() as seen:
        prepare(new_copy(), INEXACT, options)(INEXACT)
    return seen[-1]


def takes_no_function():
    return inspect.signature(jax.jit).parameters["fun"].default is not inspect.Parameter.empty


@law(GUIDE, needs=[JIT_OPTIONS.when(route=["jit", "jit_lowered"])], route=list(ROUTES))
def test_options_arrive_as_they_were_given(route):
    """The compiler gets each option with its value and type, and no other option."""
    with control("a plain compilation overrides nothing"):
        assert not request_for(ROUTES[route], None).env_option_overrides, "it has overrides"

    got = request_for(ROUTES[route], ASSORTED)

    overrides = sorted(got.env_option_overrides)
    assert repr(overrides) == repr(sorted(ASSORTED.items())), f"the compiler got {overrides}"


@law(
    invariant("An accepted option is obeyed"),
    needs=[JIT_OPTIONS.when(route="jit"), has.platform("cpu")],
    route=["compile", "jit"],
)
def test_a_profile_arrives_in_its_own_field(route):
    """`fdo_profile` reaches the compiler as its profile, beside the other options."""
    with control("there is no profile by default"):
        assert not fields(request_for(ROUTES[route], None))["fdo_profile"], "there is one"

    got = request_for(ROUTES[route], {"fdo_profile": b"\0profile", **STRICT})

    with subcase("profile"):
        assert fields(got)["fdo_profile"] == b"\0profile", "the profile did not arrive"
    with subcase("other options"):
        assert dict(got.env_option_overrides) == STRICT, "the other options changed"


@law(
    GUIDE,
    needs=[
        JIT_OPTIONS,
        has.feature("jit cannot be called without a function", takes_no_function).when(kind="decorator"),
    ],
    full=[("kind", "devices")],
    valid=lambda kind, devices: (
        devices == 1 or kind in ("plain", "in_shardings", "out_shardings", "donating")
    ),
    kind=list(JITS),
    devices=[1, 2],
    slow=True,
)
def test_options_combine_with_every_other_argument_of_jit(kind, devices):
    """A jit passes its options on whatever else it is given, after the same jit ran without them."""
    probe = new_copy()
    place = lambda: jax.device_put(INEXACT, NamedSharding(auto_mesh([devices], ["i"]), P(None, "i")))
    with control("the compilation is seen"), compiler_requests() as seen:
        jax.block_until_ready(JITS[kind](probe, place()))
        assert seen, "none was seen"

    with compiler_requests() as seen:
        jax.block_until_ready(JITS[kind](probe, place(), compiler_options=STRICT))

    assert [dict(request.env_option_overrides) for request in seen] == [STRICT], "the options did not arrive"


@law(
    CONFIG,
    needs=[has.option(lambda option: option), READABLE, JIT_OPTIONS.when(route="jit")],
    config=lambda option: {option: SETTINGS[option][0]},
    full=["option"],
    option=list(SETTINGS),
    route=["compile", "jit", "pmap"],
)
def test_config_options_reach_the_compiler(option, route):
    """A compiler setting in `jax.config` reaches the compiler, with or without other options."""
    _, name, want = SETTINGS[option]
    requests = [request_for(ROUTES[route], options) for options in (None, STRICT)]

    plain, beside = (fields(request)[name] for request in requests)
    with subcase("alone"):
        assert plain == want, f"{name} is {plain} without compiler_options, not {want}"
    with subcase("beside options"):
        assert beside == want, f"{name} is {beside} with compiler_options, not {want}"


@law(
    invariant("An option of one compilation is more specific than one of the process."),
    needs=[has.option(lambda option: f"jax_{option}"), READABLE],
    config=lambda option: {f"jax_{option}": EFFORTS[option][0]},
    option=list(EFFORTS),
    route=["compile", "jit"],
)
def test_an_effort_option_beats_its_config_option(option, route):
    """An effort that is given per compilation replaces that of `jax.config`, and changes no other."""
    base = fields(request_for(ROUTES[route], None))

    for value in subcases(EFFORTS[option][1]):
        request = request_for(ROUTES[route], {option: value, **STRICT})
        changed = dict(fields(request).items() - base.items())
        with subcase("effort"):
            assert changed == {option: value}, f"{option}={value} changed {changed}"
        with subcase("other options"):
            assert dict(request.env_option_overrides) == STRICT, "the other options changed"


@law(
    GUIDE,
    needs=[has.api("jax.CompilerEffortLevel")],
    option=["optimization_level", "memory_fitting_level"],
    route=["jit", "compile"],
)
def test_an_effort_level_may_be_given_by_name(option, route):
    """An effort level means the same as a member of `CompilerEffortLevel` and as that member's name."""
    with control("the level can be read"):
        assert option in fields(request_for(ROUTES[route], None)), "it cannot"

    for level in subcases(
        (jax.CompilerEffortLevel.O0, jax.CompilerEffortLevel.O3), name=lambda level: level.name
    ):
        got = [fields(request_for(ROUTES[route], {option: given}))[option] for given in (level, level.name)]
        assert got == [level.value] * 2, f"{level} arrived as {got}"


@law(
    invariant("A program runs on the devices of its mesh, in that order"),
    needs=[has.devices(lambda shape: int(np.prod(shape)))],
    full=[("shape", "options")],
    shape=[(1, 1), (2, 1), (2, 2), (2, 3)],
    options=[False, True],
)
def test_the_compiler_gets_the_devices_of_the_mesh_in_order(shape, options):
    """A sharded jit compiles one replica, with a partition for each device of the mesh in order."""
    mesh = auto_mesh(shape, ["i", "j"], shift=1)
    x = jax.device_put(np.ones((6, 6), np.float32), NamedSharding(mesh, P("j", "i")))
    with control("the compilation is seen"), compiler_requests() as seen:
        jax.jit(new_copy()).lower(x).compile(STRICT if options else None)
        [request] = seen

    ids = re.findall(r"Computation ?\d+(?:: |\{)(\d+)", repr(request.device_assignment))
    with subcase("counts"):
        assert (request.num_replicas, request.num_partitions) == (1, mesh.size), "the counts are wrong"
    with subcase("devices"):
        assert [int(n) for n in ids] == [d.id for d in mesh.devices.flat], f"the devices are {ids}"


@law(
    invariant("An effect's token is no argument of the user's, so it cannot shift the others"),
    devices=[1, 2],
    ordered=[False, True],
)
def test_sharding_propagation_is_allowed_where_no_sharding_was_given(devices, ordered):
    """The compiler may choose the sharding of just those outputs that have none, tokens aside."""
    sharding = NamedSharding(auto_mesh([devices], ["i"]), P(None, "i"))

    def function(x):
        io_callback(lambda: None, None, ordered=ordered)
        return x * 1, x * 1, x * 1

    with control("the compilation is seen"), compiler_requests() as seen:
        jax.jit(function, in_shardings=sharding, out_shardings=(None, sharding, None)).lower(
            INEXACT
        ).compile()
        [request] = seen

    got = list(request.executable_build_options.allow_spmd_sharding_propagation_to_output)
    assert got == [False] * ordered + [True, False, True], f"propagation to the outputs is {got}"


@law(CONFIG, config=lambda least: {"jax_compiler_detailed_logging_min_ops": least}, least=[1, 20, 1000])
def test_detailed_logging_is_for_large_modules(least):
    """The compiler logs in detail just for modules with more operations than the configured number."""
    with control("compilations are seen"), compiler_requests() as seen:
        for size in (1, 40):
            jax.jit(lambda x, size=size: sum([x] * size, x)).lower(INEXACT).compile()
        small, large = (fields(request)["xla_detailed_logging"] for request in seen)

    assert (small, large) == (least < 2, least < 40), f"it is {small} for 1 addition and {large} for 40"
