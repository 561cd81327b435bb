"""Warm calls skip Python, and nothing else."""

import builtins
import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.meshes import explicit_mesh
from jaxconform.kit.subcases import subcase

JIT_GUIDE = "https://docs.jax.dev/en/latest/jit-compilation.html#jit-and-caching"


def on_mesh(*spec):
    return NamedSharding(Mesh(jax.devices()[:2], "a"), P(*spec))


STATES = {
    "array": lambda: jax.device_put(np.ones(2, "float32")),
    "weak_scalar": lambda: jax.device_put(1.0),
    "committed": lambda: jax.device_put(np.ones(2, "float32"), jax.devices()[-1]),
    "tree": lambda: {"b": jax.device_put(1.0), "a": [None, jax.device_put(np.int8(1))]},
    "split": lambda: jax.device_put(np.ones((2, 2), "float32"), on_mesh("a")),
    "replicated": lambda: jax.device_put(np.ones(2, "float32"), on_mesh()),
    "explicit": lambda: jax.device_put(
        np.ones((2, 2), "float32"), NamedSharding(explicit_mesh([min(2, jax.device_count())], "a"), P("a"))
    ),
    "key": lambda: jax.random.key(0),
    "replicated_key": lambda: jax.device_put(jax.random.key(0), on_mesh()),
    "split_keys": lambda: jax.device_put(
        jax.random.wrap_key_data(np.ones((2, 2), "uint32"), impl="threefry2x32"), on_mesh("a")
    ),
}


@law(
    stated(JIT_GUIDE, "https://github.com/jax-ml/jax/commit/9120bf895b322f163c10950dce1e39895b265572"),
    state=list(STATES),
    donate=[False, True],
    needs=[
        has.devices(2).when(state=["split", "replicated", "replicated_key", "split_keys"]),
        has.api("jax.no_tracing"),
        has.api("jax.sharding.AxisType").when(state=["explicit"]),
        has.spare_devices().when(state=["committed", "explicit"]),
    ],
    full=["state"],
)
def test_feeding_outputs_back_stays_on_the_fast_path(state, donate):
    """A step that is given its own output needs no Python from its third call on."""
    step = jax.jit(lambda x: jax.tree.map(lambda leaf: leaf.T.T, x), donate_argnums=0 if donate else ())
    with control("a cold call is refused"), jax.no_tracing(True):
        assert result_or_error(jax.jit(lambda: 0)) == "RuntimeError", "it is not"

    x = step(step(STATES[state]()))
    with jax.no_tracing(True):
        step(step(x))


@law(
    invariant("An interrupted compilation says nothing about later calls."),
    error=["ValueError", "KeyboardInterrupt"],
    needs=[has.api("jax.no_tracing")],
)
def test_a_failed_call_does_not_close_the_fast_path(error):
    """A function whose first call raised is dispatched without Python once a call has succeeded."""
    pending = [getattr(builtins, error)]

    @jax.jit
    def f(x):
        if pending:
            raise pending.pop()
        return x

    with control("the first call raises, and the second does not"):
        with contextlib.suppress(ValueError, KeyboardInterrupt):
            f(1.0)
        assert not pending and float(f(1.0)) == 1, pending
    with jax.no_tracing(True):
        f(1.0)


FAST_CALLS = {
    "numpy": lambda f: f(np.ones(2, "float32")),
    "scalar": lambda f: f(np.random.rand()),
    "keywords": lambda f: f(np.float32(1), unused=np.float32(1)),
    "equal_static": lambda f: f(np.float32(1), static=tuple([1000, "-".join("ab")])),
    "equal_sharding": lambda f: f(jax.device_put(np.ones(2, "float32"), on_mesh("a"))),
    "sharded_keys": lambda f: f(
        np.float32(1), kept=jax.device_put(jax.random.split(jax.random.key(0)), on_mesh("a"))
    ),
    "new_partial": lambda f: f(np.float32(1), unused=jax.tree_util.Partial(jnp.add, 1.0)),
}
BODIES = {
    "plain": lambda x: x * 1,
    "forwarding": lambda x: (x, None, 1.0),
    "constant": lambda x: x + np.arange(100, dtype="float32")[:, None],
    "pure_callback": lambda x: jax.pure_callback(np.sin, x, x),
    "debug_callback": lambda x: jax.debug.callback(lambda x: None, x) or x,
}


@law(
    stated(JIT_GUIDE, "https://github.com/jax-ml/jax/commit/75163e1f4b714df48c77c737d6b86da286b9807c"),
    call=list(FAST_CALLS),
    body=list(BODIES),
    needs=[has.api("jax.no_tracing")],
    full=["call", "body"],
    share=0.6,
    env={"JAX_DEFAULT_PRNG_IMPL": None, "JAX_NUMPY_RANK_PROMOTION": None},
)
def test_repeating_a_call_stays_on_the_fast_path(call, body):
    """A second call with new but equal arguments is dispatched without Python."""
    f = jax.jit(
        lambda x, unused=None, kept=None, static=None: (BODIES[body](x), kept), static_argnames="static"
    )
    with control("a cold call is refused"), jax.no_tracing(True):
        assert result_or_error(jax.jit(lambda: 0)) == "RuntimeError", "it is not"

    FAST_CALLS[call](f)
    with jax.no_tracing(True):
        FAST_CALLS[call](f)


EFFECTS = {
    "debug_callback": lambda note, x: jax.debug.callback(note, x),
    "ordered_debug_callback": lambda note, x: jax.debug.callback(note, x, ordered=True),
    "io_callback": lambda note, x: io_callback(note, None, x),
    "ordered_io_callback": lambda note, x: io_callback(note, None, x, ordered=True),
}


@law(
    invariant("A cached executable is run, not skipped."),
    effect=list(EFFECTS),
    entry=["jit", "compiled"],
    full=["effect"],
    share=0.6,
)
def test_warm_calls_keep_their_effects(effect, entry):
    """Each call of a warm function runs its callback once, before `effects_barrier` returns."""
    seen = []

    @jax.jit
    def f(x):
        EFFECTS[effect](lambda x: seen.append(int(x)), x)
        return x

    f = f if entry == "jit" else f.lower(0).compile()
    with control("the first call runs the callback"):
        f(0)
        jax.effects_barrier()
        assert seen == [0], seen

    results = []
    for value in (1, 1, 2):
        results.append(int(f(value)))
        jax.effects_barrier()
    with subcase("results"):
        assert results == [1, 1, 2], "a warm call returns another value"
    with subcase("callbacks"):
        assert seen == [0, 1, 1, 2], f"the callback saw {seen}"


@law(
    invariant("A cached executable is run, not skipped."),
    given=["argument", "closure"],
    needs=[has.api("jax.new_ref")],
)
def test_warm_calls_keep_writing_to_their_references(given):
    """Each call of a warm function updates the mutable array that it takes or closes over."""
    counter = jax.new_ref(np.zeros(1, "int32"))
    f = jax.jit(lambda ref: jax.ref.set(ref, ..., ref[...] + 1))
    call = functools.partial(f, counter) if given == "argument" else jax.jit(lambda: f(counter))
    with control("the first call writes"):
        call()
        assert np.asarray(counter[...]) == 1, counter

    call()
    call()
    assert np.asarray(counter[...]) == 3, "a warm call loses its write"
