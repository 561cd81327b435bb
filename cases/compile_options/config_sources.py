"""Environment variables, absl flags and `jax.config.update` each set an option."""

import contextlib
import enum
import sys

import jax

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.processes import in_new_interpreter
from jaxconform.kit.settings import other_values
from jaxconform.kit.subcases import subcase, subcases

CONFIG = stated("https://docs.jax.dev/en/latest/config_options.html")
SOURCE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/config.py"
)
TRUTHS = (("0", "false", "N", "no", "F", "OFF", "False"), ("1", "true", "Y", "yes", "t", "On", "TRUE"))
TEXTS = {"jax_platforms": "cpu,made_up", "jax_compilation_cache_dir": "My/Cache", "jax_dump_ir_to": "My/Dump"}


def read_config():
    import jax

    return {name: repr(value) for name, value in jax.config.values.items()}


def import_errors(settings):
    import os

    errors = []
    for name, value in settings:
        os.environ[name] = value
        try:
            import jax  # noqa: F401
        except ValueError as error:
            errors.append(str(error))
        del os.environ[name]
    return errors


@law(
    stated(
        "https://docs.jax.dev/en/latest/config_options.html",
        "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/config.py",
    ),
    slow=True,
    options=["most", "transfer_guards"],
)
def test_an_environment_variable_sets_each_option(options):
    """The variable named after an option sets it, in each documented spelling of a truth value."""
    with control("there are options to change"):
        values = {**other_values(), **TEXTS}
        want = {k: v for k, v in values.items() if ("transfer_guard" in k) == (options == "transfer_guards")}
        assert len(want) > 2, f"only {want}"
    text = lambda value: value.name.lower() if hasattr(value, "name") else str(value)
    env = {k.upper(): TRUTHS[v][len(k) % 7] if type(v) is bool else text(v) for k, v in want.items()}

    got = in_new_interpreter(read_config, **env)

    ignored = [name for name in want if got[name] != repr(want[name])]
    assert not ignored, f"variables ignored: {' '.join(sorted(ignored))}"


@law(CONFIG, slow=True, number=[0, -1])
def test_an_environment_variable_can_be_zero_or_negative(number):
    """A variable of 0 or -1 sets a size or time of the persistent cache to that, whatever its default is."""
    with control("some numeric options have another value"):
        kinds = {name: jax.config.meta[name][0] for name, now in jax.config.values.items() if now != number}
        want = {name: repr(kind(number)) for name, kind in kinds.items() if kind in (int, float)}
        want = {name: value for name, value in want.items() if "cache" in name}
        assert want, "none has"

    got = in_new_interpreter(read_config, **{name.upper(): str(number) for name in want})

    ignored = [name for name in want if got[name] != want[name]]
    assert not ignored, f"{number} is ignored for: {' '.join(sorted(ignored))}"


@law(invariant("A setting that cannot be honoured must not be ignored in silence."), slow=True)
def test_an_invalid_environment_variable_stops_the_import():
    """A variable whose value the option cannot take makes `import jax` raise a ValueError that names it."""
    settings = [
        ("JAX_DEBUG_NANS", "maybe"),
        ("JAX_ENABLE_X64", "2"),
        ("JAX_NUMPY_RANK_PROMOTION", "never"),
        ("JAX_DEFAULT_MATMUL_PRECISION", "most"),
        ("JAX_XLA_PROFILE_VERSION", "1.5"),
        ("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "soon"),
    ]
    with control("each variable is that of an option"):
        assert all(name.lower() in jax.config.values for name, _ in settings), "one is not"

    errors = " ".join(in_new_interpreter(import_errors, settings)).upper()

    for name in subcases(dict(settings)):
        assert name in errors, f"no error names {name}"


def run_absl_app(arguments):
    """Parses as `absl.app.run` does before it calls `main`. `config_with_absl` has imported that module."""
    with contextlib.suppress(SystemExit):
        sys.modules["absl.app"].run(lambda _: None, ["program", *arguments])


@law(
    CONFIG,
    needs=[has.package("absl-py")],
    isolation="fresh",
    parser=["parse_flags_with_absl", "config_with_absl"],
    truth=["equals", "bare"],
    # That parser is documented to take only arguments that start with --jax, and so no --nojax.
    valid=lambda parser, truth: truth == "equals" or parser != "parse_flags_with_absl",
)
def test_an_absl_flag_sets_each_option(parser, truth):
    """The flag named after an option sets it, and a truth value may be written `--name` or `--noname`."""
    with control("there are options to change"):
        want = {name: value for name, value in other_values(1).items() if name.startswith("jax")}
        assert len(want) > 40, f"only {len(want)}"
    flags = []
    for name, value in want.items():
        if truth == "bare" and isinstance(value, bool):
            flags.append(f"--{name}" if value else f"--no{name}")
        else:
            flags.append(f"--{name}={value.name if isinstance(value, enum.Enum) else value}")

    if parser == "parse_flags_with_absl":
        sys.argv = ["program", *flags]
        jax.config.parse_flags_with_absl()
    else:
        jax.config.config_with_absl()
        run_absl_app(flags)

    ignored = [name for name in want if repr(jax.config.values[name]) != repr(want[name])]
    assert not ignored, f"flags ignored: {' '.join(sorted(ignored))}"


@law(
    invariant("A flag that is given says what its option is, and one that is not says nothing."),
    needs=[has.package("absl-py")],
    isolation="fresh",
    when=["before", "after"],
)
def test_only_flags_that_are_given_override_earlier_updates(when):
    """Parsing sets the options whose flags are given, even to their defaults, and leaves the others alone."""
    if when == "after":
        jax.config.config_with_absl()
    for name, value in [
        ("jax_debug_nans", True),
        ("jax_debug_infs", True),
        ("jax_random_seed_offset", 4),
    ]:
        jax.config.update(name, value)
    jax.config.update("jax_xla_profile_version", 3)
    before = jax.config.values
    if when == "before":
        jax.config.config_with_absl()

    run_absl_app(["--jax_debug_nans=false", "--jax_xla_profile_version=0"])

    changed = {name: value for name, value in jax.config.values.items() if value != before[name]}
    assert changed == {"jax_debug_nans": False, "jax_xla_profile_version": 0}, f"parsing changed {changed}"


@law(SOURCE, needs=[has.package("absl-py")], isolation="fresh")
def test_flag_parsing_takes_only_what_is_meant_for_jax():
    """`parse_flags_with_absl` skips other arguments, stops at `--`, and acts only once."""
    with control("the options are off"):
        assert not jax.config.jax_debug_nans and not jax.config.jax_debug_infs, "one is on"
    sys.argv = ["program", "file", "--other=1", "--jax_unknown", "--jax_debug_nans", "--", "--jax_debug_infs"]

    jax.config.parse_flags_with_absl()
    with subcase("other arguments"):
        assert jax.config.jax_debug_nans, "a flag after other arguments was ignored"
    with subcase("after --"):
        assert not jax.config.jax_debug_infs, "a flag after -- was parsed"
    jax.config.update("jax_debug_nans", False)
    jax.config.parse_flags_with_absl()
    with subcase("second call"):
        assert not jax.config.jax_debug_nans, "a second call undid an update"


@law(CONFIG, isolation="fresh")
def test_an_update_sets_its_own_option_alone():
    """`jax.config.update` sets the option that it names and no other, and can set it back."""
    with control("there are options to change"):
        before = jax.config.values
        want = other_values(0)
        assert len(want) > 40, f"only {len(want)}"

    for name, value in want.items():
        jax.config.update(name, value)
        changed = {key: now for key, now in jax.config.values.items() if now != before[key]}
        with subcase(f"{name} alone"):
            assert changed == {name: value}, f"updating {name} changed {changed}"
        with subcase(f"{name} attribute"):
            assert getattr(jax.config, name, value) == value, f"the attribute {name} disagrees"
        jax.config.update(name, before[name])
        with subcase(f"{name} set back"):
            assert jax.config.values == before, f"{name} could not be set back"


@law(invariant("A refused value is not stored"), isolation="fresh")
def test_an_invalid_update_raises_and_changes_nothing():
    """An unknown name, or a value outside an option's type or choices, raises and leaves all as it was."""
    choices = [name for name, (kind, _, _) in jax.config.meta.items() if kind in ("enum", "enum_class")]
    invalid = [(name, value) for name in choices for value in ("no_such_choice", "", 2.5)]
    invalid += [
        ("jax_xla_profile_version", "3"),
        ("jax_xla_profile_version", 1.5),
        ("jax_platforms", ["cpu"]),
    ]
    invalid += [("jax_persistent_cache_min_compile_time_secs", "1"), ("jax_default_device", 0)]
    invalid += [("jax_numpy_rank_promotion", None), ("jax_no_such_option", True), ("debug_nans", True)]
    with control("some options have choices"):
        before = jax.config.values
        assert len(choices) > 5, f"only {choices}"

    accepted = set()
    for name, value in invalid:
        if not isinstance(error_of(jax.config.update, name, value), ValueError | TypeError | AttributeError):
            accepted.add(name)
            before = jax.config.values
        with subcase("no trace"):
            assert jax.config.values == before, f"the refused {name}={value!r} left a trace"
    with subcase("refused"):
        assert not accepted, f"invalid values accepted: {' '.join(sorted(accepted))}"
