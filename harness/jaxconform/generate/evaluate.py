"""Running a program on the NumPy model. A program is valid if this succeeds."""

import dataclasses
import functools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jaxconform.generate.arrays import Argument
from jaxconform.generate.operation import Block, Operation
from jaxconform.generate.operations.derivatives import Derivative, Grad
from jaxconform.generate.operations.mappers import ShardMap
from jaxconform.generate.operations.placement import Constrain, Reshard
from jaxconform.generate.operations.wiring import Tangle
from jaxconform.generate.program import Program, Step, every_step
from jaxconform.generate.routes import EAGER
from jaxconform.generate.values import WIDE_FLOATS, Array, Invalid, Scope, Shape, Spec, Value, require

MOST_ELEMENTS = 3000
_LARGEST = {"bfloat16": 64, "float16": 512, "float32": 2**18, "float64": 2**18, "complex64": 2**18}
"""Sums of such whole numbers are exact in any order."""
_MOST_NARROW_ELEMENTS = 80
_WIDE = ("float64", "int64")


@dataclass(frozen=True)
class Traced:
    """A step with what the model saw of it."""

    step: Step
    x: Value
    result: Value
    scope: Scope
    arguments: Sequence[Argument]
    inner: Sequence["Traced"]


@dataclass(frozen=True)
class Trace:
    program: Program
    steps: Sequence[Traced]

    @property
    def result(self) -> Value:
        return self.steps[-1].result

    def __iter__(self) -> Iterator[Traced]:
        return walk(self.steps)

    def has(self, *names: str) -> bool:
        return any(each.step.operation.name in names for each in self)


def walk(steps: Sequence[Traced]) -> Iterator[Traced]:
    for each in steps:
        yield each
        yield from walk(each.inner)


@functools.lru_cache(256)
def _array(argument: Argument) -> Array:
    return argument.array()


def _in_range(value: Value, scope: Scope) -> Value:
    require(value.data.size <= MOST_ELEMENTS and (scope.x64 or value.dtype not in _WIDE))
    if value.dtype in _LARGEST:
        require(abs(value.data).max(initial=0) <= _LARGEST[value.dtype])
    if value.dtype in ("bfloat16", "float16"):
        require(value.exact and value.data.size <= _MOST_NARROW_ELEMENTS)
    return value


def arguments_of(step: Step, x: Value, scope: Scope) -> list[Argument]:
    arguments = step.operation.operands(x)
    if step.per:
        require(step.per in scope.named and arguments)
        first = arguments[0]
        values = first.values + (0, 1) if first.values and not first.shape else first.values
        shape, like = (x.count(step.per), *first.shape), (None, *first.like)
        arguments[0] = dataclasses.replace(first, shape=shape, values=values, like=like)
    return arguments


def operands_of(step: Step, x: Value, scope: Scope) -> list[Value]:
    operands = []
    for at, argument in enumerate(arguments_of(step, x, scope)):
        require(np.prod(argument.shape) <= MOST_ELEMENTS)
        array, per = _array(argument), step.per if at == 0 else ""
        shape = array.shape[bool(per) :]
        members = tuple(size if axis == per else 1 for axis, size in zip(x.axes, x.members))
        data = np.broadcast_to(array.reshape(members + shape), x.members + shape)
        operands.append(Value(data, argument.dtype, x.axes, frozenset(per)))
    return operands


def _fits(spec: Spec | None, shape: Shape, scope: Scope, axes: str) -> None:
    if spec is not None:
        spec.check(shape, axes)
        require(spec.divides(shape, scope.mesh))


def check_place(operation: Operation, x: Value, scope: Scope) -> None:
    """Requires that the operation may stand here."""
    require(x.dtype in operation.dtypes)
    require(operation.differentiable or not scope.differentiated)
    require(operation.linear or "linear_transpose" not in scope.blocks)
    if x.known or not scope.sketch:  # A sketch cannot tell yet what the model will know of a derivative.
        require(x.exact or not operation.decides)
        require(x.known or operation.linear or isinstance(operation, Block))
    require(x.dtype in (*WIDE_FLOATS, "complex64") or not operation.rounds)


def needs_plain_result(step: Step) -> bool:
    """A result that may be `reduced` is no cotangent, so a reshard has to follow before it is pulled back."""
    specs = [getattr(each.operation, "spec", Spec()) for each in every_step(step.body)]
    if not (isinstance(step.operation, Grad) and step.operation.pulls_back and any(s.reduced for s in specs)):
        return False
    last = step.body[-1].operation
    return not isinstance(last, Reshard) or bool(last.spec.reduced)


def run_step(step: Step, x: Value, scope: Scope, returned: Value | None = None) -> Traced:
    """`returned` stands for what its body gives, where only the shape of the result matters."""
    try:
        return _run_step(step, x, scope, returned)
    except (ValueError, IndexError, TypeError, ZeroDivisionError, StopIteration) as error:
        # This is how NumPy says that parameters do not fit a shape.
        raise Invalid from error


def _run_step(step: Step, x: Value, scope: Scope, returned: Value | None) -> Traced:
    check_place(step.operation, x, scope)
    require(bool(step.body) == isinstance(step.operation, Block))
    require(step.out is None or (step.operation.takes_out_sharding and scope.explicit))
    arguments = arguments_of(step, x, scope)
    # A custom derivative must not close over a tracer, nor a shard_map over a sharded array.
    require(not arguments or "custom" not in scope.blocks)
    require(not scope.manual or not any(step.placed))
    require(not needs_plain_result(step))
    require(len(step.placed) <= len(arguments))
    for spec, argument in zip(step.placed, arguments):
        _fits(spec, argument.shape, scope, scope.free)

    inner: list[Traced] = []

    def body(value: Value, inner_scope: Scope) -> Value:
        if returned is not None:
            return returned
        traced = run_steps(step.body, _in_range(value, scope), inner_scope)
        inner[:] = inner or traced
        return traced[-1].result

    result = step.operation.apply(x, operands_of(step, x, scope), scope, body)
    # JAX shares a derivative out among ties, and among the copies of an unchecked result, which can round.
    shared_out = isinstance(step.operation, Derivative) and (_kinks(step) or _in_odd_parts(step, scope))
    if step.operation.rounds or shared_out:
        result = result.holding(result.data, exact=False)
    if isinstance(step.operation, Derivative) and _kinks(step) > 1:
        # One kink can hide another from finite differences, but not from JAX.
        result = result.holding(result.data, known=False, exact=False)
    _fits(step.out, result.shape, scope, scope.explicit)
    return Traced(step, x, _in_range(result, scope), scope, arguments, inner)


def _in_odd_parts(step: Step, scope: Scope) -> bool:
    maps = [each.operation for each in every_step(step.body) if isinstance(each.operation, ShardMap)]
    return any(each.unchecked and scope.mesh.size(each.axes).bit_count() > 1 for each in maps)


def _kinks(step: Step) -> int:
    steps = list(every_step(step.body))
    looped = any(each.operation.name == "loop" for each in steps)
    return sum(each.operation.has_kinks for each in steps) * (1 + looped)


def run_steps(steps: Sequence[Step], x: Value, scope: Scope) -> list[Traced]:
    traced = []
    for step in steps:
        traced.append(run_step(step, x, scope))
        x = traced[-1].result
    return traced


def start(program: Program, sketch: bool) -> tuple[Value, Scope]:
    scope = Scope(program.mesh, program.x64, sketch=sketch)
    require(np.prod(program.input.shape) <= MOST_ELEMENTS and min(program.mesh.shape, default=0) > 0)
    return _in_range(Value(_array(program.input), program.input.dtype), scope), scope


def evaluate(program: Program, sketch: bool = False) -> Trace:
    """Raises `Invalid`. A `sketch` is quicker, and lacks the values of derivatives."""
    x, scope = start(program, sketch)
    require(program.steps and not (program.gspmd and program.mesh.explicit))
    _fits(program.placed, x.shape, scope, scope.free)
    with warnings.catch_warnings(action="ignore"):
        trace = Trace(program, run_steps(program.steps, x, scope))
    _fits(program.out, trace.result.shape, scope, scope.free)
    # With no model of the result, the same function must be able to run on one device.
    require(sketch or trace.result.known or not trace.has("shard_map", "pmap"))
    if program.route in EAGER:
        for each in trace:
            if isinstance(constraint := each.step.operation, Constrain):
                # Outside a jit, `in_shardings` refuses an array that lies elsewhere.
                require(
                    constraint.spec.divides(each.x.shape, program.mesh) and constraint.how != "in_shardings"
                )
    # An export for several devices refuses a call that names none.
    require(program.route != "export" or program.placed or program.devices == 1)
    if trace.has("pmap"):
        require(
            not any(
                isinstance(each.step.operation, Tangle) and each.step.operation.uses_mesh for each in trace
            )
        )
        placements = [program.placed, *(spec for each in trace for spec in each.step.placed)]
        require(program.route == "eager" and not (any(placements) or program.current_mesh))
        require(not trace.has("shard_map", "constrain", "lay_out"))
    return trace
