"""A program's arguments, as values for the model and as source text."""

import math
from dataclasses import dataclass

import numpy as np

from jaxconform.generate.values import KEY, Array, Shape, model_dtype, require

_STEP = 37


@dataclass(frozen=True)
class Argument:
    """An array of small whole numbers, on which float arithmetic is exact."""

    shape: Shape
    dtype: str
    period: int = 0
    """0 counts from 1. A prime gives that many values of both signs, in no order."""
    values: tuple[int, ...] = ()
    """Stated values, such as indices, repeated to fill the shape."""
    like: tuple[int | None, ...] = ()
    """For each dimension of an operand, that of the step's input whose Explicit axes it must share."""

    def _numbers(self) -> Array:
        shape = (*self.shape, 2) if self.dtype == KEY else self.shape
        if self.values:
            return np.resize(self.values, shape)
        count = np.arange(math.prod(shape)).reshape(shape)
        return (count + 1) * _STEP % self.period - self.period // 2 if self.period else count + 1

    def array(self) -> Array:
        require(all(size >= 0 for size in self.shape))
        numbers = np.asarray(self._numbers())
        if self.dtype == KEY:
            words = numbers.astype("uint32").astype("uint64")
            return np.asarray(words[..., 0] << np.uint64(32) | words[..., 1])
        if self.dtype == "bool":
            return np.asarray(numbers % 2 == 1)
        array = np.asarray(numbers * (1 + 2j) if self.dtype == "complex64" else numbers)
        require(not self.values or (array.astype(self.dtype) == array).all() or self.dtype == "bool")
        return array.astype(model_dtype(self.dtype))

    def text(self) -> str:
        if self.values or self._numbers().size <= 6:
            return literal(self.array(), self.dtype)
        shape = (*self.shape, 2) if self.dtype == KEY else self.shape
        reshape = f".reshape({', '.join(map(str, shape))})" if len(shape) != 1 else ""
        end = math.prod(shape) + 1
        if not self.period and self.dtype in ("float32", "float64", "int32", "int64"):
            return f"np.arange(1, {end}, dtype={self.dtype!r}){reshape}"
        numbers = f"np.arange(1, {end}){reshape}"
        if self.period:
            numbers = f"({numbers} * {_STEP} % {self.period} - {self.period // 2})"
        if self.dtype == KEY:
            return f"jax.random.wrap_key_data({numbers}.astype('uint32'))"
        if self.dtype == "bool":
            return f"{numbers} % 2 == 1"
        if self.dtype == "complex64":
            numbers = f"({numbers} * (1 + 2j))"
        return f"{numbers}.astype({dtype_text(self.dtype)})"


def dtype_text(dtype: str) -> str:
    return "jnp.bfloat16" if dtype == "bfloat16" else repr(dtype)


def key_words(keys: Array) -> Array:
    """The model's keys as `jax.random.key_data` gives them."""
    return np.stack([keys >> np.uint64(32), keys & np.uint64(2**32 - 1)], -1).astype("uint32")


def literal(array: Array, dtype: str) -> str:
    """The source text of a model's array."""
    if dtype == KEY:
        return f"jax.random.wrap_key_data({literal(key_words(array), 'uint32')})"
    if array.size == 0:
        return f"np.zeros({array.shape}, {dtype_text(dtype)})"
    if array.dtype.kind in "fc":
        array = np.asarray(array.round(5) + 0)
    if array.dtype.kind == "f" and (array == array.round()).all():
        array = array.astype("int64")
    return f"np.array({array.tolist()}, {dtype_text(dtype)})"
