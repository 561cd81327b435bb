"""Debugging checks, which must act on warm calls as they do on cold ones."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.settings import configured
from jaxconform.kit.subcases import subcase

FLAGS = "https://docs.jax.dev/en/latest/debugging/flags.html"

ENTRIES = {
    "jit": lambda f, x: jax.jit(f),
    "eager": lambda f, x: f,
    "pmap": lambda f, x: jax.pmap(f),
    "compiled": lambda f, x: jax.jit(f).lower(x).compile(),
    "donating": lambda f, x: jax.jit(f, donate_argnums=0),
}


@law(
    stated(FLAGS),
    entry=list(ENTRIES),
    check=["debug_nans", "debug_infs"],
    switch=["update", "context"],
    full=["entry", ("check", "switch")],
    share=0.5,
    # Leaving the context manager can disturb the checks for the rest of the process.
    isolation="fresh",
    slow=True,
)
def test_checks_reach_functions_that_are_already_warm(entry, check, switch):
    """A function warmed up without the NaN or infinity check raises once it is on, and only then."""
    array = lambda value: jax.device_put(np.full(1, value, "float32"))
    f = ENTRIES[entry](lambda x: jax.lax.log(x), array(1))
    bad = -1 if check == "debug_nans" else 0
    with control("the bad value passes while the check is off"):
        assert not np.isfinite([f(array(bad)), f(array(bad))]).any(), "the result is finite"

    with configured(**{f"jax_{check}": True}) if switch == "update" else getattr(jax, check)(True):
        f(array(1))
        got = result_or_error(f, array(bad))

    with subcase("check on"):
        assert str(got) == "FloatingPointError", f"with the check on, a warm call gives {got}"
    with subcase("check off again"):
        assert not np.isfinite(f(array(bad))), "with the check off again, the result is finite"


def enter_and_leave(scope):
    with scope:
        pass


INTERLUDES = {
    "clear_caches": lambda: jax.clear_caches(),
    "nans_off": lambda: enter_and_leave(jax.debug_nans(False)),
    "nans_on": lambda: enter_and_leave(jax.debug_nans(True)),
    "infs_off": lambda: enter_and_leave(jax.debug_infs(False)),
    "infs_update": lambda: enter_and_leave(configured(jax_debug_infs=True)),
    "disable_jit": lambda: enter_and_leave(jax.disable_jit()),
    "var": lambda: jax.eval_shape(jnp.var, np.ones(2)),
    "vmap": lambda: jax.vmap(jnp.sin)(np.ones(2)),
    "grad_of_scan": lambda: jax.jit(
        jax.grad(lambda x: jax.lax.scan(lambda c, _: (c * c, c), x, length=2)[0])
    )(1.0),
}


@law(stated(FLAGS), interlude=list(INTERLUDES), switch=["update", "context"], isolation="fresh", share=0.8)
def test_the_nan_check_survives_unrelated_work(interlude, switch):
    """While the NaN check is on, nothing that has come and gone stops it from seeing a warm call."""
    f = jax.jit(lambda x: jax.lax.sqrt(x))

    def warm_call():
        result_or_error(f, np.float32(1))
        return str(result_or_error(f, np.float32(-1)))

    with configured(jax_debug_nans=True) if switch == "update" else jax.debug_nans(True):
        with control("the check works at first"):
            assert warm_call() == "FloatingPointError", warm_call()
        INTERLUDES[interlude]()
        assert warm_call() == "FloatingPointError", "a warm call is no longer checked for NaN"


@law(stated(FLAGS), entry=["jit", "nested", "scan"], switch=["update", "context"])
def test_disable_jit_reaches_functions_that_are_already_warm(entry, switch):
    """With jit disabled a warm function runs as Python on each call, and afterwards it does not."""
    seen = []

    def inner(x):
        seen.append(isinstance(x, jax.core.Tracer))
        return x

    body = lambda carry, x: (inner(x), None)
    f = {
        "jit": jax.jit(inner),
        "nested": jax.jit(jax.jit(inner)),
        "scan": lambda x: jax.lax.scan(body, x[0], x),
    }[entry]
    x = np.ones(1, "float32")
    with control("the function is traced once"):
        f(x)
        f(x)
        assert seen == [True], seen

    with configured(jax_disable_jit=True) if switch == "update" else jax.disable_jit():
        f(x)
        f(x)
    f(x)

    assert seen == [True, False, False], f"whether each run of the body saw a tracer: {seen}"


@law(
    stated("https://docs.jax.dev/en/latest/transfer_guard.html"),
    entry=["jit", "eager", "compiled"],
    argument=["numpy", "scalar"],
)
def test_the_transfer_guard_reaches_functions_that_are_already_warm(entry, argument):
    """A warm call may not copy its argument from the host while such copies are disallowed."""
    x = np.ones(2, "float32") if argument == "numpy" else 1.0
    f = ENTRIES[entry](lambda x: jax.lax.neg(x), x)
    with control("the call works without the guard"):
        f(x)
        f(x)

    with jax.transfer_guard_host_to_device("disallow"):
        got = result_or_error(f, x)

    assert isinstance(got, str), "a warm call slips past the transfer guard"


@law(
    invariant("A check that is on must not depend on what ran while it was off."),
    check=["debug_key_reuse", "no_execution"],
    entry=["jit", "eager"],
    needs=[has.option(lambda check: f"jax_{check}")],
    full=[("check", "entry")],
    slow=True,
)
def test_refusals_reach_functions_that_are_already_warm(check, entry):
    """A call that a check refuses on cold caches is refused on warm ones."""
    f = lambda key: (jax.random.bits(key), jax.random.bits(key))
    f = jax.jit(f) if entry == "jit" else f

    def call(on):
        key = jax.random.wrap_key_data(jax.device_put(np.zeros(4, "uint32")), impl="rbg")
        with configured(**{f"jax_{check}": True}) if on else contextlib.nullcontext():
            return result_or_error(f, key)

    jax.clear_caches()
    with control("the check refuses a cold call, which is fine without it"):
        cold = call(True)
        jax.clear_caches()
        assert isinstance(cold, str) and isinstance(call(False), tuple), cold
    assert str(call(True)) == cold, "a warm call is not refused"
