"""NumPy's ways to index with an array, which JAX turns into gathers and scatters."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, Linear, Operation, replaced, same_dims
from jaxconform.generate.operations.indexing import COMBINE, FILL
from jaxconform.generate.values import KEY, NUMBERS, REAL, Array, Scope, Shape, Value, require


@dataclass(frozen=True)
class _Lookup(Operation):
    """NumPy's indexing with an array along one axis, where negative indices count from the end."""

    axis: int
    batch: Shape
    indices: Shape
    mode: Literal["clip", "fill"]
    weight = 3
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        batch = dice.shape(scope.mesh, dice.weighted({0: 1, 1: 4, 2: 3}), 16)
        size, wild = x.shape[axis], dice.chance(0.4)
        indices = dice.each(
            math.prod(batch) + 1, lambda: dice.start(size) if wild else dice.pick(range(size))
        )
        return cls(axis, batch, indices, **cls.choices(dice))

    def crossed(self, x: Value) -> Collection[int]:
        return [self.axis]

    def index_argument(self) -> Argument:
        require(self.indices)
        return Argument(self.batch, "int32", values=self.indices)

    def traits(self, x: Value) -> Iterator[str]:
        if not self.places(x.shape, self.index_argument().array())[1].all():
            yield "out_of_range"

    def places(self, shape: Shape, indices: Array) -> tuple[Array, Array]:
        """The indices clipped, and which of them were in range."""
        size = shape[self.axis]
        require(size)
        indices = np.where(indices < 0, indices + size, indices)
        return indices.clip(0, size - 1), np.asarray((indices >= 0) & (indices < size))

    def at(self, indices: str) -> str:
        return f"at[{':, ' * self.axis}{indices}]"


@dataclass(frozen=True)
class Take(_Lookup):
    takes_reduced = True
    kin = "gather"

    @property
    def linear(self) -> bool:
        return self.mode == "clip"

    def operands(self, x: Value) -> list[Argument]:
        require(x.dtype != KEY or self.mode == "clip")
        return [self.index_argument()]

    def model(self, x: Array, *operands: Array) -> Array:
        places, inside = self.places(x.shape, operands[0])
        inside = inside.reshape(inside.shape + (1,) * (x.ndim - self.axis - 1))
        return np.where(inside | (self.mode == "clip"), x.take(places, self.axis), x.dtype.type(FILL))

    def text(self, call: Call) -> str:
        fill = f", fill_value={FILL}" if self.mode == "fill" else ""
        return f"x.{self.at(call.operands[0])}.get(mode={self.mode!r}{fill}{call.out})"


@dataclass(frozen=True)
class Put(_Lookup):
    combine: Literal["add", "set", "max", "min"]
    kin = "scatter"
    weight = 2
    dtypes = REAL

    def operands(self, x: Value) -> list[Argument]:
        shape = x.shape[: self.axis] + self.batch + x.shape[self.axis + 1 :]
        return [self.index_argument(), Argument(shape, x.dtype, 7)]

    def model(self, x: Array, *operands: Array) -> Array:
        places, inside = self.places(x.shape, operands[0])
        used = inside | (self.mode == "clip")
        require(self.combine != "set" or len(set(places[used].tolist())) == used.sum())
        result = x.copy()
        for at in np.ndindex(self.batch):
            if used[at]:
                before = (slice(None),) * self.axis
                row, update = (*before, places[at]), operands[1][(*before, *at)]
                result[row] = update if self.combine == "set" else COMBINE[self.combine](result[row], update)
        return result

    def text(self, call: Call) -> str:
        indices, updates = call.operands
        return f"x.{self.at(indices)}.{self.combine}({updates}, mode={self.mode!r}{call.out})"


@dataclass(frozen=True)
class SegmentSum(Linear):
    segments: int
    indices: Shape
    kin = "scatter"
    dtypes = NUMBERS
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        segments = dice.size(scope.mesh)
        return cls(segments, dice.each(dice.randint(2, 9), lambda: dice.between(0, segments)))

    def operands(self, x: Value) -> list[Argument]:
        require(self.indices and self.segments)
        return [Argument(x.shape[:1], "int32", values=self.indices, like=(0,))]

    def model(self, x: Array, *operands: Array) -> Array:
        result = np.zeros((self.segments + 1, *x.shape[1:]), x.dtype)
        require(x.ndim)
        np.add.at(result, np.minimum(operands[0], self.segments), x)
        return result[:-1]

    def text(self, call: Call) -> str:
        return f"jnp.zeros({call.result.shape}, x.dtype).at[{call.operands[0]}].add(x, mode='drop'{call.out})"


@dataclass(frozen=True)
class TakeAlongAxis(Linear):
    axis: int
    count: int
    indices: Shape
    kin = "gather"
    weight = 1.5
    dtypes = NUMBERS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        return cls(axis, dice.size(scope.mesh), dice.each(7, lambda: dice.pick(range(x.shape[axis]))))

    def whole(self, x: Value) -> Collection[int]:
        return [self.axis]

    def operands(self, x: Value) -> list[Argument]:
        shape = replaced(x.shape, self.axis, self.count)
        require(self.indices and math.prod(shape) <= 100)
        return [Argument(shape, "int32", values=self.indices, like=same_dims(x))]

    def model(self, x: Array, *operands: Array) -> Array:
        return np.take_along_axis(x, operands[0], self.axis)

    def text(self, call: Call) -> str:
        return f"jnp.take_along_axis(x, {call.operands[0]}, {self.axis}, mode='promise_in_bounds')"
