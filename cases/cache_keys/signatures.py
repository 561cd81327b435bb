"""How `jit` tells its arguments apart: which are static, which are donated, and what they are called."""

import contextlib

import jax
import jax.export
import numpy as np

from jaxconform import invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.subcases import subcase

# Each says whether its parameter `c`, the third, was traced.
FUNCTIONS = {
    "plain": lambda a, b, c, d=0: isinstance(c, jax.core.Tracer),
    "after_positional_only": lambda a, /, b, c, d=0: isinstance(c, jax.core.Tracer),
    "before_keyword_only": lambda a, b, c, *, d=0: isinstance(c, jax.core.Tracer),
    "with_defaults": lambda a, b=0, c=0, **d: isinstance(c, jax.core.Tracer),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html"),
    signature=list(FUNCTIONS),
    marked_by=["static_argnums", "static_argnames"],
    full=[("signature", "marked_by")],
)
def test_a_static_argument_is_static_by_position_and_by_name(signature, marked_by):
    """Given only `static_argnums` or only `static_argnames`, jit infers the other from the signature."""
    f = FUNCTIONS[signature]
    with control("an argument that is not marked is traced"):
        assert jax.jit(f)(1, 2, 3), "it is not"

    g = jax.jit(f, static_argnums=2) if marked_by == "static_argnums" else jax.jit(f, static_argnames="c")

    with subcase("position"):
        assert not g(1, 2, 3), "it was traced when passed by position"
    with subcase("name"):
        assert not g(1, 2, c=3), "it was traced when passed by name"


# Each calls a function of three arguments, the first two of them static, as `f(1, 2, x)`.
WITH_STATIC = {
    "jit": lambda f, static, x: jax.jit(f, static_argnums=static)(1, 2, x),
    "lower": lambda f, static, x: jax.jit(f, static_argnums=static).lower(1, 2, x),
    "make_jaxpr": lambda f, static, x: jax.make_jaxpr(f, static_argnums=static)(1, 2, x),
    "pmap": lambda f, static, x: jax.pmap(f, static_broadcasted_argnums=static).lower(1, 2, x),
    "checkpoint": lambda f, static, x: jax.checkpoint(f, static_argnums=static)(1, 2, x),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html"),
    route=list(WITH_STATIC),
    static=[(1, 0), (-2, 0)],
    valid=lambda route, static: route != "pmap" or min(static) == 0,
    full=["route"],
)
def test_static_positions_may_be_listed_in_any_order(route, static):
    """Each static argument reaches its own parameter, however the positions are listed."""
    seen = []
    call = lambda static: WITH_STATIC[route](lambda a, b, x: seen.append((a, b)), static, np.ones(1))
    with control("ascending positions work"):
        call((0, 1))
        assert seen == [(1, 2)], seen
    call(static)
    assert seen[1:] == [(1, 2)], f"the static parameters are {seen[1:]}"


@law(stated("https://github.com/jax-ml/jax/issues/24857"), built=["declaration", "call"])
def test_static_names_are_compared_as_text(built):
    """A static name matches an equal string that was built at run time."""
    name = lambda where: "".join(["fac", "tor"]) if where == built else "factor"
    with control("the two strings are distinct objects"):
        assert name("declaration") is not name("call"), "they are one"
    f = jax.jit(lambda factor: isinstance(factor, int), static_argnames=[name("declaration")])
    for _ in range(2):
        assert f(**{name("call"): 2}), "the argument was traced"


STAGES = {
    "jit": lambda f, keywords: f(**keywords),
    "compiled": lambda f, keywords: f.lower(**keywords).compile()(**keywords),
    "exported": lambda f, keywords: jax.eval_shape(lambda: jax.export.export(f)(**keywords).call(**keywords)),
}


@law(
    stated("https://github.com/jax-ml/jax/issues/25329"),
    entry=list(STAGES),
    names=[("f", "args", "kwargs", "params", "name"), ("fun",), ("jit_info",), ("self",)],
    full=[("entry", "names")],
)
def test_a_keyword_argument_may_have_any_name(entry, names):
    """No name of a keyword argument collides with a parameter of JAX's own wrappers."""
    call = lambda names: STAGES[entry](jax.jit(lambda **given: given), dict.fromkeys(names, 1.0))
    with control("an ordinary name works"):
        call(["x"])
    assert set(call(names)) == set(names), "other arguments arrived"


@law(
    invariant("An index that is accepted must name an argument, as negative static indices do."),
    index=[1, -1, -2],
)
def test_a_donated_position_is_donated_or_refused(index):
    """`donate_argnums` donates the argument at that index, or raises, but never does nothing."""
    x = np.ones(2, "float32")
    lower = lambda index: jax.jit(lambda x, y: (-x, -y), donate_argnums=index).lower(x, x)
    with control("a donation is reported"):
        assert lower(0).donate_argnums == (0,), "it is not"
    with contextlib.suppress(ValueError):
        assert lower(index).donate_argnums == (index % 2,), "the donation is ignored"


DONATIONS = {
    "argnums": dict(donate_argnums=2),
    "argnames": dict(donate_argnames="y"),
    "both": dict(donate_argnums=2, donate_argnames="y"),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html"),
    marked_by=list(DONATIONS),
    static=[False, True],
    passed=["position", "keyword"],
    full=[("marked_by", "static", "passed")],
)
def test_a_donated_argument_is_donated_by_position_and_by_name(marked_by, static, passed):
    """All leaves of the named parameter are donated and no others, also behind a static argument."""
    x = np.ones(1, "float32")
    pair = [np.ones(2, "float32")] * 2

    def lower(**settings):
        return jax.jit(lambda x, n, y, a: (x, y, a), static_argnums=[1] * static, **settings).lower

    call = lambda f: f([x, x], 1, pair, x) if passed == "position" else f([x, x], 1, y=pair, a=x)
    donated = lambda lowered: [info.shape for info in jax.tree.leaves(lowered.args_info) if info.donated]
    with control("nothing is donated unless asked"):
        assert not donated(call(lower())), "something is"

    got = donated(call(lower(**DONATIONS[marked_by])))

    assert got == [(2,), (2,)], f"the donated arguments have the shapes {got}"
