"""When entries leave the in-memory caches, and what they keep alive."""

import gc
import weakref

import jax
import jax.extend.backend
import numpy as np
from jax.experimental import checkify

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.events import staging_work
from jaxconform.kit.history import STAGERS, jaxpr_text
from jaxconform.kit.mappers import MAPPERS
from jaxconform.kit.subcases import subcase

CLEAR_CACHES = "https://docs.jax.dev/en/latest/_autosummary/jax.clear_caches.html"


def survives(references):
    """Whether any of them outlives a collection, which is slow and so is made only if needed."""
    if all(reference() is None for reference in references):
        return False
    gc.collect()
    return any(reference() is not None for reference in references)


CALLERS = {
    "jit": lambda f: jax.jit(f),
    "jit_with_settings": lambda f: jax.jit(f, donate_argnums=0),
    "compile": lambda f: (lambda g: lambda x: g.lower(x).compile()(x))(jax.jit(f)),
    "vmap": lambda f: jax.vmap(jax.jit(f)),
    "pmap": lambda f: jax.pmap(f),
    "shard_map": lambda f: MAPPERS["shard_map"](f, 1),
    "cond": lambda f: STAGERS["cond"](f),
    "eager": lambda f: f,
}


@law(stated(CLEAR_CACHES), caller=list(CALLERS), full=["caller"])
def test_clear_caches_forgets_everything(caller):
    """After `jax.clear_caches()` a call is traced, lowered and compiled as if it were the first."""
    traces = []

    def noted(x):
        traces.append(x)
        return x * 1

    f = CALLERS[caller](noted)
    call = lambda: f(jax.device_put(np.ones((1, 2), "float32")))
    call()
    call()

    traces.clear()
    jax.clear_caches()
    work = staging_work(call)

    with subcase("trace"):
        assert traces, "a trace survives clear_caches"
    with subcase("executable"):
        assert {"lowered", "compiled"} <= set(work), f"an executable survives clear_caches: {work}"


@law(stated(CLEAR_CACHES), stager=list(STAGERS), full=["stager"])
def test_clear_caches_forgets_every_trace(stager):
    """After `jax.clear_caches()` every API that keeps traces sees a changed global."""
    size = [3]
    f = STAGERS[stager](lambda x: jax.lax.iota("int8", size[0]))
    with control("the size shows in the trace"):
        assert "i8[3]" in jaxpr_text(f, np.float32(1)), "it does not"

    size[0] = 4
    jax.clear_caches()
    assert "i8[4]" in jaxpr_text(f, np.float32(1)), "a trace survives clear_caches"


@law(invariant("A method of one function clears that function."), settings=["none", "static", "donation"])
def test_clear_cache_forgets_one_function(settings):
    """`f.clear_cache()` makes `f` trace again for every signature, and leaves other functions warm."""
    offset = [0]
    keywords = {"none": {}, "static": {"static_argnums": 1}, "donation": {"donate_argnums": 0}}[settings]
    f, other = (jax.jit(lambda x, y: x + offset[0], **keywords) for _ in range(2))
    results = lambda: [int(g(x, 0)) for g, x in [(f, 0), (f, 0.0), (other, 0)]]
    with control("warm functions do not see the new value"):
        results()
        offset[0] = 1
        assert results() == [0, 0, 0], results()

    f.clear_cache()

    with subcase("own function"):
        assert results()[:2] == [1, 1], "a trace survives clear_cache"
    with subcase("other function"):
        assert results()[2] == 0, "clear_cache drops the trace of another function"


USES = {
    "call": lambda f, x: jax.jit(f)(x),
    "compile": lambda f, x: jax.jit(f).lower(x).compile(),
    "nested": lambda f, x: jaxpr_text(jax.jit(f), x),
    "grad": lambda f, x: jaxpr_text(jax.grad(jax.jit(f)), x),
    "cond": lambda f, x: jaxpr_text(STAGERS["cond"](jax.jit(f)), x),
    "scan": lambda f, x: jaxpr_text(STAGERS["scan"](f), x),
    "fori_loop": lambda f, x: jaxpr_text(STAGERS["fori_loop"](f), x),
    "checkpoint": lambda f, x: jaxpr_text(jax.checkpoint(f), x),
    "pmap": lambda f, x: jax.pmap(f).lower(x[None]),
    "checkify": lambda f, x: jaxpr_text(checkify.checkify(jax.jit(f)), x),
    "static_argument": lambda f, x: jax.jit(lambda g, x: g(x), static_argnums=0).lower(f, x),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/47c68d5bcef23491e1d24c1e389ff7806ca13d85"),
    use=list(USES),
    full=["use"],
    slow=True,
)
def test_caches_let_go_of_dead_functions(use):
    """Once a function is gone, no cache keeps it or the array that it closed over alive."""
    constant = jax.device_put(np.ones(100, "float32"))
    f = (lambda constant: lambda x: (x * constant).sum())(constant)
    references = {"function": weakref.ref(f), "array": weakref.ref(constant)}
    del constant
    USES[use](f, np.float32(1))
    with control("the function keeps its array alive"):
        assert references["array"]() is not None, "it does not"

    del f
    # Each collection may free an entry that holds the key of another.
    for _ in range(5):
        alive = [name for name, reference in references.items() if reference() is not None]
        if alive:
            gc.collect()
    assert not alive, f"a cache keeps alive: {alive}"


@law(
    invariant("A cache holds the types of arguments, not their buffers."),
    caller=["jit", "pmap", "vmap", "eager"],
)
def test_caches_let_go_of_arguments_and_results(caller):
    """Neither a cold nor a warm call keeps its argument or its result alive."""
    f = CALLERS[caller](lambda x: x * 1)
    for turn in ["cold", "warm"]:
        arrays = [jax.device_put(np.ones((1, 2), "float32"))]
        arrays.append(f(arrays[0]).block_until_ready())
        references = [weakref.ref(array) for array in arrays]
        with control("live arrays are seen"):
            assert all(reference() is not None for reference in references), references

        arrays.clear()
        assert not survives(references), f"a {turn} call keeps an array alive"


@law(
    invariant("A call that raised has no result to keep."),
    stager=["jit", "checkpoint", "cond", "scan", "pmap"],
)
def test_a_failed_trace_is_not_remembered(stager):
    """A function whose first trace raised is traced again by the next call."""
    sizes = [3, -1]
    g = lambda x: np.ones(sizes.pop() if sizes[1:] else 3, "int8") * x
    f = jax.pmap(g) if stager == "pmap" else STAGERS[stager](g)
    with control("the first trace raises"):
        assert result_or_error(jaxpr_text, f, np.ones(1, "int8")) == "ValueError", "it does not"

    assert "i8[3]" in jaxpr_text(f, np.ones(1, "int8")), "the second trace is wrong"


@law(
    stated("https://github.com/jax-ml/jax/commit/d2ce04b6c3d03ae18b145965b8b8b92e09e8009c"),
    step=["trace", "lower", "compile"],
)
def test_stages_let_go_of_their_example_arguments(step):
    """A traced, lowered or compiled function keeps the types of its arguments, and not the arrays."""
    x = jax.device_put(np.ones(2, "float32"))
    reference = weakref.ref(x)
    staged = jax.jit(lambda x: x).trace(x)
    if step != "trace":
        staged = staged.lower() if step == "lower" else staged.lower().compile()
    with control("a live array is seen"):
        assert reference() is not None, "it is not"
    del x
    assert not survives([reference]), "a stage keeps its argument alive"


PLACERS = {
    "jit": lambda f: jax.jit(f),
    "eager": lambda f: jax.numpy.copy,
    "device_put": lambda f: jax.device_put,
    "pmap": lambda f: jax.pmap(f),
    "new_pmap": lambda f: lambda x: jax.pmap(f)(x),
    "new_shard_map": lambda f: lambda x: MAPPERS["shard_map"](f, 1)(x),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/fc5ab2c1140919a6d48f7ba1ed84c397258eab93"),
    placer=list(PLACERS),
    needs=[has.api("jax.extend.backend.clear_backends")],
    backends=["cpu"],
    isolation="fresh",
)
def test_clear_backends_forgets_every_device(placer):
    """After the backends were cleared, results are on the devices of the new client."""
    f = PLACERS[placer](lambda x: x * 1)
    x = np.ones(1, "float32")
    with control("clearing makes a new client"):
        old = f(x)
        jax.extend.backend.clear_backends()
        assert not old.devices() & set(jax.devices()), "it does not"

    assert f(x).devices() <= set(jax.devices()), "the result is on a discarded device"
