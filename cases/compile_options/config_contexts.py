"""The context managers of `jax.config`, and what options do while they are set."""

import contextlib
import logging
import pathlib
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.settings import context_names, option_of, other_values
from jaxconform.kit.subcases import subcase

SOURCE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/config.py"
)
CONFIG = stated("https://docs.jax.dev/en/latest/config_options.html")
ROW = np.ones(2, np.float32)

# Two values of an option, and a question whose answer is no under the first and yes under the second.
EFFECTS = {
    "enable_x64": (False, True, lambda: jnp.asarray(1.0).dtype == np.float64),
    "disable_jit": (False, True, lambda: not error_of(jax.jit(lambda x: bool(x[0])), ROW)),
    "debug_nans": (False, True, lambda: error_of(jax.lax.sqrt, -ROW)),
    "debug_infs": (False, True, lambda: error_of(jax.lax.log, 0 * ROW)),
    "numpy_rank_promotion": ("allow", "raise", lambda: error_of(jnp.add, ROW, ROW[None])),
    "numpy_dtype_promotion": ("standard", "strict", lambda: error_of(jnp.add, ROW, np.int32(1))),
    "default_matmul_precision": (
        None,
        "highest",
        lambda: "HIGHEST" in jax.jit(jnp.dot).lower(ROW, ROW).as_text(),
    ),
    "legacy_prng_key": ("allow", "error", lambda: error_of(jax.random.key_data, np.zeros(2, "u4"))),
    "transfer_guard": ("allow", "disallow", lambda: error_of(jax.lax.neg, ROW)),
    "transfer_guard_host_to_device": ("allow", "disallow", lambda: error_of(jax.lax.neg, ROW)),
}


def two_values(context):
    option = option_of(context)
    other = jax.devices()[-1] if context == "default_device" else other_values()[option]
    return jax.config.values[option], other


@law(
    invariant("A scope sets a value for its own extent, and for nothing else."),
    context=swept(context_names()),
)
def test_a_context_restores_what_it_changed(context):
    """A context sets its own option alone, and puts back the earlier value on any exit, at any depth."""
    manager = getattr(jax, context)
    option = option_of(context)
    before = jax.config.values
    old, new = two_values(context)

    with manager(new):
        with subcase("outer"):
            assert jax.config.values == {**before, option: new}, "the context did not set just its option"
        for inner in (old, new):
            with contextlib.suppress(KeyboardInterrupt), manager(inner):
                with subcase("inner"):
                    assert jax.config.values[option] == inner, "the inner context lost to the outer one"
                raise KeyboardInterrupt
            with subcase("exception"):
                assert jax.config.values[option] == new, "an exception left the inner value"
            with manager(inner), manager(new):
                pass
            with subcase("nested"):
                assert jax.config.values[option] == new, "the outer value was not put back"
    with subcase("after"):
        assert jax.config.values == before, "the first value was not put back"


@law(SOURCE, context=swept(context_names()))
def test_a_context_is_local_to_its_thread(context):
    """A context hides the global value from its own thread alone, and only until it ends."""
    manager = getattr(jax, context)
    option = option_of(context)
    read = lambda: jax.config.values[option]
    old, new = two_values(context)

    with ThreadPoolExecutor(1) as other:
        with manager(new):
            elsewhere = other.submit(read).result()
        with subcase("other thread"):
            assert elsewhere == old, "another thread sees the context"
        with manager(old):
            jax.config.update(option, new)
            with subcase("update in context"):
                assert read() == old, "an update beat the context"
            with subcase("update in other thread"):
                assert other.submit(read).result() == new, "another thread does not see the update"
    with subcase("after context"):
        assert read() == new, "the context undid an update"
    jax.config.update(option, old)
    with subcase("later update"):
        assert read() == old, "the context still hides the global value"


@law(
    invariant("A decorated function runs as if its body were in the context"), context=swept(context_names())
)
def test_a_context_works_as_a_decorator(context):
    """As a decorator, a context holds during each call, recursive ones too, and not between calls."""
    option = option_of(context)
    old, new = two_values(context)

    @getattr(jax, context)(new)
    def descend(depth):
        return [*(descend(depth - 1) if depth else []), jax.config.values[option]]

    for depth, call in [(0, "plain"), (2, "recursive")]:
        with subcase(f"before a {call} call"):
            assert jax.config.values[option] == old, "the value is set outside a call"
        seen = descend(depth)
        with subcase(f"in a {call} call"):
            assert seen == [new] * (depth + 1), "the value is not set during a call"
    with subcase("after a recursive call"):
        assert jax.config.values[option] == old, "the value stayed after a recursive call"


@law(
    invariant("A value that an option cannot take is no more valid in a context."),
    context=["numpy_rank_promotion", "default_matmul_precision", "default_device", "transfer_guard"],
)
def test_a_context_refuses_an_invalid_value(context):
    """A context with an invalid value raises before its body, and changes nothing."""
    before = jax.config.values

    with contextlib.ExitStack() as stack:
        error = error_of(lambda: stack.enter_context(getattr(jax, context)("no_such_choice")))
        with subcase("error"):
            assert isinstance(error, ValueError), f"an invalid value gave {error!r}"
        with subcase("nothing stored"):
            assert jax.config.values == before, "the refused value was stored"


@law(
    stated(
        "https://docs.jax.dev/en/latest/config_options.html",
        "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/config.py",
    ),
    needs=[has.api("jax.enable_x64").when(context="enable_x64")],
    isolation="fresh",
    full=["context"],
    slow=True,
    context=list(EFFECTS),
    env={"JAX_DEFAULT_PRNG_IMPL": None, "JAX_ENABLE_X64": None, "JAX_NUMPY_RANK_PROMOTION": None},
)
def test_an_option_acts_just_while_it_is_set(context):
    """An option acts as the innermost context says, or as the last update says outside all contexts."""
    manager = getattr(jax, context)
    off, on, acts = EFFECTS[context]
    with control("the option does not act by default"):
        assert not acts(), "it does"

    for value in (on, off):
        jax.config.update(f"jax_{context}", value)
        acted = bool(acts())
        with subcase(f"update to {value}"):
            assert acted == (value == on), f"an update to {value} had no effect"
    for outer, inner in ((on, off), (off, on)):
        with manager(outer):
            with manager(inner):
                inside = bool(acts())
            between = bool(acts())
        outside = bool(acts())
        with subcase(f"{inner} inside {outer}"):
            assert inside == (inner == on), f"{inner} inside {outer} had no effect"
        with subcase(f"back to {outer}"):
            assert between == (outer == on), f"{outer} was not back after {inner}"
        with subcase(f"after {outer}"):
            assert not outside, f"the option acts after a context with {outer}"
    jax.config.update(f"jax_{context}", on)
    with manager(off):
        inside = bool(acts())
    with subcase("context over update"):
        assert not inside, "the update beat the context"
    with subcase("update after context"):
        assert acts(), "the updated value does not act after a context"


@law(stated("https://docs.jax.dev/en/latest/transfer_guard.html"), isolation="fresh")
def test_the_transfer_guard_sets_all_three_directions():
    """`transfer_guard` sets the guard of each direction, and puts back what each one had."""
    names = [f"jax_transfer_guard_{way}" for way in ("host_to_device", "device_to_device", "device_to_host")]
    read = lambda: [jax.config.values[name] for name in names]
    for name, level in zip(names, ["log", "allow", "log_explicit"]):
        jax.config.update(name, level)

    with jax.transfer_guard("disallow"):
        inside = read()
    with subcase("context"):
        assert inside == ["disallow"] * 3, f"the context gave {inside}"
    with subcase("after context"):
        assert read() == ["log", "allow", "log_explicit"], f"the context left {read()}"
    jax.config.update("jax_transfer_guard", "log")
    with subcase("update"):
        assert read() == ["log"] * 3, f"the update gave {read()}"


@law(CONFIG, route=["jit", "compile"])
def test_log_compiles_reports_each_compilation(route):
    """Under `log_compiles`, and only then, a compilation logs a warning that names the function."""

    def warnings(enabled):
        def watched(x):
            return x * 1

        with unittest.TestCase().assertLogs("jax", "WARNING") as logs, jax.log_compiles(enabled):
            logging.getLogger("jax").warning("start")
            if route == "jit":
                jax.jit(watched)(ROW)
            else:
                jax.jit(watched).lower(ROW).compile()
        return [line for line in logs.output if "watched" in line]

    quiet = warnings(False)

    with subcase("off"):
        assert not quiet, f"logged while off: {quiet}"
    with subcase("on"):
        assert any("compilation" in line for line in warnings(True)), "the compilation was not logged"


@law(CONFIG, config={"jax_dump_ir_to": ""})
def test_dump_ir_to_writes_each_module_while_it_is_set():
    """With `jax_dump_ir_to` set, each compiled module is written to a file of its own in that folder."""
    folder = tempfile.mkdtemp()
    compile_one = lambda: jax.jit(lambda x: x * 1).lower(ROW).compile()
    compile_one()

    jax.config.update("jax_dump_ir_to", folder)
    compile_one()
    compile_one()
    jax.config.update("jax_dump_ir_to", "")
    compile_one()

    dumps = list(pathlib.Path(folder).glob("*compile.mlir"))
    with subcase("count"):
        assert len(dumps) == 2, f"two compilations left {dumps}"
    with subcase("contents"):
        assert all("stablehlo.multiply" in dump.read_text() for dump in dumps), "a dump lacks the program"
