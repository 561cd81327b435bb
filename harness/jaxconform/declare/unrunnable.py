"""What looks like a law and cannot run. It stands in the law's place, as one case that is an error."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from jaxconform.declare.basis import Basis, invariant
from jaxconform.declare.has import Need
from jaxconform.declare.source import CaseSource, CodeReader, Ending
from jaxconform.errors import InputError
from jaxconform.ids import case_id
from jaxconform.model import Backend, Case, Isolation, Params, Stage

T = TypeVar("T")


@dataclass(frozen=True)
class Unrunnable(CaseSource):
    name: str
    file: Path
    problem: str
    area: str = ""
    rule: str = "It cannot run."
    basis: Basis = invariant("A law that is not run proves nothing.")
    axes: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    needs: tuple[Need, ...] = ()

    @classmethod
    def named(cls, function: str, file: Path, problem: str) -> "Unrunnable":
        area = file.parent.name
        return cls(f"{area}/{function.removeprefix('test_')}", file, problem, area)

    def runs_on(self, backend: Backend) -> bool:
        return True

    def case(self, params: Params, backend: Backend) -> Case:
        identity = case_id(self.name, backend.name, {}), self.name, self.file, backend
        return Case(*identity, {}, self.basis.kind, Stage.EXECUTED, Isolation.WARM, problem=self.problem)

    def run(self, case: Case) -> Ending:
        raise InputError(self.problem)

    def read_code(self, case: Case, reader: CodeReader[T]) -> T:
        raise InputError(self.problem)
