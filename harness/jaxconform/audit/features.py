"""The facts about a program that `patterns.toml` is written in."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np

from jaxconform.audit.interpreter import equations, is_literal
from jaxconform.audit.values import Copy

_CALLBACKS = ("debug_callback", "debug_print", "pure_callback", "io_callback")
_LONG_NAME = 200


def _of_equation(equation: Any) -> Iterator[str]:
    name, params = equation.primitive.name, equation.params
    yield name
    if name in _CALLBACKS:
        yield "callback"
    if name in ("jit", "pjit"):
        yield f"calls {params['name']}"
        if params["name"] == "_randint" and equation.outvars[0].aval.dtype.itemsize == 1:
            yield "8-bit randint"
    if name == "ppermute" and isinstance(params["axis_name"], tuple) and len(params["axis_name"]) > 1:
        yield "ppermute over several axes"
    if len(set(map(len, params.get("axis_index_groups") or ()))) > 1:
        yield "groups of unequal sizes"
    if name == "select_and_scatter_add" and any(
        size >= 2 * stride for size, stride in zip(params["window_dimensions"], params["window_strides"])
    ):
        yield "window of two strides"


def of_program(jaxpr: Any) -> set[str]:
    found = {feature for equation in equations(jaxpr) for feature in _of_equation(equation)}
    for option in ("jax_debug_nans", "jax_debug_infs", "jax_enable_x64"):
        if jax.config.values[option]:
            found.add(option)
    if not jax.config.values.get("jax_threefry_partitionable", True):
        found.add("legacy threefry")
    return found


def positions(settings: Mapping[str, Any], name: str) -> list[Any]:
    """A setting of jit that takes one position or name, or several."""
    value = settings.get(name)
    return [] if value is None else [value] if isinstance(value, int | str) else list(value)


def of_settings(name: str, settings: Mapping[str, Any]) -> set[str]:
    static, donated = positions(settings, "static_argnums"), positions(settings, "donate_argnums")
    facts = {
        "donation": bool(donated or settings.get("donate_argnames")),
        "negative donation": any(index < 0 for index in donated),
        "unsorted static_argnums": static != sorted(static),
        "long name": len(name) >= _LONG_NAME,
    }
    return {feature for feature, holds in facts.items() if holds}


def of_arrays(inputs: list[Any], outputs: list[Any]) -> set[str]:
    def is_sharded(value: Any) -> bool:
        return isinstance(value, jax.Array) and len(value.sharding.device_set) > 1

    def has_sharded_key(values: list[Any]) -> bool:
        return any(
            is_sharded(each) and jax.numpy.issubdtype(each.dtype, jax.dtypes.prng_key) for each in values
        )

    facts = {
        "sharded": any(map(is_sharded, (*inputs, *outputs))),
        "sharded key in and out": has_sharded_key(inputs) and has_sharded_key(outputs),
        "numpy argument": any(isinstance(each, np.ndarray) for each in inputs),
    }
    return {feature for feature, holds in facts.items() if holds}


def constants_digest(jaxpr: Any) -> str:
    """Values that a program closes over are part of its persistent key."""
    literals = (atom.val for each in equations(jaxpr) for atom in each.invars if is_literal(atom))
    total = hashlib.sha256()
    for value in (*getattr(jaxpr, "consts", ()), *literals):
        total.update(np.asarray(Copy.of(value).data).tobytes())
    return total.hexdigest()
