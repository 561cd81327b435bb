"""Operations on PRNG keys, and random draws. Scripts that have any make Threefry partitionable."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument, key_words
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Operation
from jaxconform.generate.values import KEY, Array, Scope, Shape, Value, require
from jaxconform.kit.prng_models import block_bits, join, positions, threefry2x32


@functools.lru_cache(512)
def _first_blocks(key: int, count: int) -> Array:
    return threefry2x32(key_words(np.uint64(key)), [np.zeros(count, int), np.arange(count)])


def _blocks(key: Array, counters: Array) -> Array:
    return _first_blocks(int(key), int(counters.max(initial=0)) + 1)[counters]


def _bits(key: Array, shape: Shape) -> Array:
    return block_bits(_blocks(key, positions(shape)), "uint32")


@dataclass(frozen=True)
class Derive(Operation):
    """From each key of an array, another key, several, or bits."""

    kind: Literal["fold_in", "split", "bits", "key_data", "rewrap"]
    count: int
    weight = 3
    dtypes = (KEY,)
    ranks = (0, 1, 1, 2)

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(count=dice.size(scope.mesh), **cls.choices(dice))

    def dtype(self, x: Value, scope: Scope) -> str:
        return "uint32" if self.kind in ("bits", "key_data") else KEY

    def _of_one(self, key: Array) -> Array:
        if self.kind == "bits":
            return _bits(key, (self.count,))
        words = _blocks(key, np.array(self.count) if self.kind == "fold_in" else np.arange(self.count))
        return join(words[..., 0], words[..., 1])

    def model(self, x: Array, *operands: Array) -> Array:
        if self.kind in ("key_data", "rewrap"):
            return x if self.kind == "rewrap" else key_words(x)
        require(x.ndim <= 2 and 0 < x.size <= 12)
        results = np.stack([self._of_one(key) for key in x.flat])
        return results.reshape(x.shape + results.shape[1:])

    def text(self, call: Call) -> str:
        if self.kind in ("key_data", "rewrap"):
            data = "jax.random.key_data(x)"
            return data if self.kind == "key_data" else f"jax.random.wrap_key_data({data})"
        arguments = f"({self.count},), 'uint32'" if self.kind == "bits" else self.count
        if not call.x.rank:
            return f"jax.random.{self.kind}(x, {arguments})"
        function = f"lambda key: jax.random.{self.kind}(key, {arguments})"
        return f"{'jax.vmap(' * call.x.rank}{function}{')' * call.x.rank}(x)"


@dataclass(frozen=True)
class Noise(Operation):
    """Adds a draw, or shuffles. The model knows the first two, and one device settles the rest."""

    sampler: Literal["bits", "uniform", "normal", "randint", "bernoulli", "permutation", "categorical"]
    weight = 1.5
    dtypes = ("float32",)
    takes_out_sharding = True

    @property
    def differentiable(self) -> bool:
        return self.sampler != "categorical"

    def whole(self, x: Value) -> Sequence[int]:
        return range(x.rank)

    def operands(self, x: Value) -> list[Argument]:
        return [Argument((), KEY)]

    def dtype(self, x: Value, scope: Scope) -> str:
        return "int32" if self.sampler == "categorical" else x.dtype

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.size and (x.ndim or self.sampler not in ("permutation", "categorical")))
        if self.sampler == "bits":
            return x + _bits(operands[0], x.shape) % 7
        if self.sampler == "uniform":
            return x + (_bits(operands[0], x.shape) >> 29)
        return x[..., 0] if self.sampler == "categorical" else x

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = super().apply(x, operands, scope, body)
        known = self.sampler in ("bits", "uniform")
        return result.holding(result.data, known=x.known and known, exact=x.exact and known)

    def text(self, call: Call) -> str:
        draw = f"jax.random.{self.sampler}({call.operands[0]}"
        return {
            "bits": f"x + ({draw}, x.shape, 'uint32'{call.out}) % 7).astype(x.dtype)",
            "uniform": f"x + jnp.floor(8 * {draw}, x.shape, x.dtype{call.out}))",
            "normal": f"x + {draw}, x.shape, x.dtype{call.out})",
            "randint": f"x + {draw}, x.shape, -9, 9, 'int32'{call.out}).astype(x.dtype)",
            "bernoulli": f"x + {draw}, 0.3, x.shape{call.out}).astype(x.dtype)",
            "permutation": f"{draw}, x{call.out})",
            "categorical": f"{draw}, x / 100).astype('int32')",
        }[self.sampler]
