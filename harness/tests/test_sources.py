"""A source of cases that is neither a law nor a script needs nothing but the interface."""

from pathlib import Path

import pytest

from jaxconform.declare.basis import invariant
from jaxconform.declare.source import CaseSource, Ending, ScriptCode
from jaxconform.errors import InputError
from jaxconform.flags import Settings
from jaxconform.ids import case_id
from jaxconform.ledger.entries import Ledger
from jaxconform.ledger.files import read_entries
from jaxconform.model import Backend, Case, Isolation, Stage
from jaxconform.repro.closure import law_problems
from jaxconform.sample import plan

CPU = Backend("cpu", "cpu", 8)
OPERATIONS = {"a1": ("add",), "b2": ("add", "sort"), "c3": ("sort", "scan"), "d4": ("scan",)}


class Programs(CaseSource):
    name, file, area = "stored/programs", Path("programs.json"), "stored"
    rule, basis, needs = "A program agrees with its model.", invariant("A test."), ()
    axes = {"program": tuple(OPERATIONS)}

    def runs_on(self, backend):
        return backend.executes

    def features(self, params):
        return {"uses": OPERATIONS[params["program"]]}

    def vocabulary(self):
        return {**super().vocabulary(), "uses": ["add", "scan", "sort"]}

    def case(self, params, backend):
        identity = case_id(self.name, backend.name, params), self.name, self.file, backend, params
        return Case(*identity, "invariant", Stage.EXECUTED, Isolation.WARM, features=self.features(params))

    def run(self, case):
        return Ending()

    def read_code(self, case, reader):
        return reader.script(ScriptCode('"""A program."""\nimport scipy\n'))


def planned(tmp_path, monkeypatch, selection, samples):
    entry = f'[bug]\ntitle = "T"\nsymptom = "S"\nlaws = ["{Programs.name}"]\n{selection}'
    (tmp_path / "known.toml").write_text(entry)
    ledger = Ledger(read_entries(tmp_path / "known.toml"))
    monkeypatch.setattr(plan, "load_catalog", lambda roots: {Programs.name: Programs()})
    monkeypatch.setattr(plan, "law_files", lambda roots: [Programs.file])
    cases = plan.make_plan(Settings(samples=samples), [], [CPU], ledger).cases
    return {case.params["program"]: bool(ledger.expecting(case, "0.10.2")) for case in cases}


def test_the_ledger_matches_features(tmp_path, monkeypatch):
    expected = planned(tmp_path, monkeypatch, 'where = { uses = "sort" }\nunless = { uses = "scan" }', None)
    assert expected == {"a1": False, "b2": True, "c3": False, "d4": False}


def test_the_first_point_with_a_bugs_features_always_runs(tmp_path, monkeypatch):
    for operation, first in [("add", "a1"), ("sort", "b2"), ("scan", "c3")]:
        expected = planned(tmp_path, monkeypatch, f'where = {{ uses = "{operation}" }}', 1)
        assert expected[first] and len(expected) <= 2


def test_an_unknown_feature_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="has no value sorted"):
        planned(tmp_path, monkeypatch, 'where = { uses = "sorted" }', 1)


def test_its_code_is_checked():
    [problem] = law_problems(Programs())
    assert "uses scipy" in problem
