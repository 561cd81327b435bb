"""What `compiler_options` refuses."""

import jax
import numpy as np

from jaxconform import has, invariant, law, observed, stated
from jaxconform.kit.cache import entries, use_persistent_cache
from jaxconform.kit.compiler_options import INEXACT, ROUTES, STRICT, get_compile_options, new_copy, new_probe
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.subcases import subcases

GUIDE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/controlling-xla.md"
)
JIT_OPTIONS = has.api("jax.jit(compiler_options)").when(route=["jit", "jit_lowered"])

NOT_DICTS = {
    "CompileOptions": lambda: get_compile_options(num_replicas=1, num_partitions=1),
    "pairs": lambda: list(STRICT.items()),
    "flag_string": lambda: "--xla_allow_excess_precision=false",
}

# An option, a value that it takes, and one that it does not.
VALUES = {
    "word_for_bool": ("xla_embed_ir_in_executable", True, "perhaps"),
    "empty_for_bool": ("xla_embed_ir_in_executable", False, ""),
    "two_for_bool": ("xla_embed_ir_in_executable", True, 2),
    "word_for_int": ("xla_dump_max_hlo_modules", 1, "many"),
    "fraction_for_int": ("xla_dump_max_hlo_modules", 1, 1.5),
    "overflow_for_int": ("xla_dump_max_hlo_modules", 1, 2**32 + 1),
    "word_for_float": ("xla_gpu_auto_spmd_partitioning_memory_budget_ratio", 0.5, "half"),
    "number_for_string": ("xla_dump_hlo_module_re", "3", 3),
    "word_for_enum": ("xla_step_marker_location", "STEP_MARK_NONE", "NOWHERE"),
    "number_for_enum": ("xla_step_marker_location", "STEP_MARK_NONE", 999),
}

# An option, and two values that Python calls equal.
TWINS = {
    "one_for_true": ("xla_embed_ir_in_executable", True, 1),
    "true_for_one": ("xla_dump_max_hlo_modules", 1, True),
    "float_for_int": ("xla_dump_max_hlo_modules", 1, 1.0),
}


def attempt(prepare, function, options):
    return error_of(lambda: prepare(function, INEXACT, options)(INEXACT))


@law(
    observed("Nothing says which error an argument of the wrong type gets."),
    needs=[JIT_OPTIONS],
    route=["compile", "jit"],
    given=list(NOT_DICTS),
)
def test_options_that_are_no_dict_get_a_clear_error(route, given):
    """`compiler_options` of another type than a dict is accepted, or gets a TypeError or ValueError."""
    with control("a dict is accepted"):
        ROUTES[route](new_copy(), INEXACT, STRICT)(INEXACT)
        options = NOT_DICTS[given]()

    error = attempt(ROUTES[route], new_copy(), options)

    assert isinstance(error, TypeError | ValueError | None), f"an internal error escaped: {error!r}"


@law(GUIDE, needs=[JIT_OPTIONS], full=[("route", "earlier")], route=list(ROUTES), earlier=["none", "valid"])
def test_unknown_options_are_refused_by_name(route, earlier):
    """An unknown key raises an error that names it, whatever its value, its neighbours and earlier calls."""
    probe = new_copy()
    with control("known options are accepted"):
        for options in (None, STRICT):
            ROUTES[route](probe if earlier == "valid" else new_copy(), INEXACT, options)(INEXACT)

    unknown = [
        ("no_such_option", {"no_such_option": True}),
        ("xla_typo", {"xla_typo": False}),
        ("xla_typo", {**STRICT, "xla_typo": 1}),
        ("xla_gpu_typo", {"xla_gpu_typo": 0, **STRICT}),
        ("num_replicas", {"num_replicas": 1}),
        ("--xla_dump_to", {"--xla_dump_to": ""}),
        ("XLA_DUMP_TO", {**STRICT, "XLA_DUMP_TO": ""}),
        ("jax_enable_x64", {"jax_enable_x64": False, **STRICT}),
    ]
    for key, options in subcases(unknown, name=lambda each: each[0]):
        error = attempt(ROUTES[route], probe, options)
        assert error is not None, f"unknown option accepted: {options}"
        assert key in str(error), f"the error does not name {key}: {error!r}"


@law(GUIDE, needs=[JIT_OPTIONS], isolation="fresh", route=["compile", "jit"])
def test_unknown_options_are_refused_despite_the_persistent_cache(route):
    """An entry on disk for the same program does not let an unknown or invalid option through."""
    folder = use_persistent_cache()
    with control("the program is in the persistent cache"):
        for options in (None, STRICT):
            ROUTES[route](new_copy(), INEXACT, options)(INEXACT)
        assert entries(folder, "lambda"), "no entry was written"

    for options in subcases(
        ({"xla_typo": False}, {**STRICT, "typo": 1}, {"xla_allow_excess_precision": "no way"}),
        name=lambda options: ", ".join(options),
    ):
        assert attempt(ROUTES[route], new_copy(), options), f"accepted thanks to the cache: {options}"


@law(
    invariant("A value that the compiler cannot use must be refused, and a refusal must say of what."),
    needs=[JIT_OPTIONS],
    full=["value"],
    route=["compile", "jit"],
    value=list(VALUES),
)
def test_invalid_values_are_refused_by_name(route, value):
    """A value that an option cannot take raises an error that names the option."""
    key, valid, invalid = VALUES[value]
    probe = new_copy()
    with control("the option exists"):
        assert "No such compile option" not in str(attempt(ROUTES[route], probe, {key: valid})), key

    error = attempt(ROUTES[route], probe, {key: invalid})

    assert error is not None, f"invalid value accepted: {key}={invalid!r}"
    assert key in str(error), f"the error does not name {key}: {error!r}"


@law(
    invariant("Whether a call is valid depends on its arguments alone"),
    needs=[JIT_OPTIONS],
    route=["compile", "jit"],
    value=list(TWINS),
)
def test_validity_of_a_value_ignores_earlier_compilations(route, value):
    """A value is accepted or refused alike before and after compiling with an equal value of another type."""
    key, valid, twin = TWINS[value]
    cold = attempt(ROUTES[route], new_copy(), {key: twin}) is None
    probe = new_copy()
    with control("the value of the right type is accepted"):
        ROUTES[route](probe, INEXACT, {key: valid})(INEXACT)

    warm = attempt(ROUTES[route], probe, {key: twin}) is None

    assert cold == warm, f"{key}={twin!r} is accepted: {cold} at first, {warm} after {valid!r}"


@law(invariant("A refused call leaves nothing behind"), needs=[JIT_OPTIONS], route=["compile", "jit"])
def test_a_refused_option_does_not_linger(route):
    """After an option was refused, the same function and the same `Lowered` compile without it."""
    probe = new_probe()
    lowered = jax.jit(probe).lower(INEXACT)
    with control("the option is refused"):
        want = jax.jit(new_probe())(INEXACT)
        assert attempt(ROUTES[route], probe, {**STRICT, "typo": 1}), "accepted"
        assert error_of(lowered.compile, {**STRICT, "typo": 1}), "accepted"

    later = {"no options": lowered.compile(), "empty options": lowered.compile({}), "jit": jax.jit(probe)}
    for way in subcases(later):
        np.testing.assert_array_equal(later[way](INEXACT), want, "part of the refused options stayed")
