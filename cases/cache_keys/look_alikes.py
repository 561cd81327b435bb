"""Things that share a name, fields, source or value, and must not share a cache entry."""

import collections
import dataclasses
import enum
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, tree_util

from jaxconform import invariant, law
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.subcases import subcase, subcases

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")


def dataclass_node():
    kind = dataclasses.make_dataclass("Box", ["x"])
    return tree_util.register_dataclass(kind, data_fields=["x"], meta_fields=[])(1.0)


def custom_node(metadata):
    """A node of a new class, with this metadata."""
    kind = type("Box", (), {})
    tree_util.register_pytree_node(kind, lambda _: ([1.0], metadata), lambda *_: kind())
    return kind()


def labelled_nodes(labels):
    """Nodes of one class."""
    kind = dataclasses.make_dataclass("Box", ["x", "label"])
    tree_util.register_dataclass(kind, data_fields=["x"], meta_fields=["label"])
    return [kind(1.0, label) for label in labels]


class Colliding:
    """Equal to itself alone, but with the hash of every other."""

    def __hash__(self):
        return 0


# Each makes `n` pytrees that differ only in the class or the metadata of a node.
TREES = {
    "dataclass": lambda n: [dataclass_node() for _ in range(n)],
    "namedtuple": lambda n: [collections.namedtuple("Box", "x")(1.0) for _ in range(n)],
    "custom_node": lambda n: [custom_node(None) for _ in range(n)],
    "static_node": lambda n: [(1.0, tree_util.register_static(type("Box", (), {}))()) for _ in range(n)],
    "colliding_metadata": lambda n: labelled_nodes(Colliding() for _ in range(n)),
    "enum_metadata": lambda n: labelled_nodes(enum.Enum("Mode", "ON").ON for _ in range(n)),
    "function_metadata": lambda n: labelled_nodes((lambda: None) for _ in range(n)),
    "partial": lambda n: [tree_util.Partial(lambda x: x, 1.0) for _ in range(n)],
    "nested_partial": lambda n: [tree_util.Partial(functools.partial(max, k), 1.0) for k in range(n)],
    "default_factory": lambda n: [collections.defaultdict(lambda: 0, x=1.0) for _ in range(n)],
    "dict_key": lambda n: [{Colliding(): 1.0} for _ in range(n)],
}


@law(NO_HISTORY, tree=TREES, full=["tree"])
def test_look_alike_pytrees_get_a_trace_each(tree):
    """Pytrees that differ only in a node's class or metadata have unequal structures, and share no trace."""
    # Where only the hashes differ, a wrong hit needs two entries to meet in a table. Many make that likely.
    trees, traces = TREES[tree](32), []

    with subcase("structure"):
        assert jax.tree.structure(trees[0]) != jax.tree.structure(trees[1]), "the structures are equal"
    with subcase("traces"):
        f = jax.jit(lambda x: traces.append(None))
        for x in trees:
            f.trace(x)
        assert len(traces) == len(trees), f"{len(trees)} pytrees get {len(traces)} traces"


class Scale:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, x):
        return x * self.factor

    def apply(self, x):
        return x * self.factor


@dataclasses.dataclass(frozen=True)
class FrozenScale:
    factor: int

    def __call__(self, x):
        return x * self.factor


# Each makes a callable that multiplies by `k`. Those of one kind share their name and their code.
CALLABLES = {
    "closure": lambda k: lambda x: x * k,
    "default_argument": lambda k: lambda x, k=k: x * k,
    "partial": lambda k: functools.partial(jnp.multiply, k),
    "keyword_partial": lambda k: functools.partial(lambda x, k: x * k, k=k),
    "tree_partial": lambda k: tree_util.Partial(jnp.multiply, k),
    "wrapper": lambda k: functools.wraps(jnp.negative)(lambda x: x * k),
    "jit_wrapper": lambda k: functools.wraps(jax.jit(lambda x: x))(lambda x: x * k),
    "instance": lambda k: Scale(k),
    "bound_method": lambda k: Scale(k).apply,
    "frozen_dataclass": lambda k: FrozenScale(k),
}
STAGES = {
    "jit": lambda f, x: jax.jit(f)(x),
    "static_argument": lambda f, x: jax.jit(apply, static_argnums=0)(f, x),
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
    "cond": lambda f, x: lax.cond(True, f, f, x),
    "while_loop": lambda f, x: lax.while_loop(jnp.isnan, f, x),
    "closure_convert": lambda f, x: jax.closure_convert(f, x)[0](x),
}


def apply(f, x):
    return f(x)


@law(NO_HISTORY, kind=CALLABLES, full=["kind"])
def test_look_alike_callables_get_a_trace_each(kind):
    """A callable is traced itself, even at the address of a dead one, or with the hash of a live one."""
    for stage in subcases(STAGES):
        # -1 and -2 have the same hash. Each callable dies before the next is made.
        for k in (-1, -2, -3):
            text = str(jax.make_jaxpr(functools.partial(STAGES[stage], CALLABLES[kind](k)))(1.0))
            assert f" {k}" in text, f"the factor {k} is not in the trace: {text}"


# Each is a function of a vector and a Python number that is kept in a primitive or a static argument.
WITH_NUMBER = {
    "gather_fill": lambda x, s: x.at[9].get(mode="fill", fill_value=s),
    "integer_pow": lambda x, s: lax.integer_pow(x, s),
    "shape": lambda x, s: jnp.broadcast_to(x, (s, 3)),
    "index": lambda x, s: x[s],
    "slice": lambda x, s: lax.slice(x, (s,), (3,)),
    "axis": lambda x, s: jnp.cumsum(x[None], s),
    "top_k": lambda x, s: lax.top_k(x, s),
}


@law(NO_HISTORY, operation=WITH_NUMBER, full=["operation"], env={"PYTHONWARNINGS": None}, slow=True)
def test_a_call_is_not_changed_by_calls_with_equal_numbers_of_other_types(operation):
    """A call with 1 gives the same result after calls with 1 + 0j, 1.0 and True, even if those failed."""
    call = functools.partial(WITH_NUMBER[operation], jax.device_put(np.float32([1, 2, 4])))
    jax.clear_caches()
    want = repr(call(1))

    jax.clear_caches()
    for earlier in (1 + 0j, 1.0, True):
        result_or_error(call, earlier)
    got = repr(call(1))

    assert got == want, f"it gives {got}, but {want} on empty caches"
