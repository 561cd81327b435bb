"""Operations over sliding windows, for which shards must exchange their edges."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, Operation, keywords
from jaxconform.generate.operations.movement import padded
from jaxconform.generate.values import FLOATS, WIDE_FLOATS, Array, Scope, Shape, Value, require


@dataclass(frozen=True)
class _Sliding(Operation):
    window: Shape
    strides: Shape
    low: Shape
    high: Shape
    base_dilation: Shape
    window_dilation: Shape

    @staticmethod
    def geometry(dice: Dice, shape: Shape) -> list[Shape]:
        """The six fields, for windows that slide along some of these dimensions."""
        sliding = dice.some(range(len(shape)))
        dims = []
        for dim, size in enumerate(shape):
            window = dice.weighted({1: 1, 2: 3, 3: 4, 4: 1, 5: 1, max(size, 1): 1})
            low, high = (window - 1) // 2, window // 2
            if dice.chance(0.6):
                low, high = dice.mostly(0, -2, window + 1, 0.6), dice.mostly(0, -2, window + 1, 0.6)
            dilations = dice.each(2, lambda: dice.mostly(1, 2, 3, 0.2))
            drawn = (window, dice.mostly(1, 2, 4, 0.45), low, high, *dilations)
            dims.append(drawn if dim in sliding else (1, 1, 0, 0, 1, 1))
        return list(zip(*dims))

    def windows(self, x: Array, fill: object) -> Array:
        """The windows over the last dimensions of `x`, whose own dimensions follow all the others."""
        rank = len(self.window)
        fields = (self.window, self.strides, self.base_dilation, self.window_dilation)
        require(all(len(each) == rank and min(each) > 0 for each in fields) and x.size)
        fixed = (0,) * (x.ndim - rank)
        gaps = tuple(dilation - 1 for dilation in self.base_dilation)
        x = padded(x, fill, fixed + self.low, fixed + self.high, fixed + gaps)
        spans = [(size - 1) * dilation + 1 for size, dilation in zip(self.window, self.window_dilation)]
        views: Array = sliding_window_view(x, spans, tuple(range(len(fixed), x.ndim)))  # type: ignore[call-overload, unused-ignore]
        return views[(..., *(slice(None, None, step) for step in self.strides + self.window_dilation))]

    def sliding_dims(self) -> list[int]:
        dims = zip(self.window, self.strides, self.low, self.high, self.base_dilation)
        return [dim for dim, numbers in enumerate(dims) if numbers != (1, 1, 0, 0, 1)]

    def traits(self, x: Value) -> Iterator[str]:
        found = {
            "strided": max(self.strides) > 1,
            "padded": max(self.low + self.high) > 0,
            "negative_padding": min(self.low + self.high) < 0,
            "base_dilation": max(self.base_dilation) > 1,
            "window_dilation": max(self.window_dilation) > 1,
        }
        return (name for name, present in found.items() if present)


@dataclass(frozen=True)
class ReduceWindow(_Sliding):
    combine: Literal["add", "max", "min", "custom"]
    weight = 6
    dtypes = (*FLOATS, "int32", "int8")

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        fields: list[Any] = cls.geometry(dice, x.shape)
        return cls(*fields, **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.combine == "add"

    @property
    def differentiable(self) -> bool:
        # JAX has no transpose for a dilated window of extremes, and says so.
        return self.combine == "add" or (self.combine != "custom" and max(self.window_dilation) == 1)

    def whole(self, x: Value) -> Collection[int]:
        return self.sliding_dims()

    def _identity(self, dtype: Any) -> Any:
        if self.combine in ("add", "custom"):
            return 0
        if np.dtype(dtype).kind == "f":
            return -np.inf if self.combine == "max" else np.inf
        return int(np.iinfo(dtype).min if self.combine == "max" else np.iinfo(dtype).max)

    def model(self, x: Array, *operands: Array) -> Array:
        require(len(self.window) == x.ndim)
        combine = {"max": np.maximum, "min": np.minimum}.get(self.combine, np.add)
        return combine.reduce(self.windows(x, self._identity(x.dtype)), tuple(range(x.ndim, 2 * x.ndim)))

    def text(self, call: Call) -> str:
        identity = str(self._identity(call.x.data.dtype)).replace("inf", "np.inf")
        combine = "lambda p, q: q + p" if self.combine == "custom" else f"lax.{self.combine}"
        ones = (1,) * call.x.rank
        dilations = keywords(
            base_dilation=(self.base_dilation, ones), window_dilation=(self.window_dilation, ones)
        )
        geometry = f"{self.window}, {self.strides}, {list(zip(self.low, self.high))}{dilations}"
        return f"lax.reduce_window(x, x.dtype.type({identity}), {combine}, {geometry})"


@dataclass(frozen=True)
class Conv(_Sliding):
    batch: int
    """Per group, as is `outputs`. The one that `x` settles is ignored."""
    outputs: int
    groups: int
    grouped: Literal["feature", "batch"]
    input: Literal["image", "kernel"]
    channels_last: bool
    weight = 7
    ranks = (3, 3, 3, 4)
    dtypes = (*WIDE_FLOATS, "int32")
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        require(x.rank in (3, 4) and x.size)
        choices = cls.choices(dice)
        spatial = x.shape[2:]
        if choices["channels_last"]:
            spatial = x.shape[1:-1] if choices["input"] == "image" else x.shape[:-2]
        window, *rest = cls.geometry(dice, spatial)
        if choices["input"] == "kernel":
            window = tuple(size + dice.randint(0, 6) for size in spatial)
        sizes = dice.shape(scope.mesh, 2, 16)
        groups = dice.pick([2, 3, 4, *x.shape]) if dice.chance(0.5) else 1
        return cls(window, *rest, *sizes, groups, **choices)  # type: ignore[call-arg, arg-type, misc, unused-ignore]

    @property
    def linear(self) -> bool:
        return True

    def traits(self, x: Value) -> Iterator[str]:
        yield from super().traits(x)
        if self.groups > 1:
            yield f"{self.grouped}_groups"

    def whole(self, x: Value) -> Collection[int]:
        return range(1, x.rank) if self.input == "image" else range(x.rank)

    def _orders(self, rank: int) -> tuple[Shape, Shape]:
        """Where the dimensions of an NC... image and an OI... kernel stand."""
        if not self.channels_last:
            return tuple(range(rank)), tuple(range(rank))
        return (0, rank - 1, *range(1, rank - 1)), (rank - 1, rank - 2, *range(rank - 2))

    def _group_counts(self) -> tuple[int, int]:
        """Of the batch and of the features."""
        require(self.groups > 0)
        return (self.groups, 1) if self.grouped == "batch" else (1, self.groups)

    def operands(self, x: Value) -> list[Argument]:
        """When `x` is the kernel, `window` is the size of the image."""
        require(x.rank == len(self.window) + 2)
        image_order, kernel_order = self._orders(x.rank)
        batch_groups, feature_groups = self._group_counts()
        if self.input == "image":
            features = x.shape[image_order[1]] // feature_groups
            sizes, order = (self.outputs * self.groups, features, *self.window), kernel_order
        else:
            features = x.shape[kernel_order[1]] * feature_groups
            sizes, order = (self.batch * batch_groups, features, *self.window), image_order
        require(0 < np.prod(sizes) <= 1500)
        return [Argument(tuple(sizes[order.index(dim)] for dim in range(x.rank)), x.dtype, 7)]

    def model(self, x: Array, *operands: Array) -> Array:
        image, kernel = (x, operands[0]) if self.input == "image" else (operands[0], x)
        image_order, kernel_order = self._orders(x.ndim)
        image, kernel = image.transpose(image_order), kernel.transpose(kernel_order)
        dilations = self.base_dilation, self.window_dilation
        views = _Sliding(kernel.shape[2:], self.strides, self.low, self.high, *dilations).windows(image, 0)
        pieces = np.split(views, self.groups, 0 if self.grouped == "batch" else 1)
        summed = [1, *range(x.ndim, views.ndim)], list(range(1, x.ndim))
        groups = [np.tensordot(*pair, summed) for pair in zip(pieces, np.split(kernel, self.groups))]
        result = np.concatenate(groups, -1)
        return result if self.channels_last else np.moveaxis(result, -1, 1)

    def text(self, call: Call) -> str:
        arrays = f"x, {call.operands[0]}" if self.input == "image" else f"{call.operands[0]}, x"
        ones, spatial = (1,) * len(self.window), "HW"[-len(self.window) :]
        layout = (f"N{spatial}C", f"{spatial}IO", f"N{spatial}C") if self.channels_last else None
        batch_groups, feature_groups = self._group_counts()
        options = keywords(
            lhs_dilation=(self.base_dilation, ones),
            rhs_dilation=(self.window_dilation, ones),
            dimension_numbers=(layout, None),
            feature_group_count=(feature_groups, 1),
            batch_group_count=(batch_groups, 1),
        )
        padding = list(zip(self.low, self.high))
        return f"lax.conv_general_dilated({arrays}, {self.strides}, {padding}{options}{call.out})"
