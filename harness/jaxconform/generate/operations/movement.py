"""Operations that move data to places known when the program is traced."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, Linear, Operation, keywords, replaced, same_dims
from jaxconform.generate.values import NUMBERS, Array, Scope, Shape, Value, require


def padded(x: Array, fill: object, low: Shape, high: Shape, interior: Shape) -> Array:
    """`lax.pad`, where a negative amount cuts."""
    require(len(low) == len(high) == len(interior) == x.ndim and min(interior, default=0) >= 0)
    for dim, (before, after, gap) in enumerate(zip(low, high, interior)):
        size = x.shape[dim]
        length = before + size + max(size - 1, 0) * gap + after
        require(length >= 0)
        places = before + np.arange(size) * (gap + 1)
        kept = (places >= 0) & (places < length)
        wider = np.full(replaced(x.shape, dim, length), fill, x.dtype)
        np.moveaxis(wider, dim, 0)[places[kept]] = np.moveaxis(x, dim, 0)[kept]
        x = wider
    return x


@dataclass(frozen=True)
class _Region(Operation):
    """A strided box, given by how much it leaves out at each end."""

    front: Shape
    back: Shape
    strides: Shape

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        front = tuple(dice.mostly(0, 0, max(0, size - 1), 0.5) for size in x.shape)
        back = tuple(dice.mostly(0, 0, max(0, size - at - 1), 0.5) for size, at in zip(x.shape, front))
        return cls(front, back, dice.each(x.rank, lambda: dice.mostly(1, 2, 4, 0.25)), **cls.choices(dice))

    def box(self, shape: Shape) -> tuple[slice, ...]:
        require(len(self.front) == len(self.back) == len(self.strides) == len(shape) > 0)
        ends = [size - back for size, back in zip(shape, self.back)]
        require(all(front <= end for front, end in zip(self.front, ends)) and min(self.strides) > 0)
        return tuple(map(slice, self.front, ends, self.strides))

    def index(self, shape: Shape) -> str:
        parts = [f"{part.start}:{part.stop}:{part.step}".removesuffix(":1") for part in self.box(shape)]
        return ", ".join(parts)

    def traits(self, x: Value) -> Iterator[str]:
        if max(self.strides) > 1:
            yield "strided"


@dataclass(frozen=True)
class Slice(_Region, Linear):
    takes_reduced = True
    weight = 2

    def whole(self, x: Value) -> Collection[int]:
        kept = self.model(np.empty(x.shape)).shape
        return [dim for dim, size in enumerate(x.shape) if size not in (kept[dim], 2 * kept[dim])]

    def model(self, x: Array, *operands: Array) -> Array:
        return x[self.box(x.shape)]

    def text(self, call: Call) -> str:
        limits = tuple(part.stop for part in self.box(call.x.shape))
        return f"lax.slice(x, {self.front}, {limits}{keywords(strides=(self.strides, (1,) * call.x.rank))})"


@dataclass(frozen=True)
class UpdateRegion(_Region):
    """`x.at[box]`, which XLA rewrites into pads, selects and dynamic updates."""

    update: Literal["set", "add", "set_scalar", "shift"]
    kin = "scatter"
    weight = 2
    dtypes = NUMBERS

    def whole(self, x: Value) -> Collection[int]:
        return [dim for dim in range(x.rank) if self.front[dim] or self.back[dim] or self.strides[dim] > 1]

    def operands(self, x: Value) -> list[Argument]:
        shape = np.empty(x.shape)[self.box(x.shape)].shape
        return [Argument(shape, x.dtype, 7, like=same_dims(x))] if self.update in ("set", "add") else []

    def model(self, x: Array, *operands: Array) -> Array:
        result, box = x.copy(), self.box(x.shape)
        if self.update == "shift":
            result[box] = x[tuple(map(slice, x[box].shape))]
        elif self.update == "add":
            result[box] += operands[0]
        else:
            result[box] = operands[0] if operands else 9
        return result

    def text(self, call: Call) -> str:
        shape = np.empty(call.x.shape)[self.box(call.x.shape)].shape
        own = "9" if self.update == "set_scalar" else f"x[{', '.join(f':{size}' for size in shape)}]"
        method = "add" if self.update == "add" else "set"
        return f"x.at[{self.index(call.x.shape)}].{method}({call.operands[0] if call.operands else own})"


@dataclass(frozen=True)
class RefUpdate(_Region):
    update: Literal["set", "add", "get"]
    weight = 0.7
    dtypes = NUMBERS

    def whole(self, x: Value) -> Collection[int]:
        return [dim for dim in range(x.rank) if self.front[dim] or self.back[dim] or self.strides[dim] > 1]

    def model(self, x: Array, *operands: Array) -> Array:
        result, box = x.copy(), self.box(x.shape)
        result[box] *= 2 if self.update == "set" else 3
        return x[box] if self.update == "get" else result

    def text(self, call: Call) -> str:
        part = f"ref[{self.index(call.x.shape)}]"
        if self.update == "get":
            return f"ref = jax.new_ref(x)\n{part}"
        return f"ref = jax.new_ref(x)\n{part} {'=' if self.update == 'set' else '+='} 2 * {part}\nref[...]"


@dataclass(frozen=True)
class Pad(Operation):
    low: Shape
    high: Shape
    interior: Shape
    fill: Literal["zero", "constant", "traced"]
    takes_reduced = True
    weight = 3
    dtypes = (*NUMBERS, "bool")

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        low, high = (tuple(dice.mostly(0, -min(n, 4), n + 2, 0.55) for n in x.shape) for _ in range(2))
        return cls(low, high, dice.each(x.rank, lambda: dice.mostly(0, 1, 3, 0.25)), **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.fill == "zero"

    def traits(self, x: Value) -> Iterator[str]:
        if min(self.low + self.high, default=0) < 0:
            yield "negative"
        if any(self.interior):
            yield "interior"

    def whole(self, x: Value) -> Collection[int]:
        return [dim for dim in range(x.rank) if self.low[dim] or self.high[dim] or self.interior[dim]]

    def operands(self, x: Value) -> list[Argument]:
        return [Argument((), x.dtype, 61)] if self.fill == "traced" else []

    def model(self, x: Array, *operands: Array) -> Array:
        fill = operands[0] if operands else 0 if self.fill == "zero" else 9
        return padded(x, fill, self.low, self.high, self.interior)

    def text(self, call: Call) -> str:
        fill = call.operands[0] if call.operands else f"x.dtype.type({0 if self.fill == 'zero' else 9})"
        return f"lax.pad(x, {fill}, {list(zip(self.low, self.high, self.interior))})"


@dataclass(frozen=True)
class AlongAxis(Operation):
    axis: int

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.pick(range(x.rank)), **cls.choices(dice))

    def crossed(self, x: Value) -> Collection[int]:
        return [self.axis]

    def whole(self, x: Value) -> Collection[int]:
        return [self.axis]


@dataclass(frozen=True)
class PadEdges(AlongAxis):
    """The modes of `jnp.pad` that copy, which the partitioner matches as one pattern."""

    before: int
    after: int
    mode: Literal["wrap", "edge", "reflect", "symmetric"]
    kin = "concatenate"
    dtypes = NUMBERS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axis = dice.pick(range(x.rank))
        return cls(axis, dice.between(0, x.shape[axis]), dice.between(0, x.shape[axis]), **cls.choices(dice))

    def _widths(self, rank: int) -> list[tuple[int, int]]:
        return [(self.before, self.after) if dim == self.axis else (0, 0) for dim in range(rank)]

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.size and self.axis < x.ndim)
        return np.pad(x, self._widths(x.ndim), self.mode)

    def text(self, call: Call) -> str:
        return f"jnp.pad(x, {self._widths(call.x.rank)}, {self.mode!r})"


@dataclass(frozen=True)
class Rev(Linear):
    axes: Shape
    dtypes = (*NUMBERS, "bool")

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.some(range(x.rank)))

    def crossed(self, x: Value) -> Collection[int]:
        return self.axes

    def model(self, x: Array, *operands: Array) -> Array:
        return np.flip(x, self.axes)

    def text(self, call: Call) -> str:
        return f"lax.rev(x, {self.axes})"


@dataclass(frozen=True)
class Transpose(Linear):
    order: Shape
    takes_reduced = True
    ranks = (2, 3, 3, 4)

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.shuffled(range(x.rank)))

    def model(self, x: Array, *operands: Array) -> Array:
        return x.transpose(self.order)

    def text(self, call: Call) -> str:
        return f"lax.transpose(x, {self.order})"


@dataclass(frozen=True)
class Reshape(Linear):
    sizes: Shape
    """One is -1, so that the input can shrink."""
    transposed: bool
    takes_reduced = True
    weight = 3
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        sizes, left = [-1], x.size
        for _ in range(dice.randint(0, 3)):
            divisors = [size for size in range(1, 25) if left % size == 0 and (left or size < 4)]
            sizes.append(dice.pick(divisors + [size for size in x.shape if size in divisors]))
            left //= sizes[-1]
        return cls(dice.shuffled(sizes), dice.chance(0.15))

    def model(self, x: Array, *operands: Array) -> Array:
        return (x.T if self.transposed else x).reshape(self.sizes)

    def text(self, call: Call) -> str:
        order = f", {tuple(reversed(range(call.x.rank)))}" if self.transposed else ""
        return f"lax.reshape(x, {call.result.shape}{order}{call.out})"


@dataclass(frozen=True)
class Squeeze(AlongAxis, Linear):
    weight = 0.3

    def model(self, x: Array, *operands: Array) -> Array:
        return x.squeeze(self.axis)

    def text(self, call: Call) -> str:
        return f"lax.squeeze(x, [{self.axis}])"


@dataclass(frozen=True)
class Broadcast(Linear):
    axis: int
    count: int
    stretches: bool
    """Dimensions of size 1 grow too."""
    takes_reduced = True
    ranks = (0, 1, 2, 2, 3)
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.between(0, x.rank), dice.size(scope.mesh), dice.chance(0.5))

    def model(self, x: Array, *operands: Array) -> Array:
        x = np.expand_dims(x, self.axis)
        sizes = [self.count if size == 1 and self.stretches else size for size in x.shape]
        return np.broadcast_to(x, replaced(sizes, self.axis, self.count))

    def text(self, call: Call) -> str:
        kept = tuple(dim for dim in range(call.result.rank) if dim != self.axis)
        return f"lax.broadcast_in_dim(x, {call.result.shape}, {kept}{call.out})"


@dataclass(frozen=True)
class Triangle(Operation):
    part: Literal["tril", "triu", "diagonal"]
    offset: Literal[0, 1, -1, 3]
    weight = 0.6
    ranks = (2, 2, 3)
    dtypes = NUMBERS

    def whole(self, x: Value) -> Collection[int]:
        return [0, 1] if self.part == "diagonal" else []

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.ndim >= 2 and math.prod(x.shape))
        return getattr(np, self.part)(x, self.offset)

    def text(self, call: Call) -> str:
        return f"jnp.{self.part}(x, {self.offset})"
