"""Functions of `jax.numpy` that NumPy has too. Each is a mix of primitives that programs really use."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from jaxconform.generate.operation import Call
from jaxconform.generate.operations.movement import AlongAxis
from jaxconform.generate.values import Array, Value, require

_ALONG_AN_AXIS = ("diff", "mean", "var", "median", "ptp", "trapezoid")
_STENCIL = (1.0, -2.0, 3.0)


@dataclass(frozen=True)
class Library(AlongAxis):
    function: Literal[
        "diff", "mean", "var", "median", "ptp", "trapezoid", "gradient", "delete", "insert", "rot90",
        "trace", "kron", "outer", "convolve", "resize", "diag",
    ]  # fmt: skip
    weight = 3
    dtypes = ("float32",)

    @property
    def rounds(self) -> bool:
        return self.function in ("mean", "var", "median", "trapezoid", "gradient")

    @property
    def has_kinks(self) -> bool:
        return self.function in ("median", "ptp")

    def whole(self, x: Value) -> Collection[int]:
        return [self.axis] if self.function in _ALONG_AN_AXIS else range(x.rank)

    def _arguments(self, shape: tuple[int, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Those after `x`. None stands for `x` again, and a list for an array."""
        middle = shape[self.axis] // 2
        positional: dict[str, tuple[Any, ...]] = {
            "delete": (middle, self.axis),
            "insert": (middle, 9, self.axis),
            "kron": (list(_STENCIL),),
            "outer": (None,),
            "convolve": (list(_STENCIL), "same"),
            "resize": (2 * shape[self.axis] + 2,),
        }
        takes_axis = self.function in (*_ALONG_AN_AXIS, "gradient")
        return positional.get(self.function, ()), {"axis": self.axis} if takes_axis else {}

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.size and x.shape[self.axis] > 1 and (self.function != "outer" or x.size <= 30))
        positional, named = self._arguments(x.shape)
        return getattr(np, self.function)(x, *(x if each is None else each for each in positional), **named)

    def text(self, call: Call) -> str:
        positional, named = self._arguments(call.x.shape)
        texts = [
            "x" if each is None else f"np.float32({each})" if isinstance(each, list) else repr(each)
            for each in (None, *positional)
        ]
        return (
            f"jnp.{self.function}({', '.join([*texts, *(f'{name}={each}' for name, each in named.items())])})"
        )


@dataclass(frozen=True)
class Counting(AlongAxis):
    """Functions of a flattened array, whose results have a size that the caller gives."""

    function: Literal["bincount", "nonzero", "unique", "searchsorted"]
    dtypes = ("int32",)

    @property
    def differentiable(self) -> bool:
        return False

    def whole(self, x: Value) -> Collection[int]:
        return range(x.rank)

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.size)
        if self.function == "bincount":
            return np.bincount(x.ravel() % 8, minlength=8)
        if self.function == "searchsorted":
            return np.searchsorted(np.arange(-8, 16, 3), x)
        found = np.flatnonzero(x % 3) if self.function == "nonzero" else np.unique(x % 11)
        return np.append(found, np.zeros(8, int))[:8]

    def text(self, call: Call) -> str:
        return {
            "bincount": "jnp.bincount(x.ravel() % 8, length=8)",
            "nonzero": "jnp.flatnonzero(x % 3, size=8)",
            "unique": "jnp.unique(x % 11, size=8, fill_value=0)",
            "searchsorted": "jnp.searchsorted(np.arange(-8, 16, 3, 'int32'), x)",
        }[self.function] + (".astype('int32')" if call.scope.x64 else "")
