"""Blocks that differentiate their body. The model takes finite differences, so it checks JAX's rules too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxconform.generate.operation import Block, Body, Call
from jaxconform.generate.values import WIDE_FLOATS, Array, Scope, Value, require

_STEP = 2.0**-22
"""A power of two, so that the differences of a linear function of whole numbers are exact."""
MOST_INPUTS = 48
"""A gradient takes a run of the model for each."""


def _slope(function: Callable[[Array], Array], x: Value, y: Value, direction: Array) -> Array:
    return (function(x.data + _STEP * direction) - y.data) / _STEP


def _agree(ahead: Array, behind: Array) -> bool:
    """They do not at a kink."""
    return bool(np.all(abs(ahead + behind) <= 0.02 + 1e-5 * abs(ahead)))


def _unknown(value: Value) -> Value:
    return value.holding(value.data, known=False, exact=False)


def _settled(value: Value, slopes: Array) -> Value:
    """Whole slopes are rounded to what they must be."""
    exact = value.exact and bool(np.all(abs(slopes - slopes.round()) < 1e-3))
    return value.holding(slopes.round() + 0 if exact else slopes, exact=exact)


@dataclass(frozen=True)
class Derivative(Block):
    dtypes = WIDE_FLOATS


@dataclass(frozen=True)
class Grad(Derivative):
    """Some losses pull back the body's own result, which is the gradient of half its square."""

    loss: Literal["sum", "weighted", "vjp", "linear_transpose", "batched_vjp"]
    weight = 3

    @property
    def pulls_back(self) -> bool:
        return self.loss not in ("sum", "weighted")

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        # Under a check of varying axes, a sum over a vmap's axis has no one agreed transpose.
        named = "".join(axis for axis in scope.named if axis in scope.manual or not scope.checked)
        return x, scope.inside(self.loss if self.loss == "linear_transpose" else self.name, named=named)

    def _cotangent(self, y: Value) -> Array:
        if self.loss == "weighted":
            return (np.arange(y.size) % 5 - 1).reshape(y.shape)
        return 1 if self.loss == "sum" else y.data

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        """Members' losses add up. Where JAX knows that they hold copies of one value, that counts once."""
        x, inner = self.enter(x, operands, scope)
        y = body(x, inner)
        require(y.dtype == x.dtype)
        typed = set(scope.manual if scope.checked else "")
        varying = x.varying | (y.varying - typed) | (set(scope.manual) - typed)
        gradient = x.holding(x.data, varying=frozenset(varying), exact=y.exact)
        if not y.known or scope.differentiated or scope.sketch or x.data.size > MOST_INPUTS:
            return _unknown(gradient)

        def slope(direction: Array) -> Array:
            return _slope(lambda data: body(x.holding(data), inner).data, x, y, direction)

        columns = [slope(each.reshape(x.data.shape)) for each in np.eye(x.data.size)]
        mixture = 1 + np.arange(x.data.size) * 5 % 7
        ahead = sum(weight * column for weight, column in zip(mixture, columns))
        if not _agree(ahead, slope(-mixture.reshape(x.data.shape))):
            return _unknown(gradient)
        slopes = np.reshape([(column * self._cotangent(y)).sum() for column in columns], x.data.shape)
        slopes = slopes / x.count("".join(typed - y.varying))
        shared = tuple(x.axes.index(axis) for axis in typed - x.varying)
        return _settled(gradient, np.broadcast_to(slopes.sum(shared, keepdims=True), x.data.shape))

    def text(self, call: Call) -> str:
        body, y = call.body, call.inner
        if self.loss == "vjp":
            return f"y, pull_back = jax.vjp({body}, x)\npull_back(y)[0]"
        if self.loss == "batched_vjp":
            return f"y, pull_back = jax.vjp({body}, x)\njax.vmap(pull_back)(jnp.stack([-y, y]))[0][1]"
        if self.loss == "linear_transpose":
            return f"jax.linear_transpose({body}, x)({body}(x))[0]"
        if self.loss == "sum":
            return f"jax.grad(lambda x: {body}(x).sum())(x)"
        weights = f"weights = np.arange({y.size}, dtype=x.dtype).reshape({y.shape}) % 5 - 1"
        return f"{weights}\njax.grad(lambda x: ({body}(x) * weights).sum())(x)"


@dataclass(frozen=True)
class Jvp(Derivative):
    how: Literal["jvp", "linearize", "batched"]

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        x, inner = self.enter(x, operands, scope)
        y = body(x, inner)
        require(y.dtype == x.dtype)
        if not y.known or scope.differentiated or scope.sketch:
            return _unknown(y)
        ahead, behind = (
            _slope(lambda data: body(x.holding(data), inner).data, x, y, direction)
            for direction in (3 - x.data, x.data - 3)
        )
        return _settled(y, ahead) if _agree(ahead, behind) else _unknown(y)

    def text(self, call: Call) -> str:
        if self.how == "linearize":
            return f"jax.linearize({call.body}, x)[1](3 - x)"
        if self.how == "batched":
            return f"jax.vmap(lambda t: jax.jvp({call.body}, (x,), (t,))[1])(jnp.stack([x, 3 - x]))[1]"
        return f"jax.jvp({call.body}, (x,), (3 - x,))[1]"
