"""What JAX's caches tell two calls apart by, and how to say what differs."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax

from jaxconform.audit.features import positions
from jaxconform.text import first_line


def _kind(leaf: Any) -> tuple[Any, ...]:
    if isinstance(leaf, jax.Array):
        return (
            leaf.shape,
            leaf.dtype,
            getattr(leaf, "weak_type", False),
            leaf.sharding,
            getattr(leaf, "_committed", True),
        )
    if hasattr(leaf, "shape"):
        return leaf.shape, getattr(leaf, "dtype", None), False, getattr(leaf, "sharding", None), False
    return (), type(leaf).__name__, True, None, False


def _typed(kind: tuple[Any, ...]) -> str:
    shape, dtype, weak, _, _ = kind
    if isinstance(dtype, str):
        return f"a Python {dtype}"
    return f"{'weak ' if weak else ''}{dtype}[{','.join(map(str, shape))}]"


def _placed(kind: tuple[Any, ...]) -> str:
    *_, sharding, committed = kind
    if not committed:
        return "placed nowhere in particular"
    if hasattr(sharding, "spec"):
        return f"sharded as P{tuple(sharding.spec)} on {dict(sharding.mesh.shape)}"
    return f"on {', '.join(sorted(map(str, sharding.device_set)))}"


@dataclass(frozen=True)
class Signature:
    static: tuple[tuple[str, type, Any], ...]
    structure: Any
    leaves: tuple[tuple[Any, ...], ...]
    dynamic: tuple[str, ...] = field(compare=False)
    """The names of the arguments that are traced."""

    def _leaf_names(self) -> list[str]:
        keys: list[str] = []

        def walk(structure: Any, prefix: str) -> None:
            tree = structure.unflatten(range(structure.num_leaves))
            keys.extend(
                prefix + jax.tree_util.keystr(path) for path, _ in jax.tree_util.tree_leaves_with_path(tree)
            )

        for name, structure in zip(self.dynamic, self.structure.children()):
            walk(structure, name)
        return keys

    def change_from(self, old: "Signature") -> tuple[str, str]:
        """The kind of change, which may recur, and this instance of it."""
        for (name, kind, value), (_, old_kind, old_value) in zip(self.static, old.static):
            if kind is not old_kind or value != old_value:
                before, after = _differing(repr(old_value), repr(value))
                return f"the static argument {name} changed", f"{before}, then {after}"
        if self.structure != old.structure or len(self.static) != len(old.static):
            before, after = _differing(str(old.structure), str(self.structure))
            return "the arguments' structure, or static data in it, changed", f"{before}, then {after}"
        pairs = list(zip(self._leaf_names(), old.leaves, self.leaves))
        for what, show in (("type", _typed), ("placement", _placed)):
            for name, first, second in pairs:
                if show(first) != show(second):
                    return f"the {what} of {name} changed", f"{show(first)}, then {show(second)}"
        return "the placement of an argument changed", ""

    def retypes_keyword(self, old: "Signature", keywords: Mapping[str, Any]) -> bool:
        pairs = zip(self.static, old.static)
        return any(a[0] == b[0] and a[0] in keywords and a[1] is not b[1] and a[2] == b[2] for a, b in pairs)


def _differing(first: str, second: str) -> tuple[str, str]:
    """The part of two long texts where they begin to differ."""
    same = next((index for index, pair in enumerate(zip(first, second)) if pair[0] != pair[1]), 0)
    start = max(0, same - 30)
    return tuple(("..." if start else "") + first_line(text[start:], 60) for text in (first, second))  # type: ignore[return-value]


class Parameters:
    """Splits a call's arguments as jit does."""

    def __init__(self, function: Callable[..., Any], settings: Mapping[str, Any]) -> None:
        try:
            listed = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            listed = []
        self._names = [each.name for each in listed if each.kind <= each.POSITIONAL_OR_KEYWORD]
        self._numbers = positions(settings, "static_argnums") + positions(
            settings, "static_broadcasted_argnums"
        )
        self._keywords = positions(settings, "static_argnames")
        if not self._keywords:
            self._keywords = [self._names[each] for each in self._numbers if 0 <= each < len(self._names)]
        elif not self._numbers:
            self._numbers = [self._names.index(each) for each in self._keywords if each in self._names]

    @property
    def has_static(self) -> bool:
        return bool(self._numbers or self._keywords)

    def split(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[Signature, list[Any]]:
        """The call's signature, and its traced values in the order of the program's inputs."""
        numbers = {each % len(args) for each in self._numbers if -len(args) <= each < len(args)}
        names = [*self._names, *(f"argument {index}" for index in range(len(self._names), len(args)))]
        given = [(names[index], value, index in numbers) for index, value in enumerate(args)]
        given += [(name, kwargs[name], name in self._keywords) for name in sorted(kwargs)]
        static = tuple((name, type(value), value) for name, value, is_static in given if is_static)
        dynamic = [(name, value) for name, value, is_static in given if not is_static]
        leaves, structure = jax.tree_util.tree_flatten([value for _, value in dynamic])
        traced = tuple(name for name, _ in dynamic)
        return Signature(static, structure, tuple(map(_kind, leaves)), traced), leaves
