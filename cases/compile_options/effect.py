"""An accepted option takes effect, by every route, on its own compilation alone."""

import os
import pathlib
import platform
import tempfile

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.cache import use_persistent_cache
from jaxconform.kit.compiler_options import INEXACT, ROUTES, STRICT, first, new_copy, new_probe, usual_result
from jaxconform.kit.control import control
from jaxconform.kit.processes import in_fork
from jaxconform.kit.subcases import subcase, subcases

GUIDE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/controlling-xla.md"
)
JIT_OPTIONS = has.api("jax.jit(compiler_options)")
KEY = "xla_allow_excess_precision"

# An option, a value that is not its default, and a program whose result shows it. On the CPU,
# x * x - c is exact only as a fused multiply-add, and algsimp turns x / 7 into a product.
EFFECTS = {
    "excess_precision": lambda: (KEY, False, new_probe()),
    "backend_level": lambda: (
        "xla_backend_optimization_level",
        0,
        lambda x: x * x - np.square(INEXACT[0, 0]),
    ),
    "disabled_pass": lambda: ("xla_disable_hlo_passes", "algsimp", lambda x: x / 7),
    "max_isa": lambda: ("xla_cpu_max_isa", "SSE4_2", lambda x: x * x - np.square(INEXACT[0, 0])),
}


def run_with(flags, routes, function, options):
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {flags}"
    return [first(ROUTES[route](function, INEXACT, options)(INEXACT)) for route in routes]


def is_x86_with_isa_flag():
    libraries = pathlib.Path(jax.__file__).parents[1].glob("jaxlib/**/xla_extension.so")
    return platform.machine() == "x86_64" and all(b"xla_cpu_max_isa" in f.read_bytes() for f in libraries)


@law(
    stated("https://github.com/openxla/xla/issues/21428", *GUIDE.sources),
    needs=[
        JIT_OPTIONS.when(routes=[("jit", "jit_lowered")]),
        has.platform("cpu").when(option=["backend_level", "disabled_pass", "max_isa"]),
        has.feature("needs x86 and an XLA with xla_cpu_max_isa", is_x86_with_isa_flag).when(option="max_isa"),
    ],
    isolation="fresh",
    slow=True,
    option=list(EFFECTS),
    routes=[("compile", "pmap"), ("jit", "jit_lowered")],
)
def test_an_option_has_the_same_effect_by_every_route(option, routes):
    """An option that is given per compilation does what it does in `XLA_FLAGS`."""
    key, value, function = EFFECTS[option]()
    with control("the flag changes the result"):
        [want] = in_fork(run_with, f"--{key}={value}", ["compile"], function, None)
        assert [want] != run_with("", ["compile"], function, None), "the oracle is blind here"

    got = run_with("", routes, function, {key: value})

    assert got == [want, want], f"{key} gave {got} per compilation and {want} as a flag"


@law(
    invariant("An option of one compilation is more specific than a flag, and says nothing of other flags."),
    env=lambda flag: {"XLA_FLAGS": f"--{KEY}={flag}"},
    flag=[False, True],
    slow=True,
)
def test_options_override_only_the_flags_that_they_name(flag):
    """A per-compilation option beats `XLA_FLAGS`, and other options leave the flag in force."""
    result = lambda options: first(jax.jit(new_probe()).lower(INEXACT).compile(options)(INEXACT))
    flagged = result(None)

    with subcase("named"):
        assert result({KEY: not flag}) != flagged, "the flag beat the option"
    for options in subcases(({}, {KEY: flag}, {"xla_embed_ir_in_executable": True}, None)):
        assert result(options) == flagged, f"the flag was lost with the options {options}"


@law(
    invariant("An accepted option is obeyed, and the one given last is the more specific"),
    needs=[JIT_OPTIONS],
    on_jit=[False, True],
)
def test_compile_options_are_laid_over_those_of_jit(on_jit):
    """`compile` overrides the options of `jit` that it names, and keeps the others."""
    with control("the option changes the result"):
        want = {v: first(ROUTES["compile"](new_probe(), INEXACT, {KEY: v})(INEXACT)) for v in (False, True)}
        assert want[False] != want[True], "the oracle is blind here"
    jitted = jax.jit(new_probe(), compiler_options={KEY: on_jit})
    lowered = jitted.lower(INEXACT)

    for options in ({KEY: not on_jit}, None, {}, {"xla_embed_ir_in_executable": True}, {KEY: not on_jit}):
        got = first(lowered.compile(options)(INEXACT))
        with subcase(f"compile({options})"):
            assert got == want[(options or {}).get(KEY, on_jit)], (
                f"the wrong value won with compile({options})"
            )
    with subcase("jit"):
        assert first(jitted(INEXACT)) == want[on_jit], "compile changed the options of the jit"


SHARED = {
    "lowered": lambda probe, lowered, options: lowered.compile(options),
    "function": lambda probe, lowered, options: jax.jit(probe).lower(INEXACT).compile(options),
    "pmap": lambda probe, lowered, options: jax.pmap(probe).lower(INEXACT).compile(options),
    "jit": lambda probe, lowered, options: jax.jit(probe, compiler_options=options),
    "mixed": lambda probe, lowered, options: lowered.compile(options) if options else jax.jit(probe),
}


@law(
    GUIDE,
    needs=[JIT_OPTIONS.when(shared="jit")],
    slow=True,
    shared=list(SHARED),
    order=[(None, False, True), (False, True, None), (True, None, False), (False, None, True)],
    valid=lambda shared, order: shared in ("lowered", "jit") or order[1] is True or order[0] is None,
    full=[("shared", "order")],
)
def test_options_affect_their_own_compilation_alone(shared, order):
    """Compilations of one function or one `Lowered` each follow their own options, in any order."""
    default = usual_result()
    probe = new_probe()
    lowered = jax.jit(probe).lower(INEXACT)

    for value in order * 2:
        function = SHARED[shared](probe, lowered, None if value is None else {KEY: value})
        for call in ("first", "second"):
            strict = first(function(INEXACT)) != default
            assert strict == (value is False), f"the {call} call with {KEY}={value} has the wrong precision"


@law(GUIDE, needs=[JIT_OPTIONS.when(route="jit")], isolation="fresh", route=["compile", "jit"])
def test_options_take_effect_with_the_persistent_cache_on(route):
    """With the persistent cache on, a new function follows its own options, whatever is on disk."""
    use_persistent_cache()
    default = first(jax.jit(new_probe())(INEXACT))

    for value in (False, True, False, True):
        got = first(ROUTES[route](new_probe(), INEXACT, {"xla_dump_max_hlo_modules": 5, KEY: value})(INEXACT))
        assert (got == default) == value, f"{KEY}={value} has the wrong precision"


@law(GUIDE, needs=[JIT_OPTIONS, has.spare_devices()])
def test_options_of_a_jit_hold_for_each_of_its_compilations():
    """A jit compiles with its options again for a new shape, and after its caches were cleared."""
    default = usual_result()
    jitted = jax.jit(new_probe(), compiler_options=STRICT)

    arguments = {"first": INEXACT, "shape": INEXACT[0], "device": jax.device_put(INEXACT, jax.devices()[-1])}
    for change, x in arguments.items():
        got = first(jitted(x))
        with subcase(change):
            assert got != default, f"the options were lost for the shape {x.shape}"
    jitted.clear_cache()
    with subcase("cleared"):
        assert first(jitted(INEXACT)) != default, "the options were lost with the cache"
    with subcase("traced"):
        assert first(jitted.trace(INEXACT).lower().compile()(INEXACT)) != default, "trace lost the options"


@law(
    invariant("A function does not change its arguments, and reads them when it is called"),
    needs=[JIT_OPTIONS.when(route=["jit", "jit_lowered"])],
    route=list(ROUTES),
)
def test_the_dict_of_options_stays_the_callers(route):
    """JAX neither changes the dict of options nor follows later changes to it."""
    default = usual_result()
    given = dict(STRICT) if route == "pmap" else {**STRICT, "fdo_profile": b""}
    if "jax_optimization_level" in jax.config.values:
        given["optimization_level"] = 29
    options = dict(given)
    probe = new_probe()

    ROUTES[route](new_copy(), INEXACT, options)(INEXACT)
    with subcase("unchanged"):
        assert options == given, f"the caller's dict became {options}"
    earlier = ROUTES[route](probe, INEXACT, options)
    options[KEY] = True
    later = first(ROUTES[route](probe, INEXACT, options)(INEXACT))
    with subcase("read again"):
        assert later == default, "the dict was not read again"
    with subcase("not followed"):
        assert first(earlier(INEXACT)) != default, "a later change to the dict took effect"


@law(GUIDE, needs=[JIT_OPTIONS.when(route=["jit", "jit_lowered"])], route=list(ROUTES))
def test_a_dump_goes_to_the_folder_of_its_own_compilation(route):
    """`xla_dump_to` dumps a function that was compiled before, and no later one."""
    probe = new_copy()
    folders = [tempfile.mkdtemp(), tempfile.mkdtemp()]
    ROUTES[route](probe, INEXACT, None)(INEXACT)

    for folder in folders:
        ROUTES[route](probe, INEXACT, {"xla_dump_to": folder})(INEXACT)
        with subcase("own folder"):
            assert os.listdir(folder), "nothing was dumped"
    before = [os.listdir(folder) for folder in folders]
    np.asarray(jax.jit(new_copy())(INEXACT))
    with subcase("later compilation"):
        assert [os.listdir(folder) for folder in folders] == before, "another compilation was dumped too"
