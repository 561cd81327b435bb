"""Comparing calls on warm caches with the same calls after `jax.clear_caches()`."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import jax

# These are here only for laws that import them from this module.
from jaxconform.kit.errors import result_or_error  # noqa: F401
from jaxconform.kit.memory import (  # noqa: F401
    can_return_to_host,
    computed_on,
    has_compute_on_context,
    with_layout,
)

Function = Callable[..., Any]


def describe(tree: Any) -> str:
    """The structure, values, types and placement of a result, as text."""
    arrays = [x for x in jax.tree.leaves(tree) if isinstance(x, jax.Array)]
    places = [{s.device.id: s.index for s in x.addressable_shards} for x in arrays]
    return repr((tree, [(x.sharding, getattr(x, "committed", None)) for x in arrays], places))


def jaxpr_text(f: Function, *args: Any) -> str:
    """What `f` traces to, less addresses. A new wrapper keeps `make_jaxpr`'s own cache out of it."""
    return re.sub(r"0x\w+", "", str(jax.make_jaxpr(lambda *xs: f(*xs))(*args)))


def cold_results(call: Function, variants: Sequence[Any]) -> list[str]:
    """Describes `call(variant)` on empty caches. The first variant runs last, so it is left warm."""
    results = []
    for variant in reversed(variants):
        jax.clear_caches()
        results.append(describe(call(variant)))
    return results[::-1]


def assert_told_apart(results: Sequence[Any]) -> None:
    """Asserts that the variants gave different results, so that a stale one would show."""
    assert len(set(results)) == len(results), f"some variants look alike: {results}"


def assert_same_when_warm(call: Function, variants: Sequence[Any], cold: Sequence[str]) -> None:
    """Calls each variant after the others, twice, since a second call takes the fast path."""
    for variant, want in 2 * list(zip(variants, cold)):
        got = describe(call(variant))
        assert got == want, f"earlier calls change the result for {variant!r}: {got}, but cold {want}"


def cold_and_warm(call: Function, variants: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Like `cold_results` and `assert_same_when_warm`, for a call that returns a dict of observations.

    It gives the described observations of each variant on empty caches, and those of two rounds of warm
    calls, so that a law can compare each kind in a subcase of its own.
    """

    def observe(variant: Any) -> dict[str, str]:
        return {name: describe(value) for name, value in call(variant).items()}

    cold: list[Any] = []
    for variant in reversed(variants):
        jax.clear_caches()
        cold.insert(0, observe(variant))
    return cold, [observe(variant) for variant in 2 * list(variants)]


def discarding(f: Function, x: Any) -> Any:
    """Calls `f` on `x`, and returns `x`."""
    f(x)
    return x


# Each stages a function of one argument through an API that caches its trace. Loops discard its result,
# which the jaxpr shows all the same.
STAGERS: dict[str, Callable[[Function], Function]] = {
    "jit": lambda f: jax.jit(f),
    "inline_jit": lambda f: jax.jit(f, inline=True),
    "checkpoint": lambda f: jax.checkpoint(f),
    "cond": lambda f: functools.partial(jax.lax.cond, True, f, f),
    "switch": lambda f: functools.partial(jax.lax.switch, 0, [f, f]),
    "while_loop": lambda f: functools.partial(
        jax.lax.while_loop, lambda x: False, lambda x: discarding(f, x)
    ),
    "fori_loop": lambda f: functools.partial(jax.lax.fori_loop, 0, 2, lambda i, x: discarding(f, x)),
    "scan": lambda f: functools.partial(jax.lax.scan, lambda x, _: (x, f(x)), xs=None, length=2),
    "closure_convert": lambda f: lambda x: jax.closure_convert(f, x)[0](x),
}

# Its former name, for laws that import it.
assert_distinct = assert_told_apart
