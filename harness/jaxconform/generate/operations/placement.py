"""Operations that say where an array lies, and leave its values alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Linear, Operation
from jaxconform.generate.values import NUMBERS, UNCONSTRAINED, Array, Scope, Spec, Value, require


@dataclass(frozen=True)
class Constrain(Linear):
    """Over Auto axes, which need not divide the array."""

    spec: Spec
    how: Literal["constraint", "device_put", "in_shardings", "out_shardings"] = "constraint"
    weight = 0

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        spec = dice.spec(x.shape, scope.mesh, scope.auto, uneven=dice.chance(0.3))
        if dice.chance(0.1):
            return cls(Spec(tuple(axes or UNCONSTRAINED for axes in spec.dims)))
        if scope.manual or scope.mesh.explicit or not spec.divides(x.shape, scope.mesh) or dice.chance(0.75):
            return cls(spec)
        how = cls.choices(dice)["how"]
        return cls(spec, "constraint" if how == "device_put" and scope.blocks else how)

    @classmethod
    def splitting(cls, dice: Dice, x: Value, scope: Scope, dims: Collection[int]) -> Self:
        """It shards some of these dimensions, and no others."""
        others = [dim for dim in range(x.rank) if dim not in dims]
        spec = dice.spec(x.shape, scope.mesh, scope.auto, others)
        return cls(spec if spec.axes else dice.spec(x.shape, scope.mesh, scope.auto, others, uneven=True))

    def traits(self, x: Value) -> Iterator[str]:
        if UNCONSTRAINED in self.spec.dims:
            yield "unconstrained"

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        self.spec.check(x.shape, scope.auto)
        require(scope.auto and not self.spec.reduced and not self.spec.unreduced)
        if self.how != "constraint":
            require(self.spec.divides(x.shape, scope.mesh) and not scope.manual)
            require(self.how != "device_put" or not scope.blocks)
        return x

    def text(self, call: Call) -> str:
        if call.one_device:
            return "x"
        if self.how.endswith("shardings"):
            return f"jax.jit(lambda x: x, {self.how}={call.sharding(self.spec)})(x)"
        function = "lax.with_sharding_constraint" if self.how == "constraint" else "jax.device_put"
        return f"{function}(x, {call.sharding(self.spec)})"


@dataclass(frozen=True)
class LayOut(Operation):
    """Turns the order of its dimensions in memory round."""

    weight = 0.8
    ranks = (2, 2, 3)
    dtypes = NUMBERS

    def model(self, x: Array, *operands: Array) -> Array:
        require(x.ndim > 1)
        return x

    def text(self, call: Call) -> str:
        return f"with_layout_constraint(x, Layout({tuple(reversed(range(call.x.rank)))}))"


@dataclass(frozen=True)
class Reshard(Linear):
    """Over Explicit axes, which become part of the array's type."""

    spec: Spec
    weight = 0

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        self.spec.check(x.shape, scope.explicit)
        require(scope.explicit and self.spec.divides(x.shape, scope.mesh) and not self.spec.unreduced)
        return x

    def text(self, call: Call) -> str:
        return "x" if call.one_device else f"jax.sharding.reshard(x, {self.spec})"
