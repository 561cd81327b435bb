"""Operations among the members of the enclosing maps."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Operation, keywords
from jaxconform.generate.values import (
    NUMBERS,
    REAL,
    WIDE_FLOATS,
    Array,
    Scope,
    Shape,
    Value,
    axis_names,
    require,
)


@dataclass(frozen=True)
class Collective(Operation):
    axes: str
    groups: tuple[Shape, ...]
    """Empty if all members are one group."""
    weight = 0
    """The grammar draws collectives apart from the other operations."""
    ranks = (0, 1, 1, 2, 2)

    @staticmethod
    def party(dice: Dice, x: Value, scope: Scope, equal: bool = True) -> tuple[str, tuple[Shape, ...]]:
        # Most collectives over a vmap's axis fail in a checked shard_map, which would hide all that follows.
        of_mesh = [axis for axis in scope.named if axis in scope.manual]
        axes = "".join(
            dice.shuffled(dice.some(of_mesh if scope.checked and dice.chance(0.7) else scope.named))
        )
        count = x.count(axes)
        if scope.checked or not set(axes) <= set(scope.manual) or count < 2 or dice.chance(0.6):
            return axes, ()
        members = dice.shuffled(range(count))
        if not equal and dice.chance(0.5):
            cut = dice.randint(1, count - 1)
            return axes, (members[:cut], members[cut:])
        size = dice.pick(size for size in range(1, count + 1) if count % size == 0)
        return axes, tuple(members[at : at + size] for at in range(0, count, size))

    @classmethod
    def splitting(cls, dice: Dice, x: Value, scope: Scope) -> tuple[str, tuple[Shape, ...], int, bool]:
        """A party, a dimension that it divides, and whether that is tiled."""
        axes, groups = cls.party(dice, x, scope)
        count = len(groups[0]) if groups else x.count(axes)
        dim = dice.pick(dim for dim, size in enumerate(x.shape) if size % count == 0)
        return axes, groups, dim, x.shape[dim] != count or dice.chance(0.4)

    def traits(self, x: Value) -> Iterator[str]:
        kinds = {"mesh_axis" if axis in "abc" else "vmap_axis" for axis in self.axes}
        yield "mixed_axes" if len(kinds) > 1 else kinds.pop()
        if len(self.axes) > 1:
            yield "several_axes"
        if list(self.axes) != sorted(self.axes):
            yield "unsorted_axes"
        if self.groups:
            yield "groups"
        if len(set(map(len, self.groups))) > 1:
            yield "unequal_groups"
        if not x.varying.issuperset(self.axes):
            yield "invariant_input"

    @property
    def equalizes(self) -> bool:
        """Whether JAX knows that all members end with one value."""
        return False

    def exchange(self, arrays: Array) -> Sequence[Array]:
        """From the array of each member of a group to its result."""
        raise NotImplementedError

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        require(self.axes and set(self.axes) <= set(scope.named) and len(set(self.axes)) == len(self.axes))
        count, dims = x.count(self.axes), [x.axes.index(axis) for axis in self.axes]
        groups = self.groups or (tuple(range(count)),)
        require(sorted(sum(groups, ())) == list(range(count)) and all(groups))
        require(not self.groups or (set(self.axes) <= set(scope.manual) and not scope.checked))

        inner = range(len(x.axes) - len(dims), len(x.axes))
        data = np.moveaxis(x.data, dims, inner)
        others = data.shape[: inner.start]
        results = []
        for at in np.ndindex(others):
            arrays = data[at].reshape(count, *x.shape)
            found: dict[int, Array] = {}
            for group in groups:
                found.update(zip(group, self.exchange(arrays[list(group)]), strict=True))
            results.append(np.stack([found[member] for member in range(count)]))
        joined = np.stack(results).reshape(data.shape[: inner.stop] + results[0].shape[1:])
        same = self.equalizes and not self.groups
        varying = x.varying.difference(self.axes) if same else x.varying.union(self.axes)
        return x.holding(np.moveaxis(joined, inner, dims).astype(x.data.dtype), varying=varying)

    def call(self, function: str, rest: str = "") -> str:
        groups = keywords(axis_index_groups=(list(map(list, self.groups)), []))
        return f"lax.{function}(x, {axis_names(self.axes)}{rest}{groups})"


@dataclass(frozen=True)
class AllReduce(Collective):
    combine: Literal["sum", "max", "min", "mean"]
    dtypes = REAL

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axes, groups = cls.party(dice, x, scope, equal=False)
        require(not scope.checked or len({axis in x.varying for axis in axes if axis in scope.manual}) < 2)
        return cls(axes, groups, **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.combine in ("sum", "mean")

    @property
    def differentiable(self) -> bool:
        return self.linear

    @property
    def rounds(self) -> bool:
        return self.combine == "mean"

    @property
    def equalizes(self) -> bool:
        return True

    def exchange(self, arrays: Array) -> Sequence[Array]:
        require(arrays.dtype.kind == "f" or self.combine != "mean")
        return [getattr(arrays, self.combine)(0)] * len(arrays)

    def text(self, call: Call) -> str:
        return self.call(f"p{self.combine}")


@dataclass(frozen=True)
class AllGather(Collective):
    dim: int
    tiled: bool
    invariant: bool

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axes, groups = cls.party(dice, x, scope)
        tiled = x.rank > 0 and dice.chance(0.5)
        invariant = scope.checked and set(axes) <= set(scope.manual) and dice.chance(0.3)
        return cls(axes, groups, dice.between(0, x.rank - tiled), tiled, invariant)

    @property
    def linear(self) -> bool:
        return True

    @property
    def equalizes(self) -> bool:
        return self.invariant

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        require(not self.invariant or (scope.checked and set(self.axes) <= set(scope.manual)))
        return super().apply(x, operands, scope, body)

    def exchange(self, arrays: Array) -> Sequence[Array]:
        require(len(set(map(len, self.groups))) < 2)
        return [np.concatenate(list(arrays), self.dim) if self.tiled else np.stack(arrays, self.dim)] * len(
            arrays
        )

    def text(self, call: Call) -> str:
        to = "invarying" if self.invariant else "varying"
        options = keywords(axis=(self.dim, 0), tiled=(self.tiled, False), to=(to, "varying"))
        return self.call("all_gather", options)


def _pieces(array: Array, count: int, dim: int, tiled: bool) -> list[Array]:
    pieces = np.split(array, count, dim)
    return pieces if tiled else [piece.squeeze(dim) for piece in pieces]


@dataclass(frozen=True)
class _Splitting(Collective):
    dim: int
    tiled: bool

    @property
    def linear(self) -> bool:
        return True

    def whole(self, x: Value) -> Collection[int]:
        return range(x.rank)


@dataclass(frozen=True)
class PsumScatter(_Splitting):
    dtypes = NUMBERS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(*cls.splitting(dice, x, scope))

    def exchange(self, arrays: Array) -> Sequence[Array]:
        return _pieces(arrays.sum(0), len(arrays), self.dim, self.tiled)

    def text(self, call: Call) -> str:
        return self.call("psum_scatter", keywords(scatter_dimension=(self.dim, 0), tiled=(self.tiled, False)))


@dataclass(frozen=True)
class AllToAll(_Splitting):
    to: int

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(*cls.splitting(dice, x, scope), dice.pick(range(x.rank)))

    def exchange(self, arrays: Array) -> Sequence[Array]:
        sent = [_pieces(array, len(arrays), self.dim, self.tiled) for array in arrays]
        join = np.concatenate if self.tiled else np.stack
        return [join(received, self.to) for received in zip(*sent)]

    def text(self, call: Call) -> str:
        return self.call("all_to_all", f", {self.dim}, {self.to}{keywords(tiled=(self.tiled, False))}")


@dataclass(frozen=True)
class Recast(Collective):
    """A collective that goes by way of another type, which only a checked shard_map has."""

    way: Literal["varying", "unreduced_sum", "reduced", "reduced_gather"]
    dtypes = WIDE_FLOATS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        way = cls.choices(dice)["way"]
        varies = way in ("unreduced_sum", "reduced_gather")
        return cls(
            "".join(dice.some([each for each in scope.manual if (each in x.varying) == varies])), (), way
        )

    @property
    def linear(self) -> bool:
        return True

    @property
    def equalizes(self) -> bool:
        return self.way == "unreduced_sum"

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        varies = self.way in ("unreduced_sum", "reduced_gather")
        require(
            scope.checked
            and all(each in scope.manual and (each in x.varying) == varies for each in self.axes)
        )
        return super().apply(x, operands, scope, body)

    def exchange(self, arrays: Array) -> Sequence[Array]:
        if self.way == "reduced_gather":
            return [np.concatenate(list(arrays))] * len(arrays)
        return [arrays.sum(0)] * len(arrays) if self.equalizes else list(arrays)

    def text(self, call: Call) -> str:
        axes = axis_names(self.axes)
        first = {
            "varying": "x",
            "unreduced_sum": f"lax.pcast(x, {axes}, to='unreduced')",
            "reduced": f"lax.pcast(x, {axes}, to='reduced')",
            "reduced_gather": f"lax.all_gather(x, {axes}, tiled=True, to='reduced')",
        }[self.way]
        return f"lax.psum({first}, {axes})" if self.equalizes else f"lax.pcast({first}, {axes}, to='varying')"


@dataclass(frozen=True)
class Ppermute(Collective):
    shift: int
    silent: int
    """How many of the first members send nothing."""

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axes = cls.party(dice, x, scope)[0]
        axes = axes if dice.chance(0.15) else "".join(sorted(axes))
        count = x.count(axes)
        partial = set(axes) <= set(scope.manual)
        return cls(axes, (), dice.between(1, count), dice.mostly(0, 0, count - 1) if partial else 0)

    @property
    def linear(self) -> bool:
        return True

    def traits(self, x: Value) -> Iterator[str]:
        yield from super().traits(x)
        if self.silent:
            yield "partial"

    def _pairs(self, count: int) -> list[tuple[int, int]]:
        require(self.silent < count)
        return [(source, (source + self.shift) % count) for source in range(self.silent, count)]

    def exchange(self, arrays: Array) -> Sequence[Array]:
        received = np.zeros_like(arrays)
        for source, target in self._pairs(len(arrays)):
            received[target] = arrays[source]
        return list(received)

    def text(self, call: Call) -> str:
        return self.call("ppermute", f", {self._pairs(call.x.count(self.axes))}")


@dataclass(frozen=True)
class AxisIndex(Collective):
    combine: Literal["add", "multiply"]
    dtypes = REAL

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(cls.party(dice, x, scope)[0], (), **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.combine == "multiply"

    def exchange(self, arrays: Array) -> Sequence[Array]:
        return [array * (at + 1) if self.linear else array + at for at, array in enumerate(arrays)]

    def text(self, call: Call) -> str:
        index = f"lax.axis_index({axis_names(self.axes)}).astype(x.dtype)"
        return f"x * ({index} + 1)" if self.linear else f"x + {index}"
