"""Operations that join arrays, or the parts of one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, Linear, Operation, replaced, same_dims
from jaxconform.generate.operations.movement import AlongAxis
from jaxconform.generate.values import Array, Scope, Shape, Value, require


@dataclass(frozen=True)
class Concatenate(Operation):
    axis: int
    pieces: tuple[int, ...]
    """Each is the size of another array, or -1 for `x` itself."""
    weight = 2.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        others = dice.each(dice.randint(1, 2), lambda: -1 if dice.chance(0.3) else dice.size(scope.mesh))
        return cls(dice.pick(range(x.rank)), dice.shuffled([-1, *others]))

    @property
    def linear(self) -> bool:
        return max(self.pieces) < 0

    def crossed(self, x: Value) -> Collection[int]:
        return [self.axis]

    def whole(self, x: Value) -> Collection[int]:
        return [] if self.linear else [self.axis]

    def operands(self, x: Value) -> list[Argument]:
        shapes = [replaced(x.shape, self.axis, size) for size in self.pieces if size >= 0]
        return [Argument(shape, x.dtype, 7, like=same_dims(x)) for shape in shapes]

    def model(self, x: Array, *operands: Array) -> Array:
        require(-1 in self.pieces)
        others = iter(operands)
        return np.concatenate([x if size < 0 else next(others) for size in self.pieces], self.axis)

    def text(self, call: Call) -> str:
        others = iter(call.operands)
        pieces = ", ".join("x" if size < 0 else next(others) for size in self.pieces)
        return f"lax.concatenate([{pieces}], {self.axis})"


@dataclass(frozen=True)
class Splice(AlongAxis, Linear):
    """Slices of one array, joined again. Rotations and halos look like this to the partitioner."""

    starts: Shape
    lengths: Shape
    kin = "concatenate"
    weight = 1.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        starts = dice.each(dice.randint(2, 3), lambda: dice.mostly(0, 0, x.shape[axis] - 1, 0.6))
        return cls(axis, starts, tuple(dice.between(1, x.shape[axis] - start) for start in starts))

    def _spans(self) -> list[tuple[int, int]]:
        return [(start, start + length) for start, length in zip(self.starts, self.lengths, strict=True)]

    def model(self, x: Array, *operands: Array) -> Array:
        return np.concatenate([x.take(np.arange(*span), self.axis) for span in self._spans()], self.axis)

    def text(self, call: Call) -> str:
        pieces = ", ".join(f"x[{':, ' * self.axis}{start}:{end}]" for start, end in self._spans())
        return f"lax.concatenate([{pieces}], {self.axis})"


@dataclass(frozen=True)
class Split(AlongAxis, Linear):
    at: int
    keep: Literal["first", "last", "both"]
    kin = "concatenate"

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        return cls(axis, dice.mostly(x.shape[axis] // 2, 0, x.shape[axis]), **cls.choices(dice))

    def model(self, x: Array, *operands: Array) -> Array:
        require(self.at <= x.shape[self.axis])
        first, last = np.split(x, [self.at], self.axis)
        return {"first": first, "last": last, "both": np.concatenate([last, first], self.axis)}[self.keep]

    def text(self, call: Call) -> str:
        parts = f"jnp.split(x, [{self.at}], {self.axis})"
        if self.keep == "both":
            return f"jnp.concatenate({parts}[::-1], {self.axis})"
        return f"{parts}[{int(self.keep == 'last')}]"


@dataclass(frozen=True)
class Restack(AlongAxis, Linear):
    to: int
    weight = 0.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.pick(range(x.rank)), dice.pick(range(x.rank)))

    def model(self, x: Array, *operands: Array) -> Array:
        require(0 < x.shape[self.axis] <= 6)
        return np.moveaxis(np.flip(x, self.axis), self.axis, self.to)

    def text(self, call: Call) -> str:
        return f"jnp.stack(jnp.unstack(x, axis={self.axis})[::-1], {self.to})"


@dataclass(frozen=True)
class Roll(AlongAxis):
    shift: int
    traced: bool
    kin = "concatenate"
    weight = 1.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        return cls(axis, dice.randint(-x.shape[axis] - 1, x.shape[axis] + 1), dice.chance(0.3))

    def operands(self, x: Value) -> list[Argument]:
        return [Argument((), "int32", values=(self.shift,))] if self.traced else []

    def model(self, x: Array, *operands: Array) -> Array:
        return np.roll(x, int(operands[0]) if operands else self.shift, self.axis)

    def text(self, call: Call) -> str:
        return f"jnp.roll(x, {call.operands[0] if self.traced else self.shift}, {self.axis})"


@dataclass(frozen=True)
class Repeat(AlongAxis, Linear):
    count: Literal[2, 3, 1]
    how: Literal["tile", "repeat"]
    weight = 0.7

    def model(self, x: Array, *operands: Array) -> Array:
        if self.how == "tile":
            return np.concatenate([x] * self.count, self.axis)
        return np.repeat(x, self.count, self.axis)

    def text(self, call: Call) -> str:
        if self.how == "tile":
            return f"jnp.tile(x, {replaced((1,) * call.x.rank, self.axis, self.count)})"
        return f"jnp.repeat(x, {self.count}, {self.axis})"
