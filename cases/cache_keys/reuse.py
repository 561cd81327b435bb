"""Work that the in-memory caches must save."""

import jax
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, observed, stated
from jaxconform.kit.control import control
from jaxconform.kit.events import staging_work
from jaxconform.kit.history import STAGERS, jaxpr_text
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcase

JIT_GUIDE = "https://docs.jax.dev/en/latest/jit-compilation.html#jit-and-caching"
SEMANTIC_KEYS = "https://github.com/jax-ml/jax/commit/5d2f4530940f247fc7a4a6bc7e0f2b41fa39f7fb"


def sparse_product(x):
    from jax.experimental import sparse  # It imports SciPy, which JAX no longer brings.

    return sparse.BCOO((x, np.int32([[0], [1]])), shape=(2,)) @ x


def on_mesh(*spec):
    return NamedSharding(Mesh(jax.devices()[:2], "a"), P(*spec))


# Each builds its wrappers and settings anew on every call, around the same function.
REPEATED = {
    "jit": lambda f, x: jax.jit(f)(x),
    "jit_keyword": lambda f, x: jax.jit(f)(x=x),
    "jit_shardings": lambda f, x: jax.jit(f, in_shardings=on_mesh("a"), out_shardings=on_mesh())(x),
    "jit_donation": lambda f, x: jax.jit(f, donate_argnums=0)(x),
    "jit_options": lambda f, x: jax.jit(f, compiler_options={"xla_embed_ir_in_executable": True})(x),
    "compile": lambda f, x: jax.jit(f).lower(x).compile(),
    "vmap": lambda f, x: jax.vmap(jax.jit(f))(x),
    "jvp": lambda f, x: jax.jvp(jax.jit(f), (x,), (x,)),
    "vjp": lambda f, x: jax.vjp(jax.jit(f), x)[1](x),
    "checkpoint_vjp": lambda f, x: jax.vjp(jax.checkpoint(jax.jit(f)), x)[1](x),
    "cond": lambda f, x: jax.lax.cond(True, f, f, x),
    "pmap": lambda f, x: jax.pmap(f)(np.ones((1, 2), "float32")),
    "shard_map": lambda f, x: shard_map(f, on_mesh().mesh, P("a"), P("a"))(x),
    "checkify": lambda f, x: checkify.checkify(jax.jit(f), checkify.nan_checks)(x),
    "primitive": lambda f, x: f(x),
    "indexing": lambda f, x: x.at[1:].add(x[:1]),
    "constraint": lambda f, x: jax.lax.with_sharding_constraint(x, on_mesh("a")),
    "sparse": lambda f, x: sparse_product(x),
}


@law(
    stated(JIT_GUIDE),
    use=list(REPEATED),
    needs=[
        has.api("jax.jit(compiler_options)").when(use=["jit_options"]),
        has.package("scipy").when(use=["sparse"]),
    ],
    full=["use"],
    slow=True,
)
def test_repeating_a_call_compiles_nothing(use):
    """Using the same function in the same way again neither lowers nor compiles, even in new wrappers."""
    f = lambda x: x * 1
    call = lambda value: REPEATED[use](f, jax.device_put(np.full(2, value, "float32")))
    jax.clear_caches()
    with control("the first call compiles"):
        assert "compiled" in staging_work(call, 1), "it does not"

    work = staging_work(call, 2)
    assert not work, f"the second call repeats work: {work}"


LOOPS = {
    "scan": lambda body, x: jax.lax.scan(body, x, length=2),
    "fori_loop": lambda body, x: jax.lax.fori_loop(0, 2, body, (x, None)),
    "dynamic_fori_loop": lambda body, x: jax.lax.fori_loop(0, jax.device_put(2), body, (x, None)),
    "scan_vmap": lambda body, x: jax.vmap(lambda x: jax.lax.scan(body, x, length=2))(x),
}


@law(
    invariant("A program that is the same on every call needs one compilation."), loop=list(LOOPS), slow=True
)
def test_repeating_a_loop_compiles_nothing(loop):
    """An eager loop over the same body is lowered and compiled once."""
    body = lambda a, b: ((a if b is None else b[0]) * 1, None)
    call = lambda value: LOOPS[loop](body, np.full(2, value, "float32"))
    with control("the first loop compiles"):
        assert "compiled" in staging_work(call, 1), "it does not"

    work = staging_work(call, 2)
    assert not work, f"the second loop repeats work: {work}"


@law(observed("Tracing once saves work, and only jit promises it."), stager=list(STAGERS), full=["stager"])
def test_staging_a_function_again_does_not_trace_it(stager):
    """A function is traced once, however often and in however many programs it is staged."""
    traces = []

    def noted(x):
        traces.append(x)
        return x

    f = STAGERS[stager](noted)
    x = np.ones(2, "float32")
    with control("the function is traced"):
        jaxpr_text(f, x)
        first = len(traces)
        assert first, "it is not"

    jaxpr_text(lambda x: (f(x), f(-x)), x)
    assert len(traces) == first, "the function is traced again"


SYNONYMS = {
    "trailing_none": lambda mesh: [NamedSharding(mesh, spec) for spec in (P("a"), P("a", None))],
    "replicated": lambda mesh: [NamedSharding(mesh, spec) for spec in (P(), P(None, None))],
    "tuple_of_one": lambda mesh: [NamedSharding(mesh, spec) for spec in (P("a"), P(("a",)))],
    "axis_of_size_one": lambda mesh: [NamedSharding(mesh, spec) for spec in (P("a"), P("a", "b"))],
    "default_memory": lambda mesh: [
        NamedSharding(mesh, P("a"), memory_kind=kind)
        for kind in (None, jax.devices()[0].default_memory().kind)
    ],
}


@law(
    stated(SEMANTIC_KEYS),
    synonyms=list(SYNONYMS),
    given=["argument", "in_shardings", "out_shardings"],
    needs=[
        has.devices(2),
        has.feature("shardings have no memory kind", lambda: on_mesh().memory_kind).when(
            synonyms=["default_memory"]
        ),
    ],
    full=[("synonyms", "given")],
)
def test_shardings_that_mean_the_same_share_a_compilation(synonyms, given):
    """A sharding that is only spelled differently compiles nothing, and the result still carries it."""
    first, second = SYNONYMS[synonyms](auto_mesh([2, 1], "ab"))
    f = lambda x: x * 1

    def call(sharding):
        x = jax.device_put(np.ones((2, 2), "float32"), sharding if given == "argument" else first)
        g = jax.jit(f) if given == "argument" else jax.jit(f, **{given: sharding})
        return "compiled" in staging_work(g, x), g(x).sharding

    with control("the first call compiles"):
        assert call(first)[0], "it does not"
    compiled, got = call(second)

    with subcase("compilation"):
        assert not compiled, f"{second.spec} is compiled again after {first.spec}"
    if given == "out_shardings":
        with subcase("sharding"):
            assert got == second, f"the result carries {got.spec}, not the asked {second.spec}"
    elif given == "argument":
        jax.clear_caches()
        with subcase("sharding"):
            assert got == call(second)[1], f"the result carries {got.spec} only after {first.spec}"


TRACERS = {
    "eval_shape": lambda f, x: jax.eval_shape(f, x),
    "jit_eval_shape": lambda f, x: jax.jit(f).eval_shape(x),
    "make_jaxpr": lambda f, x: jax.make_jaxpr(f)(x),
    "trace": lambda f, x: jax.jit(f).trace(x),
    "nested": lambda f, x: jaxpr_text(jax.jit(f), x),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/51ef738c869fbb62c2a233db1d70fe1f6af01387"),
    tracer=list(TRACERS),
    argument=["numpy", "scalar", "array"],
    full=[("tracer", "argument")],
)
def test_ways_to_trace_share_one_trace_with_jit(tracer, argument):
    """A function that was traced for its shapes or its jaxpr is not traced again by a jit."""
    traces = []

    def f(x):
        traces.append(x)
        return x

    x = {"numpy": np.ones(2, "float32"), "scalar": 1.0, "array": jax.device_put(np.ones(2))}[argument]
    with control("the function is traced"):
        TRACERS[tracer](f, x)
        assert len(traces) == 1, traces

    jax.jit(f).trace(x)

    assert len(traces) == 1, "the jit traces the function again"


@law(
    stated("https://github.com/jax-ml/jax/commit/dd6f0e2e2ed13869eb7641ebff854ff5e8077e82"),
    argument=["scalar", "weak_array", "numpy"],
)
def test_a_described_result_stands_for_the_real_one(argument):
    """A function that was traced on the result of `eval_shape` is not traced again for the real result."""
    x = {"scalar": 1.0, "weak_array": jax.numpy.full(2, 1.0), "numpy": np.ones(2, "float32")}[argument]
    traces = []
    g = jax.jit(lambda x: x * 1)

    def noted(x):
        traces.append(x)
        return x

    f = jax.jit(noted)
    with control("the function is traced"):
        f.trace(g.eval_shape(x))
        assert len(traces) == 1, traces

    f.trace(g(x))

    assert len(traces) == 1, f"the function is traced for {traces}"


STAGES = {
    "call": lambda f, x: f(x),
    "compile": lambda f, x: f.lower(x).compile(),
    "compile_from_shape": lambda f, x: f.lower(
        jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding)
    ).compile(),
}


@law(
    invariant("Calling and compiling ahead of time run the same stages."),
    first=list(STAGES),
    second=list(STAGES),
    place=["device", "mesh", "in_shardings"],
    valid=lambda first, second: first != second,
    full=[("first", "place")],
)
def test_calls_and_ahead_of_time_stages_share_their_work(first, second, place):
    """Whether a function is first called or compiled, the other needs no new trace or executable."""
    traces = []
    sharding = SingleDeviceSharding(jax.devices()[0]) if place == "device" else on_mesh("a")

    def noted(x):
        traces.append(x)
        return x * 1

    f = jax.jit(noted, **({place: sharding} if place == "in_shardings" else {}))
    x = jax.device_put(np.ones(2, "float32"), sharding)
    with control("the first use compiles"):
        assert "compiled" in staging_work(STAGES[first], f, x), "it does not"

    work = staging_work(STAGES[second], f, x)
    assert not work and len(traces) == 1, f"the second use repeats work: {work}, {len(traces)} traces"
