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

SOURCE = stated("https://github.com/jax-ml/jax/blob/main/jax/_src/config.py")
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


@law(SOURCE, context=swept(context_names()))
def test_a_context_restores_what_it_changed(context):
    """A context sets its own option alone, and puts back the earlier value on any exit, at any depth."""
    manager, option = getattr(jax, context), option_of(context)
    with control("the option has two values"):
        before, (old, new) = jax.config.values, two_values(context)

    with manager(new):
        assert jax.config.values == {**before, option: new}, "the context did not set just its option"
        for inner in (old, new):
            with contextlib.suppress(KeyboardInterrupt), manager(inner):
                assert jax.config.values[option] == inner, "the inner context lost to the outer one"
                raise KeyboardInterrupt
            assert jax.config.values[option] == new, "an exception left the inner value"
            with manager(inner), manager(new):
                pass
            assert jax.config.values[option] == new, "the outer value was not put back"
    assert jax.config.values == before, "the first value was not put back"


@law(SOURCE, context=swept(context_names()))
def test_a_context_is_local_to_its_thread(context):
    """A context hides the global value from its own thread alone, and only until it ends."""
    manager, option = getattr(jax, context), option_of(context)
    read = lambda: jax.config.values[option]
    with control("the option has two values"):
        old, new = two_values(context)

    with ThreadPoolExecutor(1) as other:
        with manager(new):
            assert other.submit(read).result() == old, "another thread sees the context"
        with manager(old):
            jax.config.update(option, new)
            assert read() == old, "an update beat the context"
            assert other.submit(read).result() == new, "another thread does not see the update"
    assert read() == new, "the context undid an update"
    jax.config.update(option, old)
    assert read() == old, "the context still hides the global value"


@law(
    invariant("A decorated function runs as if its body were in the context"), context=swept(context_names())
)
def test_a_context_works_as_a_decorator(context):
    """As a decorator, a context holds during each call, recursive ones too, and not between calls."""
    option = option_of(context)
    with control("the option has two values"):
        old, new = two_values(context)

    @getattr(jax, context)(new)
    def descend(depth):
        return [*(descend(depth - 1) if depth else []), jax.config.values[option]]

    for depth in (0, 2):
        assert jax.config.values[option] == old, "the value is set outside a call"
        assert descend(depth) == [new] * (depth + 1), "the value is not set during a call"
    assert jax.config.values[option] == old, "the value stayed after a recursive call"


@law(SOURCE, context=["numpy_rank_promotion", "default_matmul_precision", "default_device", "transfer_guard"])
def test_a_context_refuses_an_invalid_value(context):
    """A context with an invalid value raises before its body, and changes nothing."""
    with control("the options can be read"):
        before = jax.config.values

    with contextlib.ExitStack() as stack:
        error = error_of(lambda: stack.enter_context(getattr(jax, context)("no_such_choice")))
        assert isinstance(error, ValueError), f"an invalid value gave {error!r}"
        assert jax.config.values == before, "the refused value was stored"


@law(
    CONFIG,
    needs=[has.api("jax.enable_x64").when(context="enable_x64")],
    isolation="fresh",
    full=["context"],
    slow=True,
    context=list(EFFECTS),
)
def test_an_option_acts_just_while_it_is_set(context):
    """An option acts as the innermost context says, or as the last update says outside all contexts."""
    manager, (off, on, acts) = getattr(jax, context), EFFECTS[context]
    with control("the option does not act by default"):
        assert not acts(), "it does"

    for value in (on, off):
        jax.config.update(f"jax_{context}", value)
        assert bool(acts()) == (value == on), f"an update to {value} had no effect"
    for outer, inner in ((on, off), (off, on)):
        with manager(outer):
            with manager(inner):
                assert bool(acts()) == (inner == on), f"{inner} inside {outer} had no effect"
            assert bool(acts()) == (outer == on), f"{outer} was not back after {inner}"
        assert not acts(), f"the option acts after a context with {outer}"
    jax.config.update(f"jax_{context}", on)
    with manager(off):
        assert not acts(), "the update beat the context"
    assert acts(), "the updated value does not act after a context"


@law(stated("https://docs.jax.dev/en/latest/transfer_guard.html"), isolation="fresh")
def test_the_transfer_guard_sets_all_three_directions():
    """`transfer_guard` sets the guard of each direction, and puts back what each one had."""
    names = [f"jax_transfer_guard_{way}" for way in ("host_to_device", "device_to_device", "device_to_host")]
    read = lambda: [jax.config.values[name] for name in names]
    with control("the directions can differ"):
        for name, level in zip(names, ["log", "allow", "log_explicit"]):
            jax.config.update(name, level)

    with jax.transfer_guard("disallow"):
        assert read() == ["disallow"] * 3, f"the context gave {read()}"
    assert read() == ["log", "allow", "log_explicit"], f"the context left {read()}"
    jax.config.update("jax_transfer_guard", "log")
    assert read() == ["log"] * 3, f"the update gave {read()}"


@law(CONFIG, route=["jit", "compile"])
def test_log_compiles_reports_each_compilation(route):
    """Under `log_compiles`, and only then, a compilation logs a warning that names the function."""

    def warnings(enabled):
        def watched(x):
            return x * 1

        with unittest.TestCase().assertLogs("jax", "WARNING") as logs, jax.log_compiles(enabled):
            logging.getLogger("jax").warning("start")
            jax.jit(watched)(ROW) if route == "jit" else jax.jit(watched).lower(ROW).compile()
        return [line for line in logs.output if "watched" in line]

    with control("the log can be read"):
        quiet = warnings(False)

    assert not quiet, f"logged while off: {quiet}"
    assert any("compilation" in line for line in warnings(True)), "the compilation was not logged"


@law(CONFIG, config={"jax_dump_ir_to": ""})
def test_dump_ir_to_writes_each_module_while_it_is_set():
    """With `jax_dump_ir_to` set, each compiled module is written to a file of its own in that folder."""
    folder = tempfile.mkdtemp()
    compile_one = lambda: jax.jit(lambda x: x * 1).lower(ROW).compile()
    with control("the program compiles"):
        compile_one()

    jax.config.update("jax_dump_ir_to", folder)
    compile_one()
    compile_one()
    jax.config.update("jax_dump_ir_to", "")
    compile_one()

    dumps = list(pathlib.Path(folder).glob("*compile.mlir"))
    assert len(dumps) == 2, f"two compilations left {dumps}"
    assert all("stablehlo.multiply" in dump.read_text() for dump in dumps), "a dump lacks the program"
