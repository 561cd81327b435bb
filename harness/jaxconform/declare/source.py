"""What the stages need from a law, a corpus script, or anything else that has cases."""

import abc
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from jaxconform.declare.basis import Basis
from jaxconform.declare.has import Need
from jaxconform.declare.space import Sample, Space
from jaxconform.ids import label
from jaxconform.model import Backend, Case, Features, Params

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Ending:
    """What a case that did not raise leaves behind."""

    values: Sequence[object] = ()
    """Its variables, among which the harness looks for arrays on the wrong backend."""
    fingerprint: str | None = None
    cannot_tell: bool = False


@dataclass(frozen=True)
class FunctionCode:
    """A closed function, from whose text a script can be made."""

    function: Callable[..., object]
    rule: str
    arguments: Params
    options: Mapping[str, object]
    """For `jax.config`."""
    decisive: tuple[str, ...]
    """The arguments that also choose options or variables, so that editing them in a script would mislead."""


@dataclass(frozen=True)
class ScriptCode:
    """A whole script, which starts with a docstring and sets its own XLA_FLAGS."""

    text: str
    packages: tuple[str, ...] = ()
    """What it may import beside JAX, NumPy and the standard library."""


class CodeReader(Protocol[T_co]):
    def function(self, code: FunctionCode) -> T_co: ...

    def script(self, code: ScriptCode) -> T_co: ...


class CaseSource(abc.ABC):
    """Its cases are the points of its axes, on each backend that it runs on. It is loaded in a child."""

    name: str
    file: Path
    rule: str
    basis: Basis
    area: str
    axes: Mapping[str, tuple[object, ...]]
    needs: tuple[Need, ...]

    @abc.abstractmethod
    def runs_on(self, backend: Backend) -> bool: ...

    @abc.abstractmethod
    def case(self, params: Params, backend: Backend) -> Case: ...

    @abc.abstractmethod
    def run(self, case: Case) -> Ending:
        """Runs the case in this process, with its `options` set, and raises if it breaks."""

    @abc.abstractmethod
    def read_code(self, case: Case, reader: CodeReader[T]) -> T:
        """Hands the case's code to the one method of `reader` that takes its form."""

    def options(self, params: Params) -> Mapping[str, object]:
        """The `jax.config` options that the harness sets for the case, and restores after it."""
        return {}

    def accepts(self, params: Params) -> bool:
        return True

    def graded_axes(self) -> Collection[str]:
        """Those along which an earlier value makes a simpler form of the same case."""
        return self.axes.keys()

    def space(self) -> Space:
        return Space(self.name, self.axes, self.accepts)

    def sample_size(self, samples: int | None) -> int | None:
        """How many points `--num_generated_cases` asks of it. None means all."""
        return samples

    def sample(self, samples: int | None, retries: int) -> Sample:
        return self.space().sample(self.sample_size(samples), retries=retries)

    def features(self, params: Params) -> Features:
        """What the ledger can match beside the axes. `case` puts these into the case."""
        return {}

    def vocabulary(self) -> Mapping[str, Collection[str] | None]:
        """The axes and features that the ledger may name, each with its labels, or None for any label."""
        return {axis: [label(value) for value in values] for axis, values in self.axes.items()}
