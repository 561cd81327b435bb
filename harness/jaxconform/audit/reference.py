"""Two other forms of a sharded program: one that splits nothing, and one that spares a single primitive."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import NamedSharding, PartitionSpec

from jaxconform.audit.interpreter import Interpreter, bind
from jaxconform.audit.rounding import dithered, is_real

_PLACEMENTS = ("sharding_constraint", "device_put", "reshard", "mesh_cast", "layout_constraint")
_SUMS = frozenset(
    {"dot_general", "conv_general_dilated", "ragged_dot", "ragged_dot_general", "fft", "shard_map"}
    | {"reduce", "reduce_sum", "reduce_prod", "reduce_window", "reduce_window_sum"}
    | {"cumsum", "cumprod", "cumlogsumexp", "scatter-add", "scatter_add", "select_and_scatter_add"}
)


@jax.jit
def _dither(value: Any, seed: Any, units: Any) -> Any:
    # Sums of 16-bit numbers are kept in 32 bits, and rounded once on each device.
    scale = float(jnp.finfo(value.dtype).eps) * (1.0 if value.dtype.itemsize <= 2 else units)
    return dithered(value, seed, scale)


def _is_explicit(mesh: Any) -> bool:
    return bool(getattr(mesh, "explicit_axes", ()))


def _placed(value: Any, mesh: Any, spec: Any) -> Any:
    if _is_explicit(mesh):
        reshard: Any = getattr(jax.sharding, "reshard", None) or vars(jax)["reshard"]
        return reshard(value, NamedSharding(mesh, spec))
    return lax.with_sharding_constraint(value, NamedSharding(mesh, spec))


class Unsplit(Interpreter):
    """The program with every sharding taken out. Given a seed, its sums have rounding errors of their own."""

    def __init__(self, seed: Any, mesh: Any) -> None:
        self._seed = seed
        self._mesh = mesh

    def operate(self, equation: Any, operands: list[Any]) -> list[Any]:
        name = equation.primitive.name
        if name in _PLACEMENTS:
            return operands
        terms = max((each.aval.size for each in equation.invars), default=1) if name in _SUMS else 0
        operands = self._rounded(operands, terms)
        if name == "shard_map":
            results = self._mapped(equation, operands)
        else:
            unsharded = {key: None for key in ("sharding", "out_sharding") if key in equation.params}
            results = bind(equation, operands, {**equation.params, **unsharded})
        return self._rounded(results, terms)

    def _rounded(self, values: list[Any], terms: int) -> list[Any]:
        if self._seed is None or not terms:
            return values
        return [
            _dither(each, self._seed, max(16.0, math.sqrt(terms))) if is_real(each) else each
            for each in values
        ]

    def _mapped(self, equation: Any, operands: list[Any]) -> list[Any]:
        """Its body says what each device does, so it runs as written, between replicated values."""
        operands = [_placed(each, self._mesh, PartitionSpec()) for each in operands]
        if _is_explicit(self._mesh):
            specs = equation.params["in_specs"]
            operands = [_placed(each, self._mesh, spec) for each, spec in zip(operands, specs)]
        results = bind(equation, operands, dict(equation.params))
        return [_placed(each, self._mesh, PartitionSpec()) for each in results]


class Sparing(Interpreter):
    """The program as it is sharded, except that every device does the whole of one primitive."""

    def __init__(self, primitive: str | None, mesh: Any) -> None:
        self._primitive = primitive
        self._mesh = mesh

    def operate(self, equation: Any, operands: list[Any]) -> list[Any]:
        with equation.ctx.manager:
            if equation.primitive.name != self._primitive:
                return bind(equation, operands, dict(equation.params))
            whole = [_placed(each, self._mesh, PartitionSpec()) for each in operands]
            results = bind(equation, whole, dict(equation.params))
            results = [_placed(each, self._mesh, PartitionSpec()) for each in results]
            if not _is_explicit(self._mesh):
                return results
            specs = (each.aval.sharding.spec for each in equation.outvars)
            return [_placed(each, self._mesh, spec) for each, spec in zip(results, specs)]
