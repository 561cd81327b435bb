"""The `@law` decorator, and the record that it leaves."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from jaxconform.declare import has
from jaxconform.declare.basis import Basis
from jaxconform.declare.dependent import axes_read, resolve
from jaxconform.declare.source import CaseSource, CodeReader, Ending, FunctionCode
from jaxconform.declare.space import Sample
from jaxconform.ids import case_id, label
from jaxconform.model import Backend, Case, Isolation, Params, Stage

T = TypeVar("T")
CORPUS = "corpus"
Config = Mapping[str, object] | Callable[..., Mapping[str, object]]
Env = Mapping[str, str | None] | Callable[..., Mapping[str, str | None]]
_listeners: list[list["Law"]] = []


class swept(list[object]):
    """Axis values that are listed from the JAX under test, and so differ between releases."""


@dataclass(frozen=True)
class Law(CaseSource):
    """A function, and the axes and settings that `@law` gave it."""

    name: str
    file: Path
    rule: str
    basis: Basis
    area: str
    function: Callable[..., object] | None = None
    axes: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    swept: tuple[str, ...] = ()
    full: tuple[tuple[str, ...], ...] = ()
    needs: tuple[has.Need, ...] = ()
    valid: bool | Callable[..., object] = True
    share: float = 1.0
    config: Config = field(default_factory=dict)
    env: Env = field(default_factory=dict)
    isolation: Isolation = Isolation.WARM
    slow: bool | Callable[..., object] = False
    stage: Stage = Stage.EXECUTED
    backends: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    """Unused. It and `function=None` remain for released code that stood a `Law` in for a corpus script."""

    def accepts(self, params: Params) -> bool:
        return bool(resolve(self.valid, params))

    def runs_on(self, backend: Backend) -> bool:
        if self.backends and not any(map(backend.answers_to, self.backends)):
            return False
        if self.stage is Stage.EXECUTED and backend.stage is Stage.COMPILED:
            return any(need.devices != 1 for need in self.needs)
        return backend.stage is self.stage or (backend.executes and self.function is not None)

    def sample_size(self, samples: int | None) -> int | None:
        return samples and max(1, round(samples * self.share))

    def sample(self, samples: int | None, retries: int) -> Sample:
        return self.space().sample(self.sample_size(samples), self.full, retries)

    def vocabulary(self) -> Mapping[str, Collection[str] | None]:
        return {**super().vocabulary(), **dict.fromkeys(self.swept)}

    def options(self, params: Params) -> Mapping[str, object]:
        return dict(resolve(self.config, params))

    def run(self, case: Case) -> Ending:
        assert self.function is not None
        with _frame_of(self.function) as frames:
            returned = self.function(**self.arguments(case))
        _check_returned(returned)
        values = [value for frame in frames for value in frame.f_locals.values()]
        return Ending(values, returned if isinstance(returned, str) else None)

    def read_code(self, case: Case, reader: CodeReader[T]) -> T:
        assert self.function is not None
        options = self.options(case.params)
        decisive = (*axes_read(self.config), *axes_read(self.env), "devices")
        return reader.function(
            FunctionCode(self.function, self.rule, self.arguments(case), options, decisive)
        )

    def arguments(self, case: Case) -> dict[str, object]:
        target = {} if self.stage is Stage.EXECUTED else {"target": case.backend.target}
        return {**case.params, **target}

    def case(self, params: Params, backend: Backend) -> Case:
        variables = dict(resolve(self.env, params))
        env = {name: value for name, value in variables.items() if value is not None}
        isolation = self.isolation
        # A fork honours XLA_FLAGS, but JAX has already read its own variables.
        if env.keys() - {"XLA_FLAGS"}:
            isolation = Isolation.COLD
        elif env and isolation is Isolation.WARM:
            isolation = Isolation.FRESH
        needs = [need for need in self.needs if need.applies(params)]
        return Case(
            id=case_id(self.name, backend.name, params),
            law=self.name,
            file=self.file,
            backend=backend,
            params=dict(params),
            basis=self.basis.kind,
            stage=self.stage,
            isolation=isolation,
            env=env,
            devices=max((resolve(need.devices, params) for need in needs), default=1),
            slow=bool(resolve(self.slow, params)),
            has_needs=bool(needs),
            unset=tuple(sorted(variables.keys() - env.keys())),
        )


@contextlib.contextmanager
def _frame_of(function: Callable[..., object]) -> Iterator[list[FrameType]]:
    """Catches the frame of the next call of `function`, whose variables then outlive the call."""
    frames: list[FrameType] = []

    def watch(frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code is function.__code__:
            frames.append(frame)
            sys.setprofile(None)

    if sys.getprofile() is None:
        sys.setprofile(watch)
    yield frames


@contextlib.contextmanager
def declarations() -> Iterator[list[Law]]:
    """The laws that are declared meanwhile, whether or not a variable ends up holding them."""
    _listeners.append([])
    try:
        yield _listeners[-1]
    finally:
        _listeners.pop()


def _check_returned(value: Any) -> None:
    """A law that returns its comparison, where it meant to assert it, must not pass."""
    if inspect.isgenerator(value) or inspect.iscoroutine(value):
        value.close()
        raise TypeError("the law returned a generator or coroutine, so it checked nothing")
    for part in value if isinstance(value, tuple | list) else [value]:
        is_boolean_array = getattr(part, "dtype", None) == "bool"
        if part is False or (is_boolean_array and not part.all()):
            raise AssertionError("the law returned False; assert the rule, with a message")


def law(
    basis: Basis,
    /,
    *,
    needs: Sequence[has.Need] = (),
    valid: bool | Callable[..., object] = True,
    full: Sequence[str | Sequence[str]] = (),
    share: float = 1.0,
    config: Config | None = None,
    env: Env | None = None,
    isolation: str = "warm",
    slow: bool | Callable[..., object] = False,
    stage: str = "executed",
    backends: Sequence[str] = (),
    **axes: Iterable[object],
) -> Callable[[Callable[..., object]], Law]:
    """Declares a law. Every keyword that is not a setting is an axis."""
    if not isinstance(basis, Basis):
        raise TypeError("@law takes stated(...), invariant(...) or observed(...) first")
    for name, value, kind in (("isolation", isolation, Isolation), ("stage", stage, Stage)):
        if value not in (choices := [each.value for each in kind]):
            raise ValueError(f"{name} is a setting of @law, not an axis, and takes one of {choices}")
    listed = tuple(axis for axis, values in axes.items() if isinstance(values, swept))
    groups = [(group,) if isinstance(group, str) else tuple(group) for group in full]
    implied = [has.devices(lambda devices: devices)] if "devices" in axes else []

    def declare(function: Callable[..., Any]) -> Law:
        file = Path(inspect.unwrap(function).__code__.co_filename)
        declared = Law(
            name=f"{file.parent.name}/{function.__name__.removeprefix('test_')}",
            file=file,
            rule=" ".join((function.__doc__ or "").split()),
            basis=basis,
            area=file.parent.name,
            function=function,
            axes={axis: _values(axis, values) for axis, values in axes.items()},
            swept=listed,
            full=(*groups, *((axis,) for axis in listed)),
            needs=(*implied, *needs),
            valid=valid,
            share=share,
            config=config or {},
            env=env or {},
            isolation=Isolation(isolation),
            slow=slow,
            stage=Stage(stage),
            backends=tuple(backends),
        )
        _check_function(declared, function)
        _check_axis_names(declared)
        for listener in _listeners[-1:]:
            listener.append(declared)
        return declared

    return declare


def _values(axis: str, values: Iterable[object]) -> tuple[object, ...]:
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"{axis}={values!r} is neither a setting of @law nor an ordered list of values")
    listed = tuple(values)
    if not listed and not isinstance(values, swept):
        raise ValueError(f"the axis {axis} has no values")
    if len({label(value) for value in listed}) != len(listed):
        raise ValueError(f"two values of the axis {axis} would read the same in an id")
    return listed


def _check_function(declared: Law, function: Callable[..., object]) -> None:
    lazy = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise TypeError(f"{declared.name} is a generator or coroutine, so calling it would check nothing")
    if not declared.rule:
        raise ValueError(f"{declared.name} needs a docstring that states its rule")
    wanted = set(declared.axes) | ({"target"} if declared.stage is not Stage.EXECUTED else set())
    if set(inspect.signature(function).parameters) != wanted:
        raise TypeError(f"the parameters of {declared.name} must be exactly {sorted(wanted)}")


def _check_axis_names(declared: Law) -> None:
    settings = (declared.valid, declared.config, declared.env, declared.slow)
    named = {axis for setting in settings for axis in axes_read(setting)}
    named.update(*declared.full, *((*need.reads, *need.only) for need in declared.needs))
    if unknown := named - declared.axes.keys():
        raise ValueError(f"the settings of {declared.name} name {sorted(unknown)}, which it has no axis for")
