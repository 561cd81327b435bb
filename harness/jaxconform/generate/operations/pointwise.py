"""Operations on each element alone. They give a partitioner other operands, dtypes and barriers to handle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument, dtype_text
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Operation, same_dims
from jaxconform.generate.values import NUMBERS, REAL, Array, Scope, Value, require

_ANY_RANK = (0, 1, 1, 2, 2, 3)


class _Pointwise(Operation):
    """Its model broadcasts, so it serves all members at once."""

    ranks = _ANY_RANK

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        varying = x.varying.union(*(each.varying for each in operands))
        return x.holding(self.model(x.data, *(each.data for each in operands)), varying=varying)


@dataclass(frozen=True)
class Arithmetic(_Pointwise):
    kind: Literal["double", "negate", "square", "relu", "reciprocal"]
    takes_reduced = True
    weight = 2
    dtypes = REAL

    @property
    def linear(self) -> bool:
        return self.kind in ("double", "negate")

    @property
    def rounds(self) -> bool:
        return self.kind == "reciprocal"

    @property
    def decides(self) -> bool:
        return self.kind == "reciprocal"

    def model(self, x: Array, *operands: Array) -> Array:
        if self.kind == "reciprocal":
            # The padding of uneven shards is often zero, and turns infinite here.
            require(x.dtype.kind == "f" and (abs(x) > 0.5).all())
            return 60 / x
        return {"double": x + x, "negate": -x, "square": x * x, "relu": np.maximum(x, 0)}[self.kind]

    def text(self, call: Call) -> str:
        texts = {"double": "x + x", "negate": "-x", "square": "x * x", "relu": "jnp.maximum(x, 0)"}
        return texts.get(self.kind, "60 / x")


@dataclass(frozen=True)
class Binary(_Pointwise):
    stretched: tuple[bool, ...]
    """The dimensions in which the other operand has size 1."""
    kind: Literal["add", "multiply", "maximum"]
    weight = 2
    dtypes = NUMBERS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.each(x.rank, lambda: dice.chance(0.3)), **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.kind == "multiply"

    def operands(self, x: Value) -> list[Argument]:
        require(x.dtype in REAL or self.kind != "maximum")
        shape = tuple(1 if flat else size for size, flat in zip(x.shape, self.stretched, strict=True))
        like = same_dims(x, [dim for dim, flat in enumerate(self.stretched) if flat])
        return [Argument(shape, x.dtype, 7, like=like)]

    def model(self, x: Array, *operands: Array) -> Array:
        return getattr(np, self.kind)(x, operands[0])

    def text(self, call: Call) -> str:
        form = {"add": "x + {}", "multiply": "x * {}", "maximum": "jnp.maximum(x, {})"}[self.kind]
        return form.format(call.operands[0])


@dataclass(frozen=True)
class Select(_Pointwise):
    scalar: bool

    def operands(self, x: Value) -> list[Argument]:
        mask = (
            Argument((1,) * x.rank, "bool") if self.scalar else Argument(x.shape, "bool", 7, (), same_dims(x))
        )
        return [mask, Argument(x.shape, x.dtype, 7, like=same_dims(x))]

    def model(self, x: Array, *operands: Array) -> Array:
        return np.where(operands[0], x, operands[1])

    def text(self, call: Call) -> str:
        return f"jnp.where({call.operands[0]}, x, {call.operands[1]})"


@dataclass(frozen=True)
class Iota(Operation):
    axis: int
    dtypes = REAL

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.pick(range(x.rank)))

    def model(self, x: Array, *operands: Array) -> Array:
        return x + np.indices(x.shape, x.dtype)[self.axis]

    def text(self, call: Call) -> str:
        return f"x + lax.broadcasted_iota(x.dtype, x.shape, {self.axis})"


@dataclass(frozen=True)
class Convert(Operation):
    to: Literal["float32", "int32", "bool", "bfloat16", "int8", "complex64"]
    weight = 0.7
    ranks = _ANY_RANK
    dtypes = (*REAL, "bool")

    @property
    def differentiable(self) -> bool:
        return False

    @property
    def decides(self) -> bool:
        return True

    def dtype(self, x: Value, scope: Scope) -> str:
        return self.to

    def model(self, x: Array, *operands: Array) -> Array:
        require(self.to != "int8" or abs(x.astype("float64")).max(initial=0) < 128)
        return x

    def text(self, call: Call) -> str:
        return f"x.astype({dtype_text(self.to)})"


@dataclass(frozen=True)
class Bitcast(Operation):
    """Between words and bytes, which adds or takes a dimension."""

    weight = 0.5
    dtypes = ("int32", "int8")

    def whole(self, x: Value) -> list[int]:
        return [x.rank - 1] if x.dtype == "int8" else []

    def dtype(self, x: Value, scope: Scope) -> str:
        return "int8" if x.dtype == "int32" else "int32"

    def model(self, x: Array, *operands: Array) -> Array:
        if x.dtype == "int32":
            return x.flatten().view("int8").reshape(*x.shape, 4)
        require(x.shape[-1] == 4)
        return x.flatten().view("int32").reshape(x.shape[:-1])

    def text(self, call: Call) -> str:
        return f"lax.bitcast_convert_type(x, {call.result.dtype!r})"


@dataclass(frozen=True)
class Identity(_Pointwise):
    kind: Literal[
        "copy", "barrier", "zeros_like", "callback", "debug_callback", "offload", "precision", "clamp"
    ]
    weight = 1.5

    @property
    def differentiable(self) -> bool:
        return self.kind != "callback"

    def operands(self, x: Value) -> list[Argument]:
        require(x.dtype in NUMBERS or self.kind in ("copy", "barrier", "offload"))
        require(x.dtype == "float32" or self.kind not in ("precision", "clamp"))
        return []

    def model(self, x: Array, *operands: Array) -> Array:
        return x

    def text(self, call: Call) -> str:
        shaped = "jax.ShapeDtypeStruct(x.shape, x.dtype)"
        method = (
            ", vmap_method='sequential'" if call.has("jax.make_mesh") else ""
        )  # Before, it was the default.
        return {
            "copy": "jnp.copy(x)",
            "barrier": "lax.optimization_barrier(x)",
            "debug_callback": "jax.debug.callback(lambda _: None, x)\nx + x - x",
            "offload": "jax.device_put(jax.device_put(x, jax.memory.Space.Host), jax.memory.Space.Device)",
            "precision": "lax.reduce_precision(x, 8, 23)",
            "clamp": "lax.clamp(x.dtype.type(-(2**20)), x, x.dtype.type(2**20))",
            "zeros_like": "x + jnp.zeros_like(x)",
            "callback": f"jax.pure_callback(np.array, {shaped}, x{method})",
        }[self.kind]
