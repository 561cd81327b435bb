"""Whether a call's results are those of one device, within rounding, and what is to blame if not."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxconform.audit.interpreter import equations
from jaxconform.audit.records import Comparison, Values, is_users
from jaxconform.audit.reference import Sparing, Unsplit
from jaxconform.audit.rounding import Judge, dithered, gaps_between, is_real

SIZE_LIMIT = 2 * 2**30
_SEEDS = [np.uint32(0x01000193 * number) for number in range(1, 9)]
_INPUT_UNITS = 4
_SUSPECTS = (
    *("select_and_scatter_add", "scatter", "scatter-add", "dynamic_update_slice", "concatenate", "gather"),
    *("reduce_window_max", "reduce_window_min", "reduce_window_sum", "conv_general_dilated", "dynamic_slice"),
    *("pad", "rev", "slice", "sort", "cumsum", "random_bits", "reshape", "dot_general", "reduce_sum"),
)
_SUSPECTS_TRIED = 12


@dataclass(frozen=True)
class Copy:
    """An array's value on the host, where neither donation nor the program's next step can reach it."""

    data: Any
    sharding: Any = None
    """Given if the array is on several devices."""
    key_impl: Any = None

    @classmethod
    def of(cls, value: Any) -> "Copy":
        if not isinstance(value, jax.Array):
            return cls(np.array(value) if isinstance(value, np.ndarray) else value)
        sharding = value.sharding if len(value.sharding.device_set) > 1 else None
        if jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
            return cls(np.array(jax.random.key_data(value)), sharding, jax.random.key_impl(value))
        return cls(np.array(value), sharding)

    def disturbed(self, seed: Any, coarsest: float) -> "Copy":
        """`coarsest` is the precision of a 16-bit type in the program, which would round less away."""
        if not isinstance(self.data, np.ndarray) or not is_real(self.data) or self.data.dtype.itemsize < 2:
            return self
        scale = coarsest / 2 or _INPUT_UNITS * float(jnp.finfo(self.data.dtype).eps)
        with np.errstate(all="ignore"):
            return dataclasses.replace(self, data=np.asarray(dithered(self.data, seed, scale)))

    def restored(self, sharding: Any) -> Any:
        value = jnp.asarray(self.data)
        if self.key_impl is not None:
            value = jax.random.wrap_key_data(value, impl=self.key_impl)
        return value if sharding is None else jax.device_put(value, sharding)


def _source_of(equation: Any) -> str:
    frames = getattr(equation.source_info.traceback, "frames", ())
    frame = next((each for each in frames if is_users(each.file_name)), None)
    return f" at {os.path.basename(frame.file_name)}:{frame.line_num}" if frame else ""


class Checker:
    """Of one traced program. It compiles the program's other forms once."""

    def __init__(self, jaxpr: Any) -> None:
        self._jaxpr = jaxpr
        self._has_shard_map = any(each.primitive.name == "shard_map" for each in equations(jaxpr))
        self._unsplit: Any = None
        avals = (atom.aval for each in equations(jaxpr) for atom in each.outvars)
        halves = {each.dtype for each in avals if is_real(each) and each.dtype.itemsize == 2}
        self._coarsest = max((float(jnp.finfo(each).eps) for each in halves), default=0.0)

    def _mesh(self, arrays: Sequence[Copy]) -> Any:
        meshes = [getattr(each.sharding, "mesh", None) for each in arrays]
        meshes += [each.params.get("mesh") for each in equations(self._jaxpr)]
        return next((mesh for mesh in meshes if isinstance(mesh, Mesh)), None)

    def compare(self, inputs: list[Copy], outputs: list[Copy], names: list[str]) -> Comparison:
        """It expects a thread with no current mesh."""
        mesh = self._mesh([*inputs, *outputs])
        around = mesh if self._has_shard_map else None
        if self._unsplit is None:
            self._unsplit = jax.jit(lambda seed, given: Unsplit(seed, around).run(self._jaxpr, given))

        def unsplit(seed: Any, given: list[Copy]) -> list[Any]:
            whole = [each.restored(around and NamedSharding(around, PartitionSpec())) for each in given]
            with _current(around):
                results = self._unsplit(seed, whole)
            return [Copy.of(each).data for each in results]

        def disturbed() -> Iterator[list[Any]]:
            # New inputs draw every rounding error afresh, and need no other compilation.
            for seed in _SEEDS:
                yield unsplit(None, [each.disturbed(seed, self._coarsest) for each in inputs])
            for seed in _SEEDS:
                yield unsplit(seed, inputs)

        judge, actual = Judge(unsplit(None, inputs), disturbed()), [each.data for each in outputs]
        where = "with all but its shard_map replicated" if around else "on one device"
        if not (wrong := judge.wrong(actual)):
            return Comparison(Values.SAME, where)
        detail = _describe(actual, judge, wrong, names, where)
        culprit = self._culprit(judge, inputs, mesh) if mesh else None
        if culprit is None:
            return Comparison(Values.DIFFERENT, detail)
        first = next(each for each in equations(self._jaxpr) if each.primitive.name == culprit)
        blame = f"It is right if {culprit}, first used{_source_of(first)}, is not split over devices."
        return Comparison(Values.DIFFERENT, f"{detail}\n{blame}", culprit)

    def _culprit(self, judge: Judge, inputs: list[Copy], mesh: Any) -> str | None:
        arguments = [each.restored(each.sharding) for each in inputs]

        def is_right(spared: str | None) -> bool:
            with _current(mesh):
                results = jax.jit(lambda given: Sparing(spared, mesh).run(self._jaxpr, given))(arguments)
            return not judge.wrong([Copy.of(each).data for each in results])

        used = {each.primitive.name for each in equations(self._jaxpr)}
        suspects = [name for name in _SUSPECTS if name in used][:_SUSPECTS_TRIED]
        # The wrong result stands whether or not JAX accepts these forms of the program.
        with contextlib.suppress(Exception):
            if not is_right(None):
                return next(filter(is_right, suspects), None)
        return None


def _current(mesh: Any) -> Any:
    if mesh is None:
        return contextlib.nullcontext()
    enter = getattr(jax, "set_mesh", None) or getattr(jax.sharding, "use_mesh", None)
    return enter(mesh) if enter else mesh


def _describe(actual: list[Any], judge: Judge, wrong: list[int], names: list[str], where: str) -> str:
    def share(index: int) -> float:
        largest = gaps_between(actual[index], judge.expected[index]).max()
        return float(largest / max(judge.allowed[index], np.finfo(float).tiny ** 0.5))

    worst = max(wrong, key=share)
    got, expected = np.asarray(actual[worst]), np.asarray(judge.expected[worst])
    gaps = gaps_between(got, expected)
    at = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
    return (
        f"{len(wrong)} of {len(actual)} results differ. In {names[worst]}, element {list(at)} "
        f"is {got[at]!s}, but {expected[at]!s} {where}; rounding allows {judge.allowed[worst]:.1g}."
    )
