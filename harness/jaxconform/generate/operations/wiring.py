"""Calls with several arguments and results, some of them unused, repeated, constant or only passed on.

JAX prunes and forwards those in each transformation, and must keep specs, residuals and cotangents in step.
"""

import functools
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import Body, Call, Operation, same_dims
from jaxconform.generate.values import Array, Scope, Spec, Value, require

Wrapper = Literal[
    "none", "jit", "placed_jit", "shard_map", "unchecked_map", "remat", "remat_saving", "scan",
    "scan_outputs", "scan_inputs", "while", "cond", "custom_jvp", "custom_vjp", "vmap", "vjp",
]  # fmt: skip
_LOOPS = {"scan", "scan_outputs", "while"}
_MAPS = {"shard_map", "unchecked_map"}
_PLACING = {*_MAPS, "placed_jit"}
_CUSTOM = {"custom_jvp", "custom_vjp"}
_NAMES = "abcd"


@dataclass(frozen=True)
class _Kind:
    """What decides whether a value may take the place of another in a loop's carry."""

    is_array: bool
    follows_input: bool


_SOURCES = {
    "x": _Kind(True, True),
    "{w}": _Kind(True, False),
    "-x": _Kind(True, True),
    "np.float32(2)": _Kind(False, False),
    "x.sum()": _Kind(False, True),
}


@dataclass(frozen=True)
class Tangle(Operation):
    """Adds to its input some results of a function that lies within two wrappers."""

    arguments: tuple[int, ...]
    """The position of each in `_SOURCES`."""
    results: tuple[tuple[int, ...], ...]
    """The factors of each: the position of an argument, or the complement of a source that is closed over."""
    used: tuple[bool, ...]
    spec: Spec
    """How a wrapper splits the arrays among them."""
    outer: Wrapper
    inner: Wrapper
    weight = 1.5
    dtypes = ("float32",)
    ranks = (1, 1, 2)

    @classmethod
    def draw(cls, dice: Dice, x: Value, scope: Scope) -> Self:
        wrappers = typing.get_args(Wrapper)
        outer = dice.pick(wrappers[1:])
        inner: Wrapper = dice.pick(wrappers) if dice.chance(0.7) else "none"
        arguments = dice.each(dice.randint(2, 4), lambda: dice.weighted({0: 3, 1: 3, 2: 2, 3: 1, 4: 1}))
        closes = not {outer, inner} & (_CUSTOM | _MAPS)

        def factor() -> int:
            return ~dice.randrange(2) if closes and dice.chance(0.15) else dice.randrange(len(arguments))

        spec = dice.spec(x.shape, scope.mesh, scope.free)
        for _ in range(30):
            count = len(arguments) if {outer, inner} & _LOOPS or dice.chance(0.5) else dice.randint(1, 4)
            results = tuple(dice.each(dice.weighted({0: 1, 1: 5, 2: 5}), factor) for _ in range(count))
            drawn = cls(arguments, results, dice.each(count, lambda: dice.chance(0.7)), spec, outer, inner)
            if drawn._is_a_carry(scope) or not {outer, inner} & _LOOPS:
                break
        return drawn

    @property
    def wrappers(self) -> set[str]:
        return {self.outer, self.inner}

    @property
    def uses_mesh(self) -> bool:
        return bool(self.wrappers & _PLACING)

    @property
    def differentiable(self) -> bool:
        return "while" not in self.wrappers

    @property
    def rounds(self) -> bool:
        return "unchecked_map" in self.wrappers  # Its gradient is shared out among the devices.

    def traits(self, x: Value) -> Iterator[str]:
        yield from self.wrappers - {"none"}
        yield from ["closure"] * self._closes_over()
        yield from ["forwarded"] * any(len(factors) == 1 for factors in self.results)
        yield from ["constant"] * (() in self.results)
        yield from ["unused"] * (not all(self.used))

    def operands(self, x: Value) -> list[Argument]:
        return [Argument(x.shape, x.dtype, 7, like=same_dims(x))]

    def given(self, x: Value, scope: Scope) -> Spec | None:
        dims = ("".join(axis for axis in axes if axis in scope.explicit) for axes in self.spec.dims)
        return Spec(tuple(dims))

    def _closes_over(self) -> bool:
        return any(factor < 0 for factors in self.results for factor in factors)

    def _kinds(self) -> tuple[list[_Kind], list[_Kind]]:
        """Of the arguments, and of the results."""
        sources = list(_SOURCES.values())
        arguments = [sources[at] for at in self.arguments]
        results = []
        for factors in self.results:
            kinds = [sources[~at] if at < 0 else arguments[at] for at in factors]
            results.append(_Kind(any(k.is_array for k in kinds), any(k.follows_input for k in kinds)))
        return arguments, results

    def _is_a_carry(self, scope: Scope) -> bool:
        arguments, results = self._kinds()
        if scope.checked:
            return arguments == results
        return [each.is_array for each in arguments] == [each.is_array for each in results]

    def apply(self, x: Value, operands: Sequence[Value], scope: Scope, body: Body) -> Value:
        wrappers = self.wrappers
        require(x.size and x.rank and self.arguments and len(self.used) == len(self.results) > 0)
        require(not operands[0].varying and (self._is_a_carry(scope) or not wrappers & _LOOPS))
        require(not (self._closes_over() and wrappers & (_CUSTOM | _MAPS)))
        require(wrappers != {"while", "vjp"} and not ("custom_vjp" in wrappers and "jvp" in scope.blocks))
        require(wrappers != _CUSTOM)  # The rule of a custom_jvp takes a jvp, which a custom_vjp lacks.
        if self.uses_mesh:
            self.spec.check(x.shape, scope.free)
            require(scope.free == scope.mesh.names and self.spec.divides(x.shape, scope.mesh))
            require("auto_axes" not in scope.blocks)
            require(not (self.inner in _PLACING and self.outer in _MAPS))
            require("placed_jit" not in wrappers or not scope.explicit)
        return super().apply(x, operands, scope, body)

    def model(self, x: Array, *operands: Array) -> Array:
        sources = [x, operands[0], -x, 2.0, x.sum()]
        values = [sources[at] for at in self.arguments]
        for _ in range(2 ** sum(each in _LOOPS for each in (self.outer, self.inner))):
            factors = ([sources[~at] if at < 0 else values[at] for at in each] for each in self.results)
            values = [functools.reduce(np.multiply, each) if each else 3.0 for each in factors]
            require(all(np.abs(each).max() <= 2**18 for each in values))
        return x + sum((at + 2) * each for at, each in enumerate(values) if self.used[at])

    def _specs(self, kinds: Sequence[_Kind]) -> str:
        return f"({''.join(f'{self.spec}, ' if each.is_array else 'P(), ' for each in kinds)})"

    def _wrapped(self, wrapper: str, f: str, call: Call) -> str:
        """The text of a function that gives what `f` gives, or for a loop, what `f` gives of that."""
        arguments, results = self._kinds()
        if call.one_device and wrapper in _PLACING:
            return f
        if wrapper in _MAPS:
            name, check = ("jax.shard_map", "vma") if call.has("jax.shard_map") else ("shard_map", "rep")
            specs = f"in_specs={self._specs(arguments)}, out_specs={self._specs(results)}"
            return f"{name}({f}, mesh=mesh, {specs}{f', check_{check}=False' * (wrapper != 'shard_map')})"
        placed = (
            f"NamedSharding(mesh, {self.spec if each.is_array else 'P()'})" if at % 3 != 1 else "None"
            for at, each in enumerate(results)
        )
        other = "lambda *v: v" if arguments == results else f"lambda *v: tuple(-y for y in {f}(*v))"
        last = "lambda *v: tuple(y[-1] for y in {})"
        counted = f"lambda s: (s[0] + 1, {f}(*s[1]))"
        stacked = "[jnp.stack([-y, y]) for y in v]"
        return {
            "none": f,
            "jit": f"jax.jit({f})",
            "placed_jit": f"jax.jit({f}, out_shardings=({', '.join(placed)},))",
            "remat": f"jax.checkpoint({f})",
            "remat_saving": f"jax.checkpoint({f}, policy=jax.checkpoint_policies.everything_saveable)",
            "scan": f"lambda *v: lax.scan(lambda v, _: ({f}(*v), None), v, None, 2)[0]",
            "scan_outputs": last.format(f"lax.scan(lambda v, _: ({f}(*v), v), v, None, 3)[1]"),
            "scan_inputs": last.format(f"lax.scan(lambda c, v: (c, {f}(*v)), 0, {stacked})[1]"),
            "while": f"lambda *v: lax.while_loop(lambda s: s[0] < 2, {counted}, (0, v))[1]",
            "cond": f"lambda *v: lax.cond(jnp.int32(1) > 0, {f}, {other}, *v)",
            "custom_jvp": f"jax.custom_jvp(lambda *v: {f}(*v))",
            "custom_vjp": f"jax.custom_vjp(lambda *v: {f}(*v))",
            "vmap": last.format(f"jax.vmap(lambda y: {f}(y, *v[1:]))(jnp.stack([-v[0], v[0]]))"),
            "vjp": f"lambda *v: jax.vjp({f}, *v)[0]",
        }[wrapper]

    def text(self, call: Call) -> str:
        w = call.operands[0]
        sources = [each.format(w=w) for each in _SOURCES]
        names = _NAMES[: len(self.arguments)]
        products = (
            " * ".join(sources[~at] if at < 0 else names[at] for at in factors) or "np.float32(3)"
            for factors in self.results
        )
        f = f"core{w[1:]}"
        lines = [f"{f} = lambda {', '.join(names)}: ({', '.join(products)},)"]
        for wrapper in (self.inner, self.outer):
            if wrapper == "none":
                continue
            wrapped = f"{wrapper}_{f}"
            lines.append(f"{wrapped} = {self._wrapped(wrapper, f, call)}")
            if wrapper == "custom_jvp":
                lines.append(f"{wrapped}.defjvp(lambda v, t: jax.jvp({f}, v, t))")
            if wrapper == "custom_vjp":
                rules = f"lambda *v: ({f}(*v), v), lambda v, ct: jax.vjp({f}, *v)[1](ct)"
                lines.append(f"{wrapped}.defvjp({rules})")
            f = wrapped
        lines.append(f"y = {f}({', '.join(sources[at] for at in self.arguments)})")
        terms = (f" + {at + 2} * y[{at}]" for at, is_used in enumerate(self.used) if is_used)
        return "\n".join([*lines, f"jnp.asarray(x){''.join(terms)}"])
