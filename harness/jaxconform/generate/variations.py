"""Programs that differ a little from a given one. Most are invalid, which the model tells cheaply."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from jaxconform.generate.operation import Operation
from jaxconform.generate.program import Step
from jaxconform.generate.values import Spec

T = TypeVar("T")
Steps = tuple[Step, ...]


def with_item(items: tuple[T, ...], at: int, *new: T) -> tuple[T, ...]:
    return (*items[:at], *new, *items[at + 1 :])


def at_each_step(steps: Steps, change: Callable[[Step], Iterator[Steps]]) -> Iterator[Steps]:
    """Puts each of what `change` gives for a step in its place, at any depth."""
    for at, step in enumerate(steps):
        for new in change(step):
            yield with_item(steps, at, *new)
        for body in at_each_step(step.body, change):
            yield with_item(steps, at, dataclasses.replace(step, body=body))


def plainer_specs(spec: Spec) -> Iterator[Spec]:
    if spec.reduced or spec.unreduced:
        yield Spec(spec.dims)
    for dim, axes in enumerate(spec.dims):
        for axis in axes:
            yield dataclasses.replace(spec, dims=with_item(spec.dims, dim, axes.replace(axis, "")))


def _plainer_numbers(number: int) -> Iterator[int]:
    smaller = [0, 1, number // 2, number - 1] if number > 0 else [0, -1]
    return (each for each in dict.fromkeys(smaller) if abs(each) < abs(number))


def _plainer_values(value: Any) -> Iterator[Any]:
    if isinstance(value, Spec):
        yield from plainer_specs(value)
    elif isinstance(value, bool):
        yield from [False] if value else []
    elif isinstance(value, int):
        yield from _plainer_numbers(value)
    elif isinstance(value, str) and len(value) <= 3:  # The letters of axes.
        yield from (value.replace(axis, "") for axis in value)
        yield from ["".join(sorted(value))] if list(value) != sorted(value) else []
    elif isinstance(value, tuple) and value:
        yield from [(), value[:1], value[: len(value) // 2]] if len(value) > 1 else [()]
        if all(type(item) is int for item in value) and len(value) > 1:
            yield from (
                flat for flat in ((0,) * len(value), (1,) * len(value)) if sum(flat) < sum(map(abs, value))
            )
        for at, item in enumerate(value[:5]):
            yield from (with_item(value, at, each) for each in _plainer_values(item))


def plainer_operations(operation: Operation) -> Iterator[Operation]:
    """Each has one parameter nearer to its plainest value."""
    options = operation.options()
    for name, value in vars(operation).items():
        plainer = (
            options[name][: options[name].index(value)][:1] if name in options else _plainer_values(value)
        )
        yield from (dataclasses.replace(operation, **{name: each}) for each in plainer)  # type: ignore[type-var]


def near_steps(steps: Steps) -> Iterator[Steps]:
    """The steps with one parameter changed."""

    def change(step: Step) -> Iterator[Steps]:
        return ((dataclasses.replace(step, operation=each),) for each in plainer_operations(step.operation))

    return at_each_step(steps, change)
