"""What every operation of the grammar provides: a draw of its parameters, a NumPy model, and its text."""

import functools
import re
import typing
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.values import DTYPES, Array, Scope, Spec, Value, model_dtype

Body = Callable[[Value, Scope], Value]
IndexDtype = Literal["int32", "int8", "uint8", "uint32"]
OPERATIONS: dict[str, type["Operation"]] = {}


@dataclass(frozen=True)
class Call:
    """What an operation's text refers to. Its input is always named `x`."""

    x: Value
    result: Value
    scope: Scope
    operands: Sequence[str]
    body: str
    """The name of a block's function."""
    inner: Value
    """What that function returns."""
    passed: str
    """Its arguments."""
    mentioned: str
    """The named axes that it refers to."""
    out: str
    """The `out_sharding` argument with its comma, or nothing."""
    sharding: Callable[[Spec], str]
    has: Callable[[str], bool]
    """Whether the release has a dotted name, for what it spells in more than one way."""
    one_device: bool = False
    """The text is for the reference, which has no mesh."""


class Operation:
    """A subclass is a frozen dataclass of the parameters. Stored programs hold its name and its fields.

    A choice is a `Literal` with the plainest value first, and a number is plainer nearer to 0, since
    the reducer knows nothing else about them. A model raises `Invalid` for what JAX would refuse.
    """

    name: ClassVar[str]
    weight: ClassVar[float] = 1
    dtypes: ClassVar[Collection[str]] = DTYPES
    ranks: ClassVar[Sequence[int]] = (1, 1, 2, 2, 2, 3, 3, 4)
    """The ranks to draw its input from."""
    takes_out_sharding: ClassVar[bool] = False
    takes_reduced: ClassVar[bool] = False
    """JAX has a rule for it on a `reduced` array. The others get one rarely, and must refuse it."""
    kin: ClassVar[str] = ""
    """The operation that it is another spelling of. Findings are grouped by this."""

    def __init_subclass__(cls) -> None:
        cls.name = re.sub(r"(?<=.)([A-Z])", r"_\1", cls.__name__).lower()
        if "text" in vars(cls):
            OPERATIONS[cls.name] = cls

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        return cls(**cls.choices(dice))

    @classmethod
    def choices(cls, dice: Dice) -> dict[str, Any]:
        """A draw of each parameter that is a `Literal` or a truth value. The plainest is the likeliest."""
        drawn = {}
        for name, options in cls.options().items():
            drawn[name] = options[0] if dice.chance(0.25) else dice.choice(options)
        return drawn

    @classmethod
    @functools.cache
    def options(cls) -> dict[str, tuple[Any, ...]]:
        kinds = {name: each.type for name, each in getattr(cls, "__dataclass_fields__", {}).items()}
        return {
            name: (False, True) if kind is bool else typing.get_args(kind)
            for name, kind in kinds.items()
            if kind is bool or typing.get_origin(kind) is Literal
        }

    @property
    def linear(self) -> bool:
        """Whether `jax.linear_transpose` applies."""
        return False

    @property
    def differentiable(self) -> bool:
        return True

    @property
    def rounds(self) -> bool:
        return False

    @property
    def decides(self) -> bool:
        """Whether a rounding error in its input could change its result by more than that error."""
        return False

    @property
    def has_kinks(self) -> bool:
        """Whether a tie leaves its derivative to convention."""
        chosen = {getattr(self, name) for name in self.options()}
        return self.decides or not chosen.isdisjoint({"max", "min", "maximum", "relu", "variadic"})

    def traits(self, x: Value) -> Iterator[str]:
        """Words for what is unusual about its numbers. The ledger describes programs by them."""
        return iter(())

    def operands(self, x: Value) -> list[Argument]:
        return []

    def whole(self, x: Value) -> Collection[int]:
        """The dimensions of its input that must not be sharded over Explicit axes."""
        return ()

    def crossed(self, x: Value) -> Collection[int]:
        """The dimensions of its input along which shards have to exchange data."""
        return {*self.whole(x), *self.summed(x)}

    def summed(self, x: Value) -> Collection[int]:
        """The dimensions of its input whose mesh axes its result may be left `unreduced` over."""
        return ()

    def given(self, x: Value, scope: Scope) -> Spec | None:
        """The Explicit axes that its input must have, if it has no choice."""
        return None

    def dtype(self, x: Value, scope: Scope) -> str:
        return x.dtype

    def model(self, x: Array, *operands: Array) -> Array:
        raise NotImplementedError

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        """By default, each member of the enclosing maps applies `model` to its own array."""
        results = [
            np.asarray(self.model(*(np.asarray(each.data[at]) for each in (x, *operands))))
            for at in np.ndindex(x.members)
        ]
        dtype = self.dtype(x, scope)
        data = np.stack(results).reshape(x.members + results[0].shape).astype(model_dtype(dtype))
        return x.holding(data, dtype=dtype, varying=x.varying.union(*(each.varying for each in operands)))

    def text(self, call: Call) -> str:
        """An expression, after any statements that it needs on lines of their own."""
        raise NotImplementedError


class Linear(Operation):
    @property
    def linear(self) -> bool:
        return True


class Block(Operation):
    """An operation that calls a body of further steps."""

    keeps_type: ClassVar[bool] = False
    """Its body must return what it takes."""
    passes_operands: ClassVar[bool] = False
    """Its body takes the operands of its steps as arguments, and does not close over them."""

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        """What its body starts from."""
        return x, scope.inside(self.name)

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        return body(*self.enter(x, operands, scope))


def keywords(**values: tuple[object, object]) -> str:
    """The text of the keyword arguments that differ from their defaults. Each is (value, default)."""
    return "".join(f", {name}={value!r}" for name, (value, default) in values.items() if value != default)


def same_dims(x: Value, but: Collection[int] = ()) -> tuple[int | None, ...]:
    """`Argument.like` for an operand whose dimensions stand where those of `x` do."""
    return tuple(None if dim in but else dim for dim in range(x.rank))


def replaced(shape: Sequence[int], dim: int, size: int) -> tuple[int, ...]:
    sizes = list(shape)
    sizes[dim] = size
    return tuple(sizes)
