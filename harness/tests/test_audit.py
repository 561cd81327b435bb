"""`jaxconform audit`, on real scripts."""

import subprocess
import sys
import textwrap

import pytest

from driver import assert_refused, environment, jaxconform
from jaxconform.audit.findings import conclude
from jaxconform.audit.records import Comparison, Function, Observations, Values
from jaxconform.ledger.files import load_ledger
from jaxconform.version import installed

LEDGER = load_ledger()
START = """\
import functools, os, sys
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
import jax, jax.numpy as jnp, numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
mesh = Mesh(np.array(jax.devices()), ("a",))
put = lambda x, *spec: jax.device_put(x, NamedSharding(mesh, P(*spec)))
rng = np.random.default_rng(0)
"""


def write(folder, text, start=START):
    (folder / "train.py").write_text(start + textwrap.dedent(text))


def audit(folder, text, *flags, start=START, **env):
    write(folder, text, start)
    return jaxconform("audit", "train.py", *flags, cwd=folder, **env)


def test_a_sound_loop_is_quiet_and_keeps_its_cache_and_its_side_effects(tmp_path):
    """The bias before the centring has a gradient of pure rounding error, which the update magnifies."""
    script = """
        jax.config.update("jax_compilation_cache_dir", "mine")

        @functools.partial(jax.jit, donate_argnums=0)
        def step(p, x):
            print("traced", *sys.argv[1:], file=open("effects", "a"))
            def loss(p):
                h = lax.scan(lambda h, _: (jnp.tanh(h @ p["w"]), None), x, length=2)[0] + p["b"]
                return ((h - h.mean(0)) ** 4).mean()
            return jax.tree.map(lambda p, g: p - 0.01 * g / (abs(g) + 1e-12), p, jax.grad(loss)(p))

        p = put({"w": rng.normal(size=(8, 8)).astype("f4"), "b": np.zeros(8, "f4")})
        for _ in range(3):
            p = step(p, put(rng.normal(size=(32, 8)).astype("f4"), "a"))
    """
    done = audit(tmp_path, script, "--", "--once", "-x", JAX_COMPILATION_CACHE_DIR=str(tmp_path / "also"))
    assert done.returncode == 0, done.stdout + done.stderr
    for fact in ("3 calls, 1 trace, 1 compilation", "the same on one device, in 2", "a second process hits"):
        assert fact in done.stdout
    assert len(done.stdout.splitlines()) <= 8
    assert (tmp_path / "effects").read_text() == "traced --once -x\n" * 2
    assert not (tmp_path / "mine").exists() and not (tmp_path / "also").exists()


def test_a_wrong_value_is_seen_and_its_primitive_named(tmp_path):
    script = """
        @jax.jit
        def step(x):
            pool = lambda x: lax.reduce_window(x, -np.inf, lax.max, (3,), (1,), "SAME").sum()
            return x - 0.1 * jax.grad(pool)(x)

        x = put(np.arange(8, dtype="f4"), "a")
        while True:
            x = step(x)
    """
    done = audit(tmp_path, script, "--once", "--calls=3")
    assert done.returncode == 1, done.stdout + done.stderr
    assert (
        "Values: WRONG" in done.stdout and "select_and_scatter_add, first used at train.py:12" in done.stdout
    )


def test_compilations_are_counted_and_explained(tmp_path):
    script = """
        @functools.partial(jax.jit, static_argnames="scale")
        def scaled(batch, scale):
            return batch["x"] * scale

        for size, scale in (2, 1), (3, 1), (4, 1), (4, 2), (4, 2):
            scaled({"x": np.ones(size, "f4")}, scale=scale)
        for _ in range(3):
            jax.jit(lambda x: x + 1)(1.0)

        class Model:
            @functools.partial(jax.jit, static_argnums=0)
            def apply(self, x, fresh=np.random.default_rng().normal(size=3)):
                return x * fresh

        Model().apply(1.0)
    """
    done = audit(tmp_path, script)
    assert done.returncode == 0, done.stdout + done.stderr
    for fact in (
        "scaled (train.py:10): 5 calls, 4 traces, 4 compilations",
        "Compiled 2 more because the type of batch['x'] changed: float32[2], then float32[3]",
        "Compiled 1 more because the static argument scale changed: 1, then 2",
        "Compiled 2 more because jit was applied to a new function object",
        "a second process misses, since its shapes or the values that it closes over differ",
    ):
        assert fact in done.stdout


@pytest.mark.parametrize(
    "script, flags, cause",
    [
        ("print('no JAX')", [], "never imports JAX"),
        ("import absent_package", [], "The script failed (exit status 1): ModuleNotFoundError"),
        ("import os\nos.abort()", [], "killed by SIGABRT"),
        ("import time\ntime.sleep(1000)", ["--timeout=8"], "did not end (Timeout after 8 s, at line 2)"),
        ("import jax", [], "calls no jitted function"),
        ("", ["--calls=0"], "a number above 0"),
    ],
)
def test_a_script_that_cannot_be_audited_is_reported_as_that(tmp_path, script, flags, cause):
    done = audit(tmp_path, script, *flags, start="")
    assert done.returncode == 2
    assert_refused(done.returncode, done.stderr, cause)


def test_a_script_that_dies_of_a_known_bug_names_it(tmp_path):
    assert LEDGER.entries["all_gather_untiled"].shows_on(installed("jax"))
    script = 'jax.pmap(lambda k: lax.all_gather(k, "i"), "i")(jax.random.split(jax.random.key(0)))'
    done = audit(tmp_path, script)
    assert done.returncode == 1 and "Seen here:\n  all_gather_untiled" in done.stdout, (
        done.stdout + done.stderr
    )


def observed(release, uses_cache=True, **facts):
    function = Function("step", "train.py:1", calls=1, compilations=1, cache_requests=1, **facts)
    return Observations(release, {function.key: function}, uses_cache)


def test_what_was_seen_is_kept_apart_from_what_may_apply():
    def told(*arguments, **facts):
        result = conclude(observed(*arguments, **facts), None, LEDGER)
        return list(result.seen), list(result.may_apply)

    callback, never = {"features": {"callback"}}, ["callback_never_cached"]
    assert told("0.8.3", **callback) == (never, [])
    assert told("0.8.3", False, **callback) == ([], never)
    assert told("0.12.1", **callback) == ([], [])
    updates, rows = {"features": {"sharded", "scatter"}, "cache_writes": 1}, ["sharded_update_wrong_rows"]
    assert told("0.8.3", **updates) == ([], rows)
    assert told("0.8.3", **updates, comparison=Comparison(Values.SAME)) == ([], [])
    assert told("0.8.3", **updates, comparison=Comparison(Values.DIFFERENT, "", "scatter")) == (rows, [])
    assert told("0.8.3", **updates, comparison=Comparison(Values.DIFFERENT, "", "pad")) == ([], [])


def test_the_checks_are_a_function_too(tmp_path):
    script = """
        from jaxconform.audit import audit_function

        x = put(np.arange(8, dtype="f4"), "a")
        sound = audit_function(jax.jit(lambda n, x: (x * n).sum(), static_argnums=0, donate_argnums=1), 3, x)
        assert sound.passed and "the same on one device" in str(sound) and "process hits" in str(sound), sound
        pool = lambda x: lax.reduce_window(x, -np.inf, lax.max, (3,), (1,), "SAME").sum()
        assert not audit_function(jax.grad(pool), x).passed
        assert jax.config.jax_compilation_cache_dir is None and not x.is_deleted()
    """
    write(tmp_path, script)
    done = subprocess.run(
        [sys.executable, "train.py"], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
