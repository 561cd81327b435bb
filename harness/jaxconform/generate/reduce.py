"""Making a failing program smaller while it fails in the same way."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.operation import Operation
from jaxconform.generate.program import Program, Step
from jaxconform.generate.values import Invalid, Mesh, Spec, Value
from jaxconform.generate.variations import Steps, at_each_step, near_steps, plainer_specs, with_item

Pass = Callable[[Trace], Iterator[Program]]


def _surroundings(trace: Trace) -> Iterator[Program]:
    program = trace.program
    yield replace(
        program,
        route="jit",
        earlier=(),
        x64=False,
        gspmd=False,
        current_mesh=False,
        mesh=replace(program.mesh, shift=0),
    )
    yield replace(program, route="jit", earlier=())
    if program.earlier:
        yield replace(program, route="jit", earlier=(), steps=program.earlier)
    yield replace(program, x64=False)
    yield replace(program, gspmd=False)
    yield replace(program, current_mesh=False)
    yield replace(program, mesh=replace(program.mesh, shift=0))
    yield replace(program, out=None)


def _starting_at(program: Program, x: Value, steps: Steps, specs: Sequence[Spec | None]) -> Iterator[Program]:
    argument = replace(program.input, shape=x.shape, dtype=x.dtype)
    for spec in specs:
        for out in dict.fromkeys([program.out, None]):
            yield replace(program, input=argument, steps=steps, placed=spec, out=out)


def _fewer_steps(trace: Trace) -> Iterator[Program]:
    program, steps = trace.program, trace.program.steps
    for end in range(1, len(steps)):
        yield replace(program, steps=steps[:end], out=None)
    for first in reversed(range(1, len(steps))):
        before = steps[first - 1]
        specs = [getattr(before.operation, "spec", before.out), program.placed, None]
        yield from _starting_at(program, trace.steps[first].x, steps[first:], specs)
    if trace.steps[0].inner:
        yield from _starting_at(program, trace.steps[0].inner[0].x, steps[0].body, [program.placed, None])

    def without(step: Step) -> Iterator[Steps]:
        yield from [step.body, ()] if step.body else [()]

    for fewer in at_each_step(steps, without):
        yield from (replace(program, steps=fewer, out=out) for out in dict.fromkeys([program.out, None]))


def _rewritten(value: Any, change: Callable[[Any, str, Any], Any]) -> Any:
    """Passes each field of each part of a program through `change(owner, name, value)`."""
    if isinstance(value, tuple):
        return tuple(_rewritten(item, change) for item in value)
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return value
    return replace(
        value, **{name: change(value, name, _rewritten(item, change)) for name, item in vars(value).items()}
    )


def _without_axis(program: Program, axis: str) -> Program:
    names = program.mesh.names
    table = str.maketrans(names.replace(axis, ""), names[:-1], axis)

    def change(owner: Any, name: str, value: Any) -> Any:
        if isinstance(owner, Mesh) and name == "shape":
            return with_item(value, names.index(axis))
        if name == "dims":
            return tuple(axes.translate(table) for axes in value)
        is_axes = name in ("axes", "spmd", "per", "explicit", "reduced", "unreduced") and isinstance(
            value, str
        )
        return value.translate(table) if is_axes else value

    return _rewritten(program, change)  # type: ignore[no-any-return]


def _all_auto(program: Program) -> Program:
    def without_types(steps: Steps) -> Steps:
        kept = (step for step in steps if step.operation.name != "reshard")
        return tuple(replace(step, out=None, body=without_types(step.body)) for step in kept)

    return replace(program, mesh=replace(program.mesh, explicit=""), steps=without_types(program.steps))


def _smaller_mesh(trace: Trace) -> Iterator[Program]:
    program, mesh = trace.program, trace.program.mesh
    yield program.on_one_device()
    yield _all_auto(program)
    yield replace(program, mesh=replace(mesh, explicit=mesh.names if mesh.explicit else ""))
    for axis in mesh.names if len(mesh.shape) > 1 else "":
        yield _without_axis(program, axis)
    for at, size in enumerate(mesh.shape):
        if size > 2:
            smaller = replace(program, mesh=replace(mesh, shape=with_item(mesh.shape, at, 2)))
            shape = tuple(each // size * 2 if each % size == 0 else each for each in program.input.shape)
            yield replace(smaller, input=replace(program.input, shape=shape))
            yield smaller


def _without_dimension(program: Program, dim: int) -> Program:
    """Takes it from whatever has an item for each dimension, and renumbers those that are named."""
    rank = len(program.input.shape)

    def change(owner: Any, name: str, value: Any) -> Any:
        if not isinstance(owner, Spec | Operation):
            return value
        if name in ("axis", "dim") and value > dim:
            return value - 1
        if name in ("axes", "order") and isinstance(value, tuple):
            return tuple(each - (each > dim) for each in value if each != dim)
        is_per_dimension = (
            isinstance(value, tuple) and len(value) == rank and name not in ("indices", "groups")
        )
        return with_item(value, dim) if is_per_dimension else value

    flatter = replace(program.input, shape=with_item(program.input.shape, dim))
    return replace(_rewritten(program, change), input=flatter)  # type: ignore[no-any-return]


def _smaller_input(trace: Trace) -> Iterator[Program]:
    program, argument = trace.program, trace.program.input
    yield replace(program, input=replace(argument, dtype="float32", period=0))
    yield replace(program, input=replace(argument, dtype="float32"))
    for dim in range(len(argument.shape)):
        yield _without_dimension(program, dim)
    for dim, size in enumerate(argument.shape):
        unit = program.mesh.size(program.placed.dims[dim]) if program.placed else 1
        for smaller in dict.fromkeys([unit, 2 * unit, size // 2, size - unit]):
            if 0 < smaller < size or (smaller and not size):
                yield replace(program, input=replace(argument, shape=with_item(argument.shape, dim, smaller)))


def _fewer_shardings(trace: Trace) -> Iterator[Program]:
    program = trace.program

    def plainer(step: Step) -> Iterator[Steps]:
        yield (replace(step, placed=(), per=""),)
        yield (replace(step, out=None),)
        for at, spec in enumerate(step.placed):
            for other in [None, *plainer_specs(spec)] if spec else []:
                yield (replace(step, placed=with_item(step.placed, at, other)),)
        yield from ((replace(step, out=spec),) for spec in (plainer_specs(step.out) if step.out else ()))

    yield from (replace(program, steps=steps) for steps in at_each_step(program.steps, plainer))
    yield from (
        replace(program, placed=spec) for spec in (plainer_specs(program.placed) if program.placed else ())
    )
    yield from (replace(program, out=spec) for spec in (plainer_specs(program.out) if program.out else ()))


def _plainer_parameters(trace: Trace) -> Iterator[Program]:
    return (replace(trace.program, steps=steps) for steps in near_steps(trace.program.steps))


STRUCTURE: Sequence[Pass] = (_surroundings, _fewer_steps)
"""These settle which operations matter, which is enough to tell most repeats."""
DETAIL: Sequence[Pass] = (_smaller_mesh, _smaller_input, _fewer_shardings, _plainer_parameters, *STRUCTURE)


def reduce(
    trace: Trace, passes: Sequence[Pass], still_fails: Callable[[Trace], bool], may_go_on: Callable[[], bool]
) -> Trace:
    """Repeats the passes until none helps, or until `may_go_on` denies a run."""
    seen, progress, denied = {trace.program}, True, False

    def first_failing(candidates: Iterator[Program]) -> Trace | None:
        nonlocal denied
        for candidate in candidates:
            if candidate in seen or denied:
                continue
            seen.add(candidate)
            try:
                smaller = evaluate(candidate)
            except Invalid:
                continue
            denied = not may_go_on()
            if not denied and still_fails(smaller):
                return smaller
        return None

    while progress:
        progress = False
        for each in passes:
            while smaller := first_failing(each(trace)):
                trace, progress = smaller, True
    return trace
