"""Stored generated programs as a source of cases. docs/hunt.md gives the file's format."""

import functools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from jaxconform.declare import has
from jaxconform.declare.basis import invariant
from jaxconform.declare.source import CaseSource, CodeReader, Ending, ScriptCode
from jaxconform.declare.space import Sample
from jaxconform.generate import features, running
from jaxconform.generate.evaluate import evaluate
from jaxconform.generate.program import Program
from jaxconform.generate.script import Script, write_script
from jaxconform.generate.stored import AXIS, Stored, read_stored
from jaxconform.generate.values import Invalid
from jaxconform.ids import case_id
from jaxconform.model import Backend, Case, FailureKind, Features, Isolation, Params, Stage

T = TypeVar("T")
PER_SAMPLE = 28
"""How many programs each of `--num_generated_cases` stands for."""


class Programs(CaseSource):
    """Those that show a defect always run. The others are in the order in which they cover new pairs."""

    rule = "A generated program gives what NumPy gives, under every sharding and map and by every route."
    basis = invariant("Shardings, maps and the ways of calling a function must not change what it computes.")
    area = "sharding"

    def __init__(self, file: Path) -> None:
        self.file, self.name = file, f"{file.parent.name}/{file.stem}"
        self._stored = {each.name: each for each in read_stored(file)}
        self.axes = {AXIS: tuple(self._stored)}
        self.needs = (has.devices(lambda program: self._devices(self._stored[program])),)
        self._features = functools.cache(self._features_of)

    @staticmethod
    def _devices(stored: Stored) -> int:
        return stored.program.devices if stored.shows else 1

    def _features_of(self, name: str) -> Features:
        return features.features(evaluate(self._stored[name].program, sketch=True))

    def runs_on(self, backend: Backend) -> bool:
        return backend.stage is not Stage.LOWERED

    def graded_axes(self) -> Collection[str]:
        return ()

    def sample_size(self, samples: int | None) -> int | None:
        return samples and samples * PER_SAMPLE

    def sample(self, samples: int | None, retries: int) -> Sample:
        witnesses = [name for name, each in self._stored.items() if each.shows]
        others = [name for name, each in self._stored.items() if not each.shows]
        return Sample([{AXIS: name} for name in [*witnesses, *others[: self.sample_size(samples)]]])

    def features(self, params: Params) -> Features:
        return self._features(params[AXIS])

    def vocabulary(self) -> Mapping[str, Collection[str] | None]:
        return {**dict.fromkeys(features.names()), **super().vocabulary()}

    def _fitted(self, name: object, backend: Backend) -> Program:
        """A backend with few devices still has the model and the routes to agree with."""
        program = self._stored[str(name)].program
        return program if program.devices <= backend.devices else program.on_one_device()

    def case(self, params: Params, backend: Backend) -> Case:
        stored = self._stored[str(params[AXIS])]
        ends_process = stored.shows is not None and stored.shows.ends_process
        return Case(
            id=case_id(self.name, backend.name, params),
            law=self.name,
            file=self.file,
            backend=backend,
            params=params,
            basis=self.basis.kind,
            stage=Stage.EXECUTED,
            isolation=Isolation.FRESH if ends_process else Isolation.WARM,
            devices=self._fitted(stored.name, backend).devices,
            slow=not stored.shows or stored.shows is FailureKind.HANG,
            features=self.features(params),
        )

    def _script(self, case: Case) -> Script:
        hangs = self._stored[str(case.params[AXIS])].shows is FailureKind.HANG
        backend = Backend("cpu", "cpu", case.backend.devices) if case.is_shadowed else case.backend
        trace = evaluate(self._fitted(case.params[AXIS], backend))
        return write_script(trace, running.has, backend, hangs=hangs)

    def run(self, case: Case) -> Ending:
        try:
            return Ending(running.run_script(self._script(case)))
        except Invalid:
            print("The program is not valid on one device.")
        except running.Refused as reason:
            print(reason)
        return Ending(cannot_tell=True)

    def read_code(self, case: Case, reader: CodeReader[T]) -> T:
        return reader.script(ScriptCode(self._script(case).text))
