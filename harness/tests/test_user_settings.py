"""A user's settings are in force and named, or else refused before any case."""

import json
import re
import subprocess
import sys

import pytest

from driver import assert_refused, environment, run_suite, write_laws
from jaxconform.errors import InputError
from jaxconform.execute.environment import ignored_variables
from jaxconform.execute.user_settings import SOUND, refuse_unsound

SCRIPT = "corpus/key_pad[cpu]"
SUPPORTED = {
    "JAX_DEFAULT_PRNG_IMPL": "rbg",
    "JAX_ENABLE_X64": "1",
    "JAX_NUMPY_RANK_PROMOTION": "raise",
    "PYTHONWARNINGS": "error",
}
LAWS = """
    import warnings

    @law(RULE)
    def test_follows_the_user():
        "It fails, to show its rerun command."
        assert not jax.config.jax_enable_x64, "x64 is in force"

    @law(RULE, env={"JAX_ENABLE_X64": None, "PYTHONWARNINGS": None})
    def test_pins_the_defaults():
        "It has the defaults, in its own children too."
        warnings.warn("harmless")
        assert not jax.config.jax_enable_x64 and "JAX_ENABLE_X64" not in os.environ, "x64 is in force"
        assert jax.config.jax_default_prng_impl == "rbg", "another setting was lost"
"""


def switches(**env):
    """JAX's boolean options under these variables."""
    code = "import jax, json; print(json.dumps(jax.config.values, default=str))"
    values = json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment(**env)))
    return {name.upper(): value for name, value in values.items() if isinstance(value, bool)}


def test_settings_are_in_force_unless_pinned_and_are_named(tmp_path):
    env = {"JAX_DEFAULT_PRNG_IMPL": "rbg", "JAX_ENABLE_X64": "1", "PYTHONWARNINGS": "error"}
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), "--no_confirm", JAX_DEBUG_NANS="0", **env)
    assert list(run.outcomes.values()) == ["failed", "passed"], run.output
    named = "JAX_DEFAULT_PRNG_IMPL=rbg JAX_ENABLE_X64=1 PYTHONWARNINGS=error"
    assert f"Settings: {named}\n" in run.output
    assert f" {named} jaxconform run " in run.output
    assert f"Rerun: {named} " in run.junit.find(".//failure").text


def test_the_built_in_laws_hold_under_the_supported_settings(tmp_path):
    run = run_suite(tmp_path, "--shard=1/40", "--strict_known", **SUPPORTED)
    assert run.code == 0 and len(run.cases) > 90, run.output


def test_an_option_that_the_laws_do_not_expect_is_refused_by_name(tmp_path):
    run = run_suite(tmp_path, SCRIPT, JAX_DISABLE_JIT="1", JAX_DEBUG_NANS="0")
    assert_refused(run.code, run.output, "default for JAX_DISABLE_JIT, and")
    assert run.code == 4 and not run.cases


@pytest.mark.parametrize(
    "name, value",
    [
        ("JAX_EXPORT_IGNORE_FORWARD_COMPATIBILIY", "1"),  # JAX's own spelling.
        ("JAX_PLATFORM_NAME", "no_such_platform"),
        ("JAX_TRANSFER_GUARD", "disallow"),
    ],
)
def test_an_option_is_named_however_it_acts(tmp_path, name, value):
    run = run_suite(tmp_path, SCRIPT, **{name: value})
    assert_refused(run.code, run.output, name)


def test_every_switch_of_jax_is_sound_or_refused(tmp_path):
    env = {name: str(not value) for name, value in switches().items()}
    flipped = {name for name, value in switches(**env).items() if str(value) == env.get(name)}
    acting = flipped - {*SOUND, *ignored_variables(env)}
    run = run_suite(tmp_path, SCRIPT, **env)
    assert run.code == 4 and len(acting) > 30, run.output
    assert acting <= set(re.findall(r"\w+", run.output))


def test_a_generator_is_refused_unless_the_laws_hold_under_it(monkeypatch):
    monkeypatch.setenv("JAX_DEFAULT_PRNG_IMPL", "rbg")
    refuse_unsound(["JAX_DEFAULT_PRNG_IMPL"], ())
    monkeypatch.setenv("JAX_DEFAULT_PRNG_IMPL", "philox2x32")
    with pytest.raises(InputError, match="JAX_DEFAULT_PRNG_IMPL"):
        refuse_unsound(["JAX_DEFAULT_PRNG_IMPL"], ())


def test_it_can_be_allowed_and_the_rerun_command_keeps_that(tmp_path):
    run = run_suite(tmp_path, SCRIPT, "--allow_option=JAX_LOG_COMPILES", JAX_LOG_COMPILES="1")
    assert run.code == 0 and "--allow_option=JAX_LOG_COMPILES" in run.results["command"]


def test_what_narrows_a_run_or_is_ignored_is_named(tmp_path):
    env = {"XLA_FLAGS": "--xla_force_host_platform_device_count=1", "JAX_COMPILATION_CACHE_DIR": "cache"}
    run = run_suite(tmp_path, SCRIPT, **env)
    assert "--xla_force_host_platform_device_count in XLA_FLAGS leaves the CPU 1 of the 8" in run.output
    assert "The cases ran without JAX_COMPILATION_CACHE_DIR" in run.output
