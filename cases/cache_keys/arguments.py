"""Each property of a call's arguments, changed alone."""

import collections
import dataclasses
import functools

import jax
import numpy as np

from jaxconform import invariant, law, observed, stated
from jaxconform.kit.control import control
from jaxconform.kit.history import STAGERS, assert_same_when_warm, assert_told_apart, cold_results, jaxpr_text
from jaxconform.kit.subcases import subcases

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")
JIT_GUIDE = "https://docs.jax.dev/en/latest/jit-compilation.html#jit-and-caching"


def labelled(*labels):
    """Nodes of one pytree class that differ in their metadata alone."""
    node = dataclasses.make_dataclass("Node", ["x", "label"])
    jax.tree_util.register_dataclass(node, data_fields=["x"], meta_fields=["label"])
    return [node(1.0, label) for label in labels]


TYPES = {
    "dtype": lambda: [np.ones(2, dtype) for dtype in ("float32", "int32", "uint32")],
    "narrow_dtype": lambda: [np.ones(2, dtype) for dtype in ("float16", jax.numpy.bfloat16)],
    "shape": lambda: [np.ones(shape, "float32") for shape in [(2, 3), (3, 2), (2, 3, 1)]],
    "weak_type": lambda: [np.float32(1), 1.0],
    "weak_array": lambda: [jax.device_put(1.0), jax.device_put(np.float32(1))],
    "weak_vector": lambda: [jax.device_put(np.ones(2, "float32")), jax.numpy.full(2, 1.0)],
    "python_scalar": lambda: [1, True, 1.0],
    "key_impl": lambda: [
        jax.random.wrap_key_data(jax.device_put(np.ones(4, "uint32")), impl=i) for i in ("rbg", "unsafe_rbg")
    ],
    "container": lambda: [(1.0,), [1.0], collections.namedtuple("Box", "x")(1.0)],
    "dict_key": lambda: [{"a": 1.0}, {"b": 1.0}],
    "none": lambda: [(1.0, None), (None, 1.0)],
    # -1 and -2 have the same hash.
    "metadata": lambda: labelled(-1, -2),
}


@law(NO_HISTORY, change=list(TYPES), passed=["position", "keyword"], full=["change"])
def test_calls_tell_argument_types_apart(change, passed):
    """A jitted function that returns its argument returns it unchanged, whatever it was given before."""
    f = jax.jit(lambda first, x: x)
    avals = lambda tree: jax.make_jaxpr(lambda *leaves: leaves)(*jax.tree.leaves(tree)).in_avals

    def types(tree):
        return (
            jax.tree.structure(tree),
            tuple((a.shape, a.dtype, a.weak_type) for a in avals(tree)),
        )

    variants = TYPES[change]()
    with control("the arguments differ in type"):
        assert_told_apart([types(x) for x in variants])

    for x in 2 * variants:
        got = f(0, x) if passed == "position" else f(0, x=x)
        assert types(got) == types(x), f"{x!r} comes back as {got!r}"


@law(NO_HISTORY, stager=list(STAGERS), full=["stager"])
def test_staged_functions_tell_argument_types_apart(stager):
    """Every API that keeps traces traces a function for each type and structure of its argument."""
    traces = []
    f = STAGERS[stager](lambda x: traces.append(None))
    with control("the function is traced"):
        jaxpr_text(f, np.ones(7, "int32"))
        assert traces, "it is not"

    changes = ["dtype", "narrow_dtype", "shape", "key_impl", "container", "dict_key", "none", "metadata"]
    for change in subcases(changes):
        for x in TYPES[change]()[:2]:
            before = len(traces)
            jaxpr_text(f, x)
            assert len(traces) > before, f"{x!r} gets the trace of an argument of another {change}"


@law(
    NO_HISTORY,
    stager=["jit", "inline_jit", "checkpoint", "cond", "closure_convert"],
    first=["weak", "strong"],
)
def test_staged_functions_tell_weak_types_apart(stager, first):
    """A weakly typed scalar promotes as one, even after a strongly typed scalar took the same path."""
    f = STAGERS[stager](lambda x: x * np.ones(1, "float16"))
    variants = [1.0, np.float32(1)] if first == "weak" else [np.float32(1), 1.0]
    call = lambda x: jax.eval_shape(lambda x: f(x), x).dtype

    cold = cold_results(call, variants)
    with control("weak and strong scalars promote differently"):
        assert_told_apart(cold)
    assert_same_when_warm(call, variants, cold)


@law(NO_HISTORY, static=[False, True])
def test_keyword_arguments_are_told_apart_by_name(static):
    """The same values under other names, or in another order, reach the parameters that they name."""
    g = lambda x, a=0, b=0: x + 10 * a + 100 * b
    f = jax.jit(g, static_argnames=("a", "b") if static else ())
    calls = [{"a": 1}, {"b": 1}, {"a": 1, "b": 2}, {"b": 1, "a": 2}, {"b": 2, "a": 1}]
    with control("the function runs"):
        assert int(f(1)) == 1, f(1)

    for keywords in 2 * calls:
        assert int(f(1, **keywords)) == g(1, **keywords), f"{keywords} gives the result of another call"


def with_jvp(f):
    f = jax.custom_jvp(f, nondiff_argnums=(1,))
    f.defjvp(lambda factor, primals, tangents: (f(*primals, factor), f(*tangents, factor)))
    return f


STATIC_ROUTES = {
    "argnums": lambda f: jax.jit(f, static_argnums=1),
    "negative_argnums": lambda f: jax.jit(f, static_argnums=-1),
    "argnames": lambda f: (lambda g: lambda x, s: g(x, factor=s))(jax.jit(f, static_argnames="factor")),
    "inferred_name": lambda f: (lambda g: lambda x, s: g(x, factor=s))(jax.jit(f, static_argnums=1)),
    "pmap": lambda f: jax.pmap(f, static_broadcasted_argnums=1),
    "checkpoint": lambda f: jax.checkpoint(f, static_argnums=1),
    "custom_jvp": lambda f: with_jvp(f),
}


@law(
    stated(JIT_GUIDE, "https://github.com/jax-ml/jax/commit/6bda1e5dd8edbc4c191ae353854ac7d077751a30"),
    route=list(STATIC_ROUTES),
    change=["value", "type"],
    staged=[True, False],
    full=[("route", "change"), ("change", "staged")],
    slow=True,
)
def test_static_arguments_are_told_apart(route, change, staged):
    """Static arguments that share a hash, or are equal but of different types, do not share a trace."""
    f = STATIC_ROUTES[route](lambda x, factor: x * factor)
    x = np.ones(1, bool)
    variants = [-1, -2] if change == "value" else [1, 1.0, True]
    call = lambda s: jaxpr_text(lambda x: f(x, s), x) if staged else f(jax.device_put(x), s)

    cold = cold_results(call, variants)
    with control("the static argument changes the result"):
        assert_told_apart(cold)
    assert_same_when_warm(call, variants, cold)


@law(
    observed("jit compares static arguments with ==, and by type only at the top level."),
    variants=["signed_zero", "tuple_of_types"],
)
def test_equal_static_arguments_that_act_differently_are_told_apart(variants):
    """Static arguments that are equal, but give different results, do not share a trace."""
    f = jax.jit(lambda x, s: x * s[0], static_argnums=1)
    values = [(0.0,), (-0.0,)] if variants == "signed_zero" else [(2,), (2.0,)]
    call = functools.partial(f, np.ones(1, "int8"))

    cold = cold_results(call, values)
    with control("the static argument changes the result"):
        assert_told_apart(cold)
    assert_same_when_warm(call, values, cold)
