"""Operations that combine or order the elements along an axis."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Operation, keywords, same_dims
from jaxconform.generate.operations.movement import AlongAxis
from jaxconform.generate.values import INTEGERS, REAL, Array, Scope, Shape, Value, require

_UFUNCS = {
    "sum": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "prod": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "logsumexp": np.logaddexp,
}


def _require_small_products(x: Array, axes: int | Shape) -> None:
    """No partial product may round, in whichever order it is formed."""
    require(x.dtype.kind != "f" or np.maximum(abs(x), 1).prod(axes).max(initial=0) < 256)


@dataclass(frozen=True)
class Reduce(Operation):
    axes: Shape
    combine: Literal["sum", "max", "min", "prod", "and", "or", "xor", "custom", "variadic"]
    takes_reduced = True
    weight = 3
    dtypes = (*REAL, "bool")

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.some(range(x.rank)), **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.combine == "sum"

    def crossed(self, x: Value) -> Collection[int]:
        return self.axes

    def whole(self, x: Value) -> Collection[int]:
        return self.axes if self.combine in ("custom", "variadic") else ()

    def model(self, x: Array, *operands: Array) -> Array:
        bitwise = self.combine in ("and", "or", "xor")
        require(x.dtype.kind in ("iub" if bitwise else "iuf") and self.axes)
        if self.combine == "prod":
            _require_small_products(x, self.axes)
        if self.combine == "variadic":
            return x.sum(self.axes, x.dtype) + 2 * x.max(self.axes, initial=0)
        return _UFUNCS.get(self.combine, np.add).reduce(x, self.axes, x.dtype)

    def text(self, call: Call) -> str:
        zero = "x.dtype.type(0)"
        if self.combine == "custom":
            return f"lax.reduce(x, {zero}, lambda p, q: q + p, {self.axes})"
        if self.combine == "variadic":
            both = "lambda p, q: (p[0] + q[0], lax.max(p[1], q[1]))"
            arguments = f"(x, jnp.maximum(x, 0)), ({zero},) * 2, {both}, {self.axes}"
            return f"total, top = lax.reduce({arguments})\ntotal + 2 * top"
        if self.combine in ("and", "or", "xor"):
            identity = f"~{zero}" if self.combine == "and" else zero
            return f"lax.reduce(x, {identity}, lax.bitwise_{self.combine}, {self.axes})"
        dtype = ", x.dtype" if self.combine in ("sum", "prod") and call.x.dtype in INTEGERS else ""
        return f"x.{self.combine}({self.axes}{dtype})"


@dataclass(frozen=True)
class Sum(Operation):
    """A sum that is told its result's sharding, which may leave it unreduced."""

    axes: Shape
    kin = "reduce"
    dtypes = ("float32", "int32")
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        require(scope.explicit)
        return cls(dice.some(range(x.rank)))

    def summed(self, x: Value) -> Collection[int]:
        return self.axes

    def model(self, x: Array, *operands: Array) -> Array:
        return x.sum(self.axes)

    def text(self, call: Call) -> str:
        return f"lax.reduce_sum(x, {self.axes}{call.out})"


@dataclass(frozen=True)
class _Ranking(AlongAxis):
    dtypes = REAL

    @property
    def decides(self) -> bool:
        return True

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        # Arithmetic can make a negative zero, which some orders tell from a positive one.
        require(x.data.dtype.kind != "f" or not np.signbit(x.data[x.data == 0]).any())
        return super().apply(x, operands, scope, body)


@dataclass(frozen=True)
class ArgExtreme(_Ranking):
    extreme: Literal["argmax", "argmin"]
    weight = 1.5

    @property
    def differentiable(self) -> bool:
        return False

    def whole(self, x: Value) -> Collection[int]:
        return ()

    def dtype(self, x: Value, scope: Scope) -> str:
        return "int32"

    def model(self, x: Array, *operands: Array) -> Array:
        return getattr(x, self.extreme)(self.axis)

    def text(self, call: Call) -> str:
        return f"lax.{self.extreme}(x, {self.axis}, np.int32)"


@dataclass(frozen=True)
class Sort(_Ranking):
    result: Literal["keys", "carried", "second_key"]
    weight = 2.5

    def operands(self, x: Value) -> list[Argument]:
        return [] if self.result == "keys" else [Argument(x.shape, "int32", 7, like=same_dims(x))]

    def model(self, x: Array, *operands: Array) -> Array:
        keys = {"keys": [x], "carried": [*operands], "second_key": [x, *operands]}[self.result]
        return np.take_along_axis(x, np.lexsort(keys, self.axis), self.axis)

    def text(self, call: Call) -> str:
        if self.result == "keys":
            return f"lax.sort(x, {self.axis})"
        keys = ", num_keys=2" if self.result == "second_key" else ""
        return f"lax.sort(({call.operands[0]}, x), {self.axis}{keys})[1]"


@dataclass(frozen=True)
class Argsort(_Ranking):
    descending: bool
    kin = "sort"
    weight = 0.7

    @property
    def differentiable(self) -> bool:
        return False

    def dtype(self, x: Value, scope: Scope) -> str:
        return "int64" if scope.x64 else "int32"

    def model(self, x: Array, *operands: Array) -> Array:
        return np.argsort(x.astype("float64") * (-1 if self.descending else 1), self.axis, "stable")

    def text(self, call: Call) -> str:
        return f"jnp.argsort(x, {self.axis}{keywords(descending=(self.descending, False))})"


@dataclass(frozen=True)
class TopK(_Ranking):
    k: int
    result: Literal["values", "indices", "approximate"]
    weight = 2.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = x.rank - 1 if dice.chance(0.8) else dice.pick(range(x.rank))
        return cls(axis, dice.between(1, x.shape[axis]), **cls.choices(dice))

    @property
    def differentiable(self) -> bool:
        return self.result == "values"

    def dtype(self, x: Value, scope: Scope) -> str:
        require(self.result != "approximate" or x.dtype == "float32")
        return "int32" if self.result == "indices" else x.dtype

    def model(self, x: Array, *operands: Array) -> Array:
        require(0 < self.k <= x.shape[self.axis])
        order = np.argsort(-x.astype("float64"), self.axis, "stable").take(np.arange(self.k), self.axis)
        return order if self.result == "indices" else np.take_along_axis(x, order, self.axis)

    def text(self, call: Call) -> str:
        if self.result == "approximate":
            return f"lax.approx_max_k(x, {self.k}, {self.axis}, recall_target=1.0)[0]"
        axis = keywords(axis=(self.axis, call.x.rank - 1))
        return f"lax.top_k(x, {self.k}{axis})[{int(self.result == 'indices')}]"


@dataclass(frozen=True)
class Cumulative(AlongAxis):
    combine: Literal["sum", "max", "min", "prod", "logsumexp", "associative_scan"]
    reverse: bool
    weight = 2.5
    dtypes = ("float32", "float64", *INTEGERS)

    @property
    def linear(self) -> bool:
        return self.combine == "sum"

    @property
    def rounds(self) -> bool:
        return self.combine == "logsumexp"

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.dtype.kind == "f" or not self.rounds)
        if self.combine == "prod":
            _require_small_products(x, self.axis)
        x = np.flip(x, self.axis) if self.reverse else x
        result = _UFUNCS.get(self.combine, np.add).accumulate(x, self.axis, x.dtype)
        return np.flip(result, self.axis) if self.reverse else result

    def text(self, call: Call) -> str:
        options = f"axis={self.axis}{keywords(reverse=(self.reverse, False))}"
        if self.combine == "associative_scan":
            return f"lax.associative_scan(lax.add, x, {options})"
        return f"lax.cum{self.combine}(x, {options})"
