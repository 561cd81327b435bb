"""Operations that read and write at indices which are data: dynamic slices, gathers and scatters."""

import dataclasses
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, IndexDtype, Linear, Operation, keywords, same_dims
from jaxconform.generate.values import KEY, REAL, Array, Scope, Shape, Value, require

COMBINE = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
FILL = 9


def _clamped(starts: list[int], shape: Shape, sizes: Shape) -> tuple[slice, ...]:
    require(len(starts) == len(shape) == len(sizes))
    require(all(0 <= size <= whole for size, whole in zip(sizes, shape)))
    firsts = [min(max(start, 0), whole - size) for start, whole, size in zip(starts, shape, sizes)]
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes))


def _index_dtype(dice: Dice) -> IndexDtype:
    kinds: dict[IndexDtype, float] = {"int32": 12, "int8": 1, "uint8": 1, "uint32": 1}
    return dice.weighted(kinds)


@dataclass(frozen=True)
class _Dynamic(Operation):
    starts: Shape
    traced: tuple[bool, ...]
    margins: Shape
    """How much smaller the window is than the array."""
    index_dtype: IndexDtype
    weight = 2.5

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        margins = tuple(dice.mostly(0, 0, max(0, size - 1), 0.75) for size in x.shape)
        starts = tuple(dice.start(size, size - cut) if cut else 0 for size, cut in zip(x.shape, margins))
        traced = tuple(dice.chance(0.65 if margin else 0.2) for margin in margins)
        return cls(starts, traced, margins, _index_dtype(dice))

    def traits(self, x: Value) -> Iterator[str]:
        if any(self.traced):
            yield "traced"
        if any(not 0 <= start <= margin for start, margin in zip(self.starts, self.margins)):
            yield "out_of_range"

    def whole(self, x: Value) -> Collection[int]:
        return [dim for dim, margin in enumerate(self.margins) if margin]

    def window(self, shape: Shape) -> Shape:
        return tuple(size - margin for size, margin in zip(shape, self.margins, strict=True))

    def indices(self) -> list[Argument]:
        require(self.index_dtype == "int32" or (any(self.traced) and min(self.starts) >= 0))
        traced = [start for start, is_traced in zip(self.starts, self.traced, strict=True) if is_traced]
        return [Argument((), self.index_dtype, values=(start,)) for start in traced]

    def box(self, shape: Shape, indices: tuple[Array, ...]) -> tuple[slice, ...]:
        given = iter(indices)
        starts = [int(next(given)) if traced else at for at, traced in zip(self.starts, self.traced)]
        starts = [start + size if start < 0 else start for start, size in zip(starts, shape)]
        return _clamped(starts, shape, self.window(shape))

    def starts_text(self, call: Call) -> str:
        given = iter(call.operands)
        plain = self.index_dtype == "int32" and not (call.scope.x64 and any(self.traced))
        fixed = "{}" if plain else f"np.{self.index_dtype}({{}})"
        starts = [next(given) if traced else fixed.format(at) for at, traced in zip(self.starts, self.traced)]
        return f"[{', '.join(starts)}]"


@dataclass(frozen=True)
class DynamicSlice(_Dynamic, Linear):
    takes_reduced = True

    def operands(self, x: Value) -> list[Argument]:
        return self.indices()

    def model(self, x: Array, *operands: Array) -> Array:
        return x[self.box(x.shape, operands)]

    def text(self, call: Call) -> str:
        return f"lax.dynamic_slice(x, {self.starts_text(call)}, {call.result.shape})"


@dataclass(frozen=True)
class DynamicUpdateSlice(_Dynamic):
    update: Literal["argument", "constant", "input"] = "argument"
    """With "input", `x` is the update, and an argument is the array."""
    weight = 4

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        drawn = super().draw(dice, x, scope)
        return cls(drawn.starts, drawn.traced, drawn.margins, drawn.index_dtype, cls.choices(dice)["update"])

    def operands(self, x: Value) -> list[Argument]:
        if self.update == "constant":
            require(x.dtype != KEY)
            return self.indices()
        larger = tuple(size + margin for size, margin in zip(x.shape, self.margins, strict=True))
        shape = larger if self.update == "input" else self.window(x.shape)
        return [*self.indices(), Argument(shape, x.dtype, 7, like=same_dims(x))]

    def model(self, x: Array, *operands: Array) -> Array:
        update = FILL if self.update == "constant" else operands[-1]
        array, update = (update, x) if self.update == "input" else (x, update)
        result = np.array(array)
        result[self.box(result.shape, operands)] = update
        return result

    def text(self, call: Call) -> str:
        if self.update == "constant":
            arrays = f"x, jnp.full_like(x, {FILL}, shape={self.window(call.x.shape)})"
        else:
            arrays = f"{call.operands[-1]}, x" if self.update == "input" else f"x, {call.operands[-1]}"
        return f"lax.dynamic_update_slice({arrays}, {self.starts_text(call)})"


Role = Literal["window", "collapsed", "indexed", "batch"]


@dataclass(frozen=True)
class _Windows(Operation):
    """The dimension numbers that `lax.gather` and `lax.scatter` share."""

    roles: tuple[Role, ...]
    """Of each dimension of the array. An index moves those that are "collapsed" or "indexed"."""
    margins: Shape
    batch: Shape
    """The dimensions of the indices, beside those that they share with the array."""
    indices: Shape
    windows_at: int
    """How many batch dimensions stand before the windows' own."""
    reversed_index: bool
    index_dtype: IndexDtype
    mode: Literal["clip", "fill", "promise_in_bounds"]
    weight = 4
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        weights: dict[Role, float] = {"window": 3, "collapsed": 3, "indexed": 2, "batch": 1.2}
        roles = dice.each(x.rank, lambda: dice.weighted(weights))
        margins = tuple(
            dice.mostly(0, 0, max(0, size - 1), {"indexed": 0.9, "window": 0.2}.get(role, 0))
            for size, role in zip(x.shape, roles)
        )
        batch = dice.shape(scope.mesh, dice.weighted({0: 1, 1: 4, 2: 2}), 16)
        choices = {**cls.choices(dice), "index_dtype": _index_dtype(dice)}
        lasts = [size - 1 if role == "collapsed" else cut for size, role, cut in zip(x.shape, roles, margins)]
        moved = [last for last, role in zip(lasts, roles) if role in ("collapsed", "indexed")]
        wild = choices["mode"] != "promise_in_bounds" and dice.chance(0.6)
        indices = tuple(
            dice.start(last + 1) if wild else dice.between(0, last)
            for _ in range(min(math.prod(batch), 8) + 1)
            for last in (moved[::-1] if choices["reversed_index"] else moved)
        )
        return cls(roles, margins, batch, indices, dice.between(0, len(batch) + 1), **choices)

    def dims(self, *roles: Role) -> tuple[int, ...]:
        return tuple(dim for dim, role in enumerate(self.roles) if role in roles)

    @property
    def moved(self) -> tuple[int, ...]:
        return self.dims("collapsed", "indexed")[:: -1 if self.reversed_index else 1]

    def crossed(self, x: Value) -> Collection[int]:
        return self.moved

    def sizes(self, shape: Shape) -> Shape:
        parts = zip(shape, self.roles, self.margins, strict=True)
        return tuple(size - margin if role in ("window", "indexed") else 1 for size, role, margin in parts)

    def batch_shape(self, shape: Shape) -> Shape:
        return (*(shape[dim] for dim in self.dims("batch")), *self.batch)

    def window_dims(self, shape: Shape) -> tuple[int, ...]:
        first = min(self.windows_at, len(self.batch_shape(shape)))
        return tuple(range(first, first + len(self.dims("window", "indexed"))))

    def index_argument(self, x: Value) -> Argument:
        require(self.moved and self.indices and min(self.sizes(x.shape)) > 0 and x.size)
        shape = (*self.batch_shape(x.shape), len(self.moved))
        return Argument(shape, self.index_dtype, values=self.indices, like=self.dims("batch"))

    def boxes(self, shape: Shape, indices: Array) -> Iterator[tuple[Shape, tuple[slice, ...] | None]]:
        """Each position in the batch with its window, or with None if the mode drops that."""
        for at in np.ndindex(indices.shape[:-1]):
            given = {**dict(zip(self.dims("batch"), at)), **dict(zip(self.moved, indices[at].tolist()))}
            starts = [given.get(dim, 0) for dim in range(len(shape))]
            box = _clamped(starts, shape, self.sizes(shape))
            inside = [part.start for part in box] == starts
            require(inside or self.mode != "promise_in_bounds")
            yield at, box if inside or self.mode == "clip" else None

    def gathered(self, x: Array, indices: Array) -> Array:
        window = tuple(self.sizes(x.shape)[dim] for dim in self.dims("window", "indexed"))
        result = np.full(indices.shape[:-1] + window, FILL, x.dtype)
        for at, box in self.boxes(x.shape, indices):
            if box is not None:
                result[at] = x[box].reshape(window)
        return np.moveaxis(result, range(indices.ndim - 1, result.ndim), self.window_dims(x.shape))

    def numbers_text(self, kind: Literal["Gather", "Scatter"], shape: Shape) -> str:
        parts = f"{self.window_dims(shape)}, {self.dims('collapsed')}, {self.moved}"
        if shared := self.dims("batch"):
            name = "start" if kind == "Gather" else "scatter"
            parts += f", operand_batching_dims={shared}"
            parts += f", {name}_indices_batching_dims={tuple(range(len(shared)))}"
        return f"numbers = lax.{kind}DimensionNumbers({parts})"

    def traits(self, x: Value) -> Iterator[str]:
        yield from sorted({"batch", "indexed"}.intersection(self.roles))
        if any(self.margins[dim] for dim in self.dims("window")):
            yield "partial_window"
        sizes, indices = self.sizes(x.shape), self.index_argument(x).array()
        if ((indices < 0) | (indices > [x.shape[dim] - sizes[dim] for dim in self.moved])).any():
            yield "out_of_range"


@dataclass(frozen=True)
class Gather(_Windows):
    takes_reduced = True

    @property
    def linear(self) -> bool:
        return self.mode != "fill"

    def operands(self, x: Value) -> list[Argument]:
        require(x.dtype != KEY or self.mode != "fill")
        return [self.index_argument(x)]

    def model(self, x: Array, *operands: Array) -> Array:
        return self.gathered(x, operands[0])

    def text(self, call: Call) -> str:
        fill = f", fill_value={FILL}" if self.mode == "fill" else ""
        arguments = f"x, {call.operands[0]}, numbers, {self.sizes(call.x.shape)}, mode={self.mode!r}"
        return f"{self.numbers_text('Gather', call.x.shape)}\nlax.gather({arguments}{fill}{call.out})"


@dataclass(frozen=True)
class Scatter(_Windows):
    combine: Literal["add", "set", "max", "min", "mul", "sub"]
    unique: bool
    update: Literal["argument", "gathered"]
    """Updates that are gathered from `x` bring both of the scatter's operands under a derivative."""
    weight = 5
    dtypes = (*REAL, KEY)

    @property
    def differentiable(self) -> bool:
        return self.combine != "mul" or self.unique

    def operands(self, x: Value) -> list[Argument]:
        require(x.dtype != KEY or (self.combine == "set" and self.update == "argument"))
        indices = self.index_argument(x)
        if self.update == "gathered":
            return [indices]
        return [indices, Argument(self.gathered(np.zeros(x.shape), indices.array()).shape, x.dtype, 7)]

    def model(self, x: Array, *operands: Array) -> Array:
        indices = operands[0]
        updates = operands[1] if self.update == "argument" else 2 * np.flip(self.gathered(x, indices))
        updates = np.moveaxis(updates, self.window_dims(x.shape), range(indices.ndim - 1, np.ndim(updates)))
        result, writes = x.copy(), np.zeros(x.shape, int)
        for at, box in self.boxes(x.shape, indices):
            require(box is not None or not self.unique)
            if box is not None:
                update = np.reshape(updates[at], result[box].shape)
                result[box] = update if self.combine == "set" else COMBINE[self.combine](result[box], update)
                writes[box] += 1
        # XLA may apply overlapping writes in any order.
        require(writes.max() <= 1 or not (self.unique or self.combine == "set"))
        return result

    def text(self, call: Call) -> str:
        lines = [self.numbers_text("Scatter", call.x.shape)]
        indices, updates = call.operands[0], call.operands[-1]
        if self.update == "gathered":
            gather = Gather(**{name: getattr(self, name) for name in _Windows.__match_args__})
            numbers, gathered = gather.text(
                dataclasses.replace(call, out=", out_sharding=P()" if call.out else "")
            ).split("\n")
            lines, updates = [numbers, f"updates = 2 * jnp.flip({gathered})", *lines], "updates"
        function = "scatter" if self.combine == "set" else f"scatter_{self.combine}"
        options = f"mode={self.mode!r}{keywords(unique_indices=(self.unique, False))}{call.out}"
        return "\n".join([*lines, f"lax.{function}(x, {indices}, {updates}, numbers, {options})"])
