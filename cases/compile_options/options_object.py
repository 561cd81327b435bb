"""`get_compile_options`, which turns counts, devices and settings into XLA's `CompileOptions`."""

import inspect
import itertools
import re
import tempfile

import jax
import jax.extend.backend
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.cache import use_persistent_cache
from jaxconform.kit.compiler_options import INEXACT, STRICT, fields, first, get_compile_options
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.subcases import subcase, subcases

DOCSTRING = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/compiler.py"
)
AS_ASKED = invariant("An options object must hold what it was asked to hold, and nothing else.")

UNOPTIMIZED = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}

# A config option, a value for it, and the fields that this value sets.
SETTINGS = [
    *[("jax_xla_profile_version", n, {"profile_version": n}) for n in (1, 77)],
    ("jax_disable_most_optimizations", True, UNOPTIMIZED),
    ("jax_compiler_enable_remat_pass", False, {"xla_disable_hlo_passes": "rematerialization"}),
    ("jax_exec_time_optimization_effort", -1.0, {"exec_time_optimization_effort": -1.0}),
    ("jax_memory_fitting_effort", 0.5, {"memory_fitting_effort": 0.5}),
    *[("jax_optimization_level", f"O{n}", {"optimization_level": 10 * n + 9}) for n in range(4)],
    *[("jax_memory_fitting_level", f"O{n}", {"memory_fitting_level": 10 * n + 9}) for n in range(4)],
]

ARGUMENTS = {
    "nothing": lambda: {},
    "backend": lambda: {"backend": jax.devices()[0].client},
    "overrides": lambda: {"env_options_overrides": {"xla_allow_excess_precision": False}},
    "assignment": lambda: {"device_assignment": [[1, 0]]},
    "profile": lambda: {"fdo_profile": b"profile", "detailed_logging": False},
}

FLAGS = {
    "xla_disable_hlo_passes": "algsimp",
    "xla_backend_optimization_level": 1,
    "xla_llvm_disable_expensive_passes": True,
    "xla_dump_max_hlo_modules": 7,
}

# A config option, a value for it, and the flags that it is documented to replace.
REPLACING = {
    "jax_xla_profile_version": (3, []),
    "jax_disable_most_optimizations": (True, ["xla_backend_optimization_level"]),
    "jax_compiler_enable_remat_pass": (False, []),
    "jax_optimization_level": ("O1", []),
    "jax_enable_compilation_cache": (False, []),
}


def assigned_ids(options):
    """Replicas by partitions. The text is the only view of an assignment that every release has."""
    partitions = re.findall(r"Computation ?\d+(?:: |\{)([\d ]+)", repr(options.device_assignment))
    return np.array([ids.split() for ids in partitions], int).T


def partitioner_is_a_choice():
    return "no effect" not in jax.config.meta["jax_use_shardy_partitioner"][2]["help"]


def takes(parameter):
    module = jax.extend.backend if hasattr(jax.extend.backend, "get_compile_options") else jax.lib.xla_bridge
    return parameter in inspect.signature(module.get_compile_options).parameters


@law(DOCSTRING, form=["list", "array", "flat", "devices"])
def test_counts_and_assignment_are_carried(form):
    """The options hold the given replicas and partitions, and the given device for each pair of them."""
    pool = jax.devices()[::-1] if form == "devices" else [5, 2, 7, 0, 3, 9, 1, 8, 4]
    shapes = [(r, p) for r in (1, 2, 3) for p in ([1] if form == "flat" else [1, 2, 3]) if r * p <= len(pool)]
    with control("no assignment is made up"):
        assert get_compile_options(2, 3).device_assignment is None, "there is one"

    for shape in subcases(shapes):
        grid = np.array(pool[: shape[0] * shape[1]]).reshape(shape)
        given = {"list": grid.tolist(), "flat": grid.ravel()}.get(form, grid)
        assigned = get_compile_options(*shape, device_assignment=given)
        with subcase("counts"):
            for options in (get_compile_options(*shape), assigned):
                for part in (options, options.executable_build_options):
                    assert (part.num_replicas, part.num_partitions) == shape, f"the counts are not {shape}"
        with subcase("assignment"):
            want = [[d.id for d in row] for row in grid] if form == "devices" else grid.tolist()
            assert assigned_ids(assigned).tolist() == want, f"{want} became {assigned.device_assignment}"


@law(DOCSTRING, rank=[2, 1])
def test_an_assignment_that_contradicts_the_counts_is_refused(rank):
    """An assignment whose shape is not replicas by partitions gets a ValueError."""
    with control("a matching assignment is accepted"):
        get_compile_options(2, 3, np.arange(6).reshape(2, 3))

    for counts in subcases(itertools.product([1, 2, 3, 4], repeat=2)):
        for shape in itertools.product([1, 2, 3, 4], repeat=rank):
            if (*shape, 1)[:2] != counts and shape != counts[:1]:
                error = error_of(get_compile_options, *counts, np.arange(np.prod(shape)).reshape(shape))
                assert isinstance(error, ValueError), (
                    f"the shape {shape} for the counts {counts} gave {error!r}"
                )


@law(
    DOCSTRING,
    needs=[has.feature("get_compile_options has no such parameter", lambda parameter: takes(parameter))],
    parameter=["fdo_profile", "detailed_logging", "use_spmd_partitioning", "use_auto_spmd_partitioning"],
)
def test_each_argument_sets_its_own_field(parameter):
    """An argument of `get_compile_options` sets the field of its name and no other, in that result alone."""
    name = "xla_detailed_logging" if parameter == "detailed_logging" else parameter
    base = fields(get_compile_options(1, 2))
    value = b"\0profile" if parameter == "fdo_profile" else not base[name]

    for overrides in (None, {}, STRICT):
        got = fields(get_compile_options(1, 2, env_options_overrides=overrides, **{parameter: value}))
        with subcase(f"beside {overrides}"):
            assert got == {**base, name: value}, f"these fields changed: {dict(got.items() - base.items())}"
    with subcase("next call"):
        assert fields(get_compile_options(1, 2)) == base, "the argument stuck"


@law(
    AS_ASKED,
    needs=[has.feature("no automatic SPMD partitioning", lambda: takes("use_auto_spmd_partitioning"))],
)
def test_the_mesh_for_automatic_partitioning_is_carried():
    """With automatic SPMD partitioning on, the options hold the given mesh shape and device ids."""
    with control("there is no mesh by default"):
        assert not get_compile_options(1, 6).executable_build_options.auto_spmd_partitioning_mesh_shape, "one"
    mesh = {
        "auto_spmd_partitioning_mesh_shape": [3, 2],
        "auto_spmd_partitioning_mesh_ids": [5, 0, 1, 4, 3, 2],
    }

    got = get_compile_options(1, 6, use_auto_spmd_partitioning=True, **mesh).executable_build_options

    assert {name: getattr(got, name) for name in mesh} == mesh, "the mesh changed"


@law(
    AS_ASKED,
    needs=[
        has.option("jax_use_shardy_partitioner"),
        has.feature("Shardy is the only partitioner", partitioner_is_a_choice).when(shardy=False),
    ],
    config=lambda shardy: {"jax_use_shardy_partitioner": shardy},
    shardy=[False, True],
)
def test_the_chosen_partitioner_is_carried(shardy):
    """For any counts, SPMD partitioning is on, with the partitioner that was asked for."""
    given = {"use_shardy_partitioner": shardy} if takes("use_shardy_partitioner") else {}
    for counts in subcases([(1, 1), (1, 2), (2, 1), (2, 2)]):
        with control("the partitioner can be read"):
            got = fields(get_compile_options(*counts, **given))
            chosen = got.get("use_shardy_partitioner", got.get("xla_use_shardy"))
            assert chosen is not None, "no such field"

        with subcase("spmd"):
            assert got["use_spmd_partitioning"], f"SPMD partitioning is off for {counts}"
        with subcase("partitioner"):
            assert chosen == shardy, f"the other partitioner is used for {counts}"


@law(AS_ASKED, given=list(ARGUMENTS))
def test_config_options_set_their_own_fields_in_any_pair(given):
    """Each compiler setting in `jax.config` sets its fields and no others, whatever else is set."""
    kwargs = ARGUMENTS[given]()
    before = jax.config.values
    base = fields(get_compile_options(1, 2, **kwargs))

    rows = [row for row in SETTINGS if row[0] in before and row[2].keys() <= base.keys()]
    for pair in itertools.product(rows, repeat=2):
        for name, value, _ in pair:
            jax.config.update(name, value)
        got = fields(get_compile_options(1, 2, **kwargs))
        for name, _, _ in pair:
            jax.config.update(name, before[name])
        wrong = dict(got.items() ^ {**base, **pair[0][2], **pair[1][2]}.items())
        assert not wrong, f"with {[row[:2] for row in pair]} these fields are wrong: {list(wrong)}"


@law(
    stated("https://github.com/jax-ml/jax/issues/37391"),
    needs=[has.option(lambda option: option)],
    env={"XLA_FLAGS": " ".join(f"--{name}={value}" for name, value in FLAGS.items())},
    option=list(REPLACING),
)
def test_config_options_keep_unrelated_flags(option):
    """A setting in `jax.config` leaves in force the `XLA_FLAGS` that it has no reason to replace."""
    value, replaced = REPLACING[option]
    jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())
    backend = jax.devices()[0].client

    for stage in ("by default", f"with {option}"):
        got = fields(get_compile_options(1, 1, backend=backend))
        lost = [name for name in FLAGS.keys() - replaced if str(FLAGS[name]) not in str(got[name])]
        with subcase(stage):
            assert not lost, f"flags lost {stage}: {sorted(lost)}"
        jax.config.update(option, value)


@law(invariant("Two results of a function share no state"))
def test_each_call_gives_options_of_its_own():
    """Changing one `CompileOptions` changes no other, and the overrides stay the caller's."""
    overrides = {**STRICT, "memory_fitting_level": 19}
    with control("the options can be changed"):
        options = get_compile_options(1, 1)
        base = fields(options)
        options.profile_version = 9
        options.executable_build_options.debug_options.xla_dump_hlo_module_re = "changed"
        assert fields(options) != base, "nothing changed"

    get_compile_options(1, 1, env_options_overrides=overrides)
    again = get_compile_options(1, 1)

    with subcase("overrides"):
        assert overrides == {**STRICT, "memory_fitting_level": 19}, f"the caller's dict became {overrides}"
    with subcase("next call"):
        assert fields(again) == base and not again.env_option_overrides, "an earlier call shows in this one"


@law(invariant("A value that Python still holds is not freed"), isolation="fresh")
def test_the_debug_options_outlive_their_compile_options():
    """Debug options keep their values after the `CompileOptions` that they came from is dropped."""
    debug_of = lambda options: options.executable_build_options.debug_options
    with control("they can be read while it is alive"):
        alive = get_compile_options(1, 1)
        want = debug_of(alive).xla_backend_optimization_level

    kept = debug_of(get_compile_options(1, 1))
    others = [get_compile_options(1, 1) for _ in range(20)]
    for other in others:
        debug_of(other).xla_backend_optimization_level = want + 1

    assert kept.xla_backend_optimization_level == want, "the debug options were freed and reused"


@law(
    invariant("A request for little optimisation must be met, unless a more specific one says otherwise."),
    needs=[has.platform("cpu")],
    config={"jax_disable_most_optimizations": True},
)
def test_disabling_most_optimizations_changes_the_code():
    """`jax_disable_most_optimizations` acts as optimisation level 0, unless an option names another level."""

    def residue(options):
        return first(
            jax.jit(lambda x: x * x - np.square(INEXACT[0, 0])).lower(INEXACT).compile(options)(INEXACT)
        )

    jax.config.update("jax_disable_most_optimizations", False)
    with control("optimised code has a fused multiply-add"):
        assert residue(None) != 0, "the oracle is blind here"
    jax.config.update("jax_disable_most_optimizations", True)

    with subcase("setting"):
        assert residue(None) == residue(STRICT) == 0, "the code is still optimised"
    with subcase("option"):
        assert residue({"xla_backend_optimization_level": 2}) != 0, "the setting beat the option"


@law(
    stated("https://docs.jax.dev/en/latest/persistent_compilation_cache.html#additional-caching"),
    needs=[has.option("jax_persistent_cache_enable_xla_caches")],
    isolation="fresh",
)
def test_just_the_named_xla_caches_are_put_in_the_cache_folder():
    """With the persistent cache on, each XLA cache that is named gets a path in its folder."""
    kernels = "xla_gpu_kernel_cache_file"
    tuning = "xla_gpu_per_fusion_autotune_cache_dir"
    folder = use_persistent_cache()

    for named in subcases(("none", kernels, tuning, f"{kernels},{tuning}", "all")):
        jax.config.update("jax_persistent_cache_enable_xla_caches", named)
        got = fields(get_compile_options(1, 1))
        for cache in subcases((kernels, tuning)):
            want = str(folder / cache) if named == "all" or cache in named else ""
            assert got[cache] == want, f"with {named}, {cache} is {got[cache]!r}"
