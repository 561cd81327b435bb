"""Blocks that run their body once for each member of a named axis."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Block, Body, Call, keywords, replaced
from jaxconform.generate.values import Scope, Shape, Spec, Value, name_set, require

_VMAP_NAMES = "vwu"


@dataclass(frozen=True)
class _Mapper(Block):
    @property
    def linear(self) -> bool:
        return True


def _varying(x: Value, axis: str) -> Value:
    return x.holding(x.data, varying=x.varying | {axis})


@dataclass(frozen=True)
class Vmap(_Mapper):
    dim: int
    to: int
    spmd: str
    """The mesh axis that the batch lies along."""
    copies: int = 0
    """If not 0, that many members share the input, and only operands and collectives tell them apart."""

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        if dice.chance(0.15):
            return cls(0, dice.mostly(0, 0, 2), "", dice.randint(2, 3))
        dim = dice.pick(dim for dim, size in enumerate(x.shape) if 0 < size <= 8)
        fitting = [axis for axis in scope.free if x.shape[dim] % scope.mesh.size(axis) == 0]
        return cls(dim, dice.mostly(0, 0, 2), dice.pick(fitting) if fitting and dice.chance(0.3) else "")

    def traits(self, x: Value) -> Iterator[str]:
        if self.spmd:
            yield "spmd"
        if self.copies:
            yield "shared_input"

    def whole(self, x: Value) -> Collection[int]:
        return [] if self.copies else [self.dim]

    def given(self, x: Value, scope: Scope) -> Spec | None:
        if not self.spmd or self.spmd not in scope.explicit:
            return None
        return Spec(tuple(self.spmd if dim == self.dim else "" for dim in range(x.rank)))

    def _axis(self, x: Value) -> str:
        return next(name for name in _VMAP_NAMES if name not in x.axes)

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        require(not set(_VMAP_NAMES) <= set(x.axes) and self.spmd in scope.free)
        axis = self._axis(x)
        inner = scope.inside(self.name, named=scope.named + axis, taken=scope.taken + self.spmd)
        if self.copies:
            require(not self.spmd)
            return x.repeated(axis, self.copies), inner
        require(x.shape[self.dim] and x.shape[self.dim] % scope.mesh.size(self.spmd) == 0)
        return _varying(x.mapped(self.dim, axis), axis), inner

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = body(*self.enter(x, operands, scope))
        return result.stacked(min(self.to, result.rank))

    def text(self, call: Call) -> str:
        axis = self._axis(call.x)
        spmd = self.spmd if self.spmd in call.scope.auto and not call.one_device else ""
        options = keywords(
            in_axes=(None if self.copies else self.dim, 0),
            out_axes=(min(self.to, call.inner.rank), 0),
            axis_size=(self.copies, 0),
            axis_name=(axis if axis in call.mentioned else None, None),
            spmd_axis_name=(spmd, ""),
        )
        return f"jax.vmap({call.body}{options})(x)"


@dataclass(frozen=True)
class Pmap(_Mapper):
    """Its axis stands for the only one of the mesh."""

    dim: int
    to: int

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        dims = (dim for dim, size in enumerate(x.shape) if (size,) == scope.mesh.shape)
        return cls(dice.pick(dims), dice.mostly(0, 0, 2))

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        require((x.shape[self.dim],) == scope.mesh.shape and not scope.explicit and scope.free)
        require(set(scope.blocks) <= {"vmap", "grad", "jvp"})
        inner = scope.inside(self.name, named=scope.named + "a", manual="a")
        return _varying(x.mapped(self.dim, "a"), "a"), inner

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = body(*self.enter(x, operands, scope))
        return result.stacked(min(self.to, result.rank))

    def text(self, call: Call) -> str:
        options = keywords(in_axes=(self.dim, 0), out_axes=(min(self.to, call.inner.rank), 0))
        return f"jax.pmap({call.body}, 'a'{options})(x)"


@dataclass(frozen=True)
class ShardMap(_Mapper):
    axes: str
    """Those that it makes manual."""
    spec: Spec
    to: Shape
    """The dimension of the result along which each axis is joined. They are used in turn."""
    keeps_copies: bool
    """Joins the results along an axis even where they are known to be equal."""
    unchecked: bool
    wiring: Literal["plain", "closure", "spare_result"] = "plain"
    """Its body may close over the input, or also return that, which nothing uses."""

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        axes = dice.shuffled(dice.some(scope.free) if dice.chance(0.4) else scope.free)
        require(axes)
        unchecked = not scope.checked if scope.manual else dice.chance(0.35)
        spec = dice.spec(x.shape, scope.mesh, "".join(axes))
        drawn = cls(
            "".join(axes), spec, dice.each(len(axes), lambda: dice.randrange(3)), dice.chance(0.3), unchecked
        )
        if not scope.explicit and dice.chance(0.1):
            return dataclasses.replace(drawn, spec=Spec(("",) * x.rank), wiring="closure")
        return dataclasses.replace(drawn, wiring="spare_result") if dice.chance(0.12) else drawn

    def traits(self, x: Value) -> Iterator[str]:
        if set(self.axes) - set(self.spec.axes):
            yield "unsplit_input"

    def given(self, x: Value, scope: Scope) -> Spec | None:
        dims = ("".join(axis for axis in axes if axis in scope.explicit) for axes in self.spec.dims)
        return Spec(tuple(dims))

    def enter(self, x: Value, operands: Sequence[Value], scope: Scope) -> tuple[Value, Scope]:
        self.spec.check(x.shape, self.axes)
        require(self.axes and set(self.axes) <= set(scope.free) and self.spec.divides(x.shape, scope.mesh))
        require(self.wiring != "closure" or not (self.spec.axes or scope.explicit))
        require(self.to and (not scope.manual or scope.checked != self.unchecked))
        for dim, axes in enumerate(self.spec.dims):
            for axis in axes:
                count, shape = scope.mesh.size(axis), x.shape
                split = x.reshaped((*shape[:dim], count, shape[dim] // count, *shape[dim + 1 :]))
                x = _varying(split.mapped(dim, axis), axis)
        for axis in self.axes:
            if axis not in self.spec.axes:
                x = x.repeated(axis, scope.mesh.size(axis))
        named, manual = scope.named + self.axes, scope.manual + self.axes
        return x, scope.inside(self.name, named=named, manual=manual, checked=not self.unchecked)

    def _out_spec(self, result: Value) -> Spec:
        """A scalar gets a dimension first, if it has to be joined."""
        joined = [axis for axis in self.axes if self.keeps_copies or axis in result.varying]
        dims = [""] * max(result.rank, bool(joined))
        for at, axis in enumerate(joined):
            dims[self.to[at % len(self.to)] % len(dims)] += axis
        return Spec(tuple(dims))

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        result = body(*self.enter(x, operands, scope))
        spec = self._out_spec(result)
        if len(spec.dims) > result.rank:
            result = result.reshaped([1])
        for dim, axes in enumerate(spec.dims):
            for axis in reversed(axes):
                shape = replaced(result.shape, dim, result.shape[dim] * scope.mesh.size(axis))
                result = result.innermost(axis).stacked(dim).reshaped(shape)
        for axis in self.axes:
            if axis not in spec.axes:
                copies = result.innermost(axis).stacked(0)
                result = copies.holding(copies.data.take(0, len(copies.axes)))
        return result

    def text(self, call: Call) -> str:
        spec = self._out_spec(call.inner)
        result = f"{call.body}(x){'[None]' * (len(spec.dims) > call.inner.rank)}"
        body, specs, ending = {
            "plain": (f"lambda x: {result}", f"in_specs={self.spec}, out_specs={spec}", "(x)"),
            "closure": (f"lambda: {result}", f"in_specs=(), out_specs={spec}", "()"),
            "spare_result": (
                f"lambda x: ({result}, x)",
                f"in_specs={self.spec}, out_specs=({spec}, {self.spec})",
                "(x)[0]",
            ),
        }[self.wiring]
        body = call.body if body == f"lambda x: {call.body}(x)" else body
        others = "".join(axis for axis in call.scope.mesh.names if axis not in self.axes)
        # The experimental shard_map cannot name the axes of a nested one.
        if not call.has("jax.shard_map") and not call.scope.manual:
            options = f", auto=frozenset({name_set(others)})" if others else ""
            return f"shard_map({body}, mesh, {specs}{options}{', check_rep=False' * self.unchecked}){ending}"
        mesh = "" if call.scope.manual or "auto_axes" in call.scope.blocks else ", mesh=mesh"
        options = f", axis_names={name_set(self.axes)}" if others else ""
        return f"jax.shard_map({body}{mesh}, {specs}{options}{', check_vma=False' * self.unchecked}){ending}"
