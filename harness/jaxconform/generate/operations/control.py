"""Blocks for loops, branches and calls."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.operation import Block, Body, Call, keywords
from jaxconform.generate.values import KEY, NUMBERS, Array, Scope, Value, require


@dataclass(frozen=True)
class Scan(Block):
    """Its body sees each row, the running sum of the rows, or the whole array twice."""

    over: Literal["rows", "sums", "closure"]
    reverse: bool
    unroll: Literal[1, 2, 3]

    def whole(self, x: Value) -> Collection[int]:
        return [] if self.over == "closure" else [0]

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        inner = scope.inside(self.name)
        if self.over == "closure":
            return x.repeated(x.spare_axis(), 2), inner
        require(0 < x.shape[0] <= 8)
        if self.over == "sums":
            require(x.dtype in ("float32", "float64", "int32"))
            dim, order = len(x.axes), -1 if self.reverse else 1
            rows = np.moveaxis(x.data, dim, 0)
            sums = rows[0] + rows[::order].cumsum(0, rows.dtype)[::order]
            x = x.holding(np.moveaxis(sums, 0, dim))
        return x.mapped(0, x.spare_axis()), inner

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        return body(*self.enter(x, operands, scope)).stacked(0)

    def text(self, call: Call) -> str:
        arguments = {
            "rows": f"lambda c, row: (c, {call.body}(row)), 0, x",
            "sums": f"lambda c, row: (c + row, {call.body}(c + row)), x[0], x",
            "closure": f"lambda c, _: (c, {call.body}(x)), 0, None, length=2",
        }[self.over]
        return f"lax.scan({arguments}{keywords(reverse=(self.reverse, False), unroll=(self.unroll, 1))})[1]"


@dataclass(frozen=True)
class Map(Block):
    batch_size: Literal[0, 2, 3, 1]
    weight = 0.5
    kin = "scan"

    def whole(self, x: Value) -> Collection[int]:
        return [0]

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        require(0 < x.shape[0] <= 8)
        return x.mapped(0, x.spare_axis()), scope.inside(self.name)

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        return body(*self.enter(x, operands, scope)).stacked(0)

    def text(self, call: Call) -> str:
        return f"lax.map({call.body}, x{keywords(batch_size=(self.batch_size, 0))})"


def _retyped(call: Call) -> str:
    """The body's result, with the Explicit axes of its input."""
    result = f"{call.body}(x)"
    if call.scope.explicit and not call.one_device:
        return f"jax.sharding.reshard({result}, jax.typeof(x).sharding.spec)"
    return result


@dataclass(frozen=True)
class _Diverging(Block):
    """An operand steers it, which may differ between members."""

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        if not any(each.varying for each in operands):
            return x, scope.inside(self.name)
        # Devices that go different ways must not wait for each other.
        require(not (scope.free and operands[0].varying.intersection(scope.manual)))
        return x, scope.inside(self.name, named="")

    @staticmethod
    def steering(operand: Value, rank: int) -> Array:
        return np.reshape(operand.data, operand.members + (1,) * rank)


@dataclass(frozen=True)
class Loop(_Diverging):
    count: Literal[2, 1, 3, 0]
    traced: bool
    """A traced count makes it a `while_loop`."""
    keeps_type = True

    @property
    def differentiable(self) -> bool:
        return not self.traced

    def operands(self, x: Value) -> list[Argument]:
        return [Argument((), "int32", values=(self.count,))] if self.traced else []

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        counts = self.steering(operands[0], x.rank) if operands else np.array(self.count)
        require(all(each.varying <= x.varying for each in operands))
        x, inner = self.enter(x, operands, scope)
        for turn in range(max(1, counts.max())):
            result = body(x, inner)
            require((result.shape, result.dtype, result.varying) == (x.shape, x.dtype, x.varying))
            x = result.holding(np.where(turn < counts, result.data, x.data))
        return x

    def text(self, call: Call) -> str:
        count = call.operands[0] if self.traced else self.count
        return f"lax.fori_loop(0, {count}, lambda _, x: {_retyped(call)}, x)"


@dataclass(frozen=True)
class Branch(_Diverging):
    """The first branch negates the body's result, and a third doubles it."""

    index: Literal[1, 0, 2, 5, -1]
    how: Literal["cond", "switch"]
    dtypes = NUMBERS

    def traits(self, x: Value) -> Iterator[str]:
        if self.how == "switch" and self.index not in (0, 1, 2):
            yield "out_of_range"

    def operands(self, x: Value) -> list[Argument]:
        return [Argument((), "int32", values=(self.index,))]

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = body(*self.enter(x, operands, scope))
        require(result.dtype in NUMBERS)
        index = self.steering(operands[0], result.rank).clip(0, 1 if self.how == "cond" else 2)
        data = np.where(index == 0, -result.data, np.where(index == 1, result.data, result.data * 2))
        return result.holding(data, varying=result.varying | operands[0].varying)

    def text(self, call: Call) -> str:
        body, index = call.body, call.operands[0]
        if self.how == "cond":
            return f"lax.cond({index} > 0, {body}, lambda x: -{body}(x), x)"
        return f"lax.switch({index}, [lambda x: -{body}(x), {body}, lambda x: 2 * {body}(x)], x)"


@dataclass(frozen=True)
class Residual(Block):
    """Uses its input twice, so that two shardings or two cotangents meet."""

    dtypes = NUMBERS
    keeps_type = True

    @property
    def linear(self) -> bool:
        return True

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = body(*self.enter(x, operands, scope))
        require((result.shape, result.dtype) == (x.shape, x.dtype))
        return result.holding(x.data + result.data, varying=x.varying | result.varying)

    def text(self, call: Call) -> str:
        return f"x + {_retyped(call)}"


@dataclass(frozen=True)
class Wrap(Block):
    """A call that must change nothing."""

    how: Literal["jit", "remat", "remat_dots", "custom_jvp", "custom_vjp", "platform"]
    weight = 1.5

    @property
    def linear(self) -> bool:
        return self.how == "jit"

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        if not self.how.startswith("custom"):
            return x, scope.inside(self.how.partition("_")[0])
        require(x.dtype != KEY and (self.how == "custom_jvp" or "jvp" not in scope.blocks))
        return x, scope.inside("custom")

    def text(self, call: Call) -> str:
        body = call.body
        if self.how == "custom_jvp":
            return f"g = jax.custom_jvp({body})\ng.defjvp(lambda x, t: jax.jvp({body}, x, t))\ng(x)"
        if self.how == "custom_vjp":
            rules = f"lambda x: ({body}(x), x), lambda x, ct: jax.vjp({body}, x)[1](ct)"
            return f"g = jax.custom_vjp({body})\ng.defvjp({rules})\ng(x)"
        if self.how == "platform":
            return f"lax.platform_dependent(x, cpu={body}, default=lambda x: {body}(x))"
        policy = ", policy=jax.checkpoint_policies.dots_saveable" if self.how == "remat_dots" else ""
        return f"jax.{'jit' if self.how == 'jit' else 'checkpoint'}({body}{policy})(x)"


@dataclass(frozen=True)
class AutoAxes(Block):
    """Leaves the Explicit axes to the compiler for a while."""

    takes_out_sharding = True
    passes_operands = True

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        require(scope.explicit and not scope.manual and not scope.taken)
        return x, scope.inside(self.name, mesh=dataclasses.replace(scope.mesh, explicit=""))

    def text(self, call: Call) -> str:
        if call.one_device:
            return f"{call.body}({call.passed})"
        return f"jax.sharding.auto_axes({call.body}{call.out or ', out_sharding=P()'})({call.passed})"
