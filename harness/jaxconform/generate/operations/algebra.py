"""Products, Fourier transforms and factorisations."""

import string
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Call, Linear, Operation
from jaxconform.generate.values import NUMBERS, WIDE_FLOATS, Array, Scope, Shape, Value, require

Role = Literal["free", "contracted", "batch"]


@dataclass(frozen=True)
class Dot(Operation):
    roles: tuple[Role, ...]
    free: Shape
    """The other operand's own dimensions."""
    other: Literal["right", "left", "itself"]
    reversed_dims: bool
    takes_reduced = True
    weight = 6
    dtypes = NUMBERS
    takes_out_sharding = True

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        weights: dict[Role, float] = {"free": 3, "contracted": 3, "batch": 1.5}
        roles = dice.each(x.rank, lambda: dice.weighted(weights))
        return cls(roles, dice.shape(scope.mesh, dice.weighted({0: 1, 1: 4, 2: 1}), 16), **cls.choices(dice))

    @property
    def linear(self) -> bool:
        return self.other != "itself"

    def traits(self, x: Value) -> Iterator[str]:
        return iter(sorted({"batch", "contracted"}.intersection(self.roles)))

    def summed(self, x: Value) -> Collection[int]:
        return self.dims("contracted")

    def dims(self, role: Role) -> Shape:
        return tuple(dim for dim, each in enumerate(self.roles) if each == role)

    def _like(self) -> tuple[int | None, ...]:
        """For each dimension of the other operand, the one of `x` that it meets."""
        if self.other == "itself":
            return tuple(None if role == "free" else dim for dim, role in enumerate(self.roles))
        like = (*self.dims("batch"), *self.dims("contracted"), *[None] * len(self.free))
        return like[::-1] if self.reversed_dims else like

    def operands(self, x: Value) -> list[Argument]:
        require(len(self.roles) == x.rank)
        free = iter(self.free)
        if self.other == "itself":
            return []
        shape = tuple(next(free) if dim is None else x.shape[dim] for dim in self._like())
        return [Argument(shape, x.dtype, 7, like=self._like())]

    def model(self, x: Array, *operands: Array) -> Array:
        own = string.ascii_lowercase[: x.ndim]
        others = "".join(
            string.ascii_uppercase[at] if dim is None else own[dim] for at, dim in enumerate(self._like())
        )
        free = ["".join(own[dim] for dim in self.dims("free")), "".join(filter(str.isupper, others))]
        result = "".join(own[dim] for dim in self.dims("batch"))
        result += "".join(free[::-1] if self.other == "left" else free)
        return np.einsum(f"{own},{others}->{result}", x, operands[0] if operands else x)

    def text(self, call: Call) -> str:
        order = -1 if self.other == "left" else 1
        arrays = ["x", call.operands[0] if call.operands else "x"][::order]
        own = self.dims("contracted"), self.dims("batch")
        numbers = tuple((dims, tuple(map(self._like().index, dims)))[::order] for dims in own)
        return f"lax.dot_general({', '.join(arrays)}, {numbers}{call.out})"


@dataclass(frozen=True)
class RaggedDot(Linear):
    groups: Shape
    """The rows of each group but the last, which has the rest."""
    columns: int
    weight = 0.6
    ranks = (2,)
    dtypes = WIDE_FLOATS

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        require(x.rank == 2)
        return cls(
            dice.each(dice.randint(1, 3), lambda: dice.between(0, x.shape[0] // 2)), dice.size(scope.mesh)
        )

    def whole(self, x: Value) -> Collection[int]:
        return range(x.rank)

    def operands(self, x: Value) -> list[Argument]:
        rows, inner = x.shape
        sizes = (*self.groups, rows - sum(self.groups))
        require(min(sizes) >= 0)
        weights = Argument((len(sizes), inner, self.columns), x.dtype, 7)
        return [weights, Argument((len(sizes),), "int32", values=sizes)]

    def model(self, x: Array, *operands: Array) -> Array:
        weights, sizes = operands
        return np.einsum("mk,mkn->mn", x, np.repeat(weights, sizes, 0))

    def text(self, call: Call) -> str:
        return f"lax.ragged_dot(x, {', '.join(call.operands)})"


@dataclass(frozen=True)
class Fft(Operation):
    count: int
    """How many of the last dimensions it transforms."""
    kind: Literal["fftn", "ifftn", "rfftn", "round_trip"]
    weight = 1.5
    dtypes = ("float32", "complex64")

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(dice.between(1, min(x.rank, 3)), **cls.choices(dice))

    @property
    def rounds(self) -> bool:
        return True

    @property
    def differentiable(self) -> bool:
        return self.kind == "round_trip"

    def whole(self, x: Value) -> Collection[int]:
        return range(x.rank - self.count, x.rank)

    def dtype(self, x: Value, scope: Scope) -> str:
        return "float32" if self.kind == "round_trip" else "complex64"

    def model(self, x: Array, *operands: Array) -> Array:
        require(
            x.size and 0 < self.count <= x.ndim and (x.dtype.kind == "f" or self.kind in ("fftn", "ifftn"))
        )
        return x if self.kind == "round_trip" else getattr(np.fft, self.kind)(x, axes=range(-self.count, 0))

    def text(self, call: Call) -> str:
        axes = tuple(range(-self.count, 0))
        if self.kind == "round_trip":
            return f"jnp.fft.irfftn(jnp.fft.rfftn(x, axes={axes}), {call.x.shape[-self.count :]}, {axes})"
        return f"jnp.fft.{self.kind}(x, axes={axes})"


@dataclass(frozen=True)
class Linalg(Operation):
    """Works on a symmetric matrix with a heavy diagonal, made from `x`, so that results are well defined."""

    kind: Literal["cholesky", "triangular_solve", "inv", "eigvalsh", "svdvals", "qr"]
    ranks = (2, 3, 3, 4)
    dtypes = ("float32",)

    @property
    def rounds(self) -> bool:
        return True

    @property
    def differentiable(self) -> bool:
        return self.kind not in ("eigvalsh", "svdvals")

    def whole(self, x: Value) -> Collection[int]:
        return range(x.rank - 2, x.rank)

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.ndim >= 2 and x.size and x.shape[-1] == x.shape[-2] <= 4 and abs(x).max() <= 31)
        matrix = x + x.swapaxes(-1, -2) + 400 * np.eye(x.shape[-1])
        if self.kind == "triangular_solve":
            return 400 * np.linalg.solve(np.tril(matrix), x)
        if self.kind == "qr":
            return abs(np.linalg.qr(matrix)[1].diagonal(0, -1, -2))
        if self.kind == "svdvals":
            return np.linalg.svd(matrix, compute_uv=False)
        return getattr(np.linalg, self.kind)(matrix) * (10_000 if self.kind == "inv" else 1)

    def text(self, call: Call) -> str:
        result = {
            "triangular_solve": "400 * lax.linalg.triangular_solve(matrix, x, left_side=True, lower=True)",
            "qr": "abs(jnp.linalg.qr(matrix)[1].diagonal(0, -1, -2))",
            "inv": "10_000 * jnp.linalg.inv(matrix)",
        }.get(self.kind, f"jnp.linalg.{self.kind}(matrix)")
        identity = f"np.eye({call.x.shape[-1]}, dtype=x.dtype)"
        return f"matrix = x + x.mT + 400 * np.broadcast_to({identity}, x.shape)\n{result}"
