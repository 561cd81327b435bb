"""Corpus scripts, declared by their PEP 723 header."""

import ast
import re
import runpy
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from packaging.requirements import Requirement

from jaxconform.declare import has
from jaxconform.declare.basis import Basis, invariant, stated
from jaxconform.declare.law import CORPUS
from jaxconform.declare.source import CaseSource, CodeReader, Ending, ScriptCode
from jaxconform.ids import case_id
from jaxconform.model import Backend, Case, Isolation, Params, Stage
from jaxconform.text import read_text

T = TypeVar("T")
CANNOT_TELL = 77
NO_REPORT = invariant("The script states the rule.")
HEADER = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+?)# ///$", re.MULTILINE)
_KEYS = {
    "area",
    "source",
    "devices",
    "platforms",
    "backends",
    "api",
    "options",
    "memory_kinds",
    "isolation",
    "slow",
    "stage",
    "unset",
}


@dataclass(frozen=True)
class Script(CaseSource):
    """It has one case on each backend of its stage."""

    name: str
    file: Path
    rule: str
    basis: Basis
    area: str
    needs: tuple[has.Need, ...] = ()
    devices: int = 1
    isolation: Isolation = Isolation.FRESH
    slow: bool = False
    stage: Stage = Stage.EXECUTED
    backends: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    """What its header lets it import."""
    axes: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    function: None = None
    """Released code tells a script from a law by this."""
    unset: tuple[str, ...] = ()

    def runs_on(self, backend: Backend) -> bool:
        named = not self.backends or any(map(backend.answers_to, self.backends))
        return named and backend.stage is self.stage

    def case(self, params: Params, backend: Backend) -> Case:
        return Case(
            id=case_id(self.name, backend.name, {}),
            law=self.name,
            file=self.file,
            backend=backend,
            params={},
            basis=self.basis.kind,
            stage=self.stage,
            isolation=self.isolation,
            devices=self.devices,
            slow=self.slow,
            has_needs=bool(self.needs),
            unset=self.unset,
        )

    def run(self, case: Case) -> Ending:
        return run_as_main(self.file)

    def read_code(self, case: Case, reader: CodeReader[T]) -> T:
        text = HEADER.sub("", read_text(self.file, "the corpus script")).lstrip("\n")
        return reader.script(ScriptCode(text, self.packages))


def run_as_main(path: Path) -> Ending:
    sys.argv = [str(path)]
    try:
        return Ending(list(runpy.run_path(str(path), run_name="__main__").values()))
    except SystemExit as stop:
        if stop.code not in (0, None, CANNOT_TELL):
            raise
        return Ending(cannot_tell=stop.code == CANNOT_TELL)


def _header(text: str) -> dict[str, Any]:
    match = HEADER.search(text)
    if match is None:
        raise ValueError("a corpus script starts with a '# /// script' header")
    return tomllib.loads("\n".join(line[2:] for line in match[1].splitlines()))


def script_source(path: Path) -> str | None:
    """The URL of the report that a script is written from."""
    facts = _header(read_text(path, "the corpus script")).get("tool", {}).get("jaxconform", {})
    return facts.get("source") or None


def read_script(path: Path) -> Script:
    text = read_text(path, "the corpus script")
    header = _header(text)
    facts = header.get("tool", {}).get("jaxconform", {})
    if unknown := facts.keys() - _KEYS:
        raise ValueError(f"[tool.jaxconform] has the unknown keys {sorted(unknown)}")
    rule = ast.get_docstring(ast.parse(text, str(path)))
    if "area" not in facts or not rule:
        raise ValueError("a corpus script needs an area in [tool.jaxconform], and a docstring")

    packages = [Requirement(line).name for line in header.get("dependencies", [])]
    needs = [
        *([has.platform(*facts["platforms"])] if "platforms" in facts else []),
        *([has.devices(facts["devices"])] if "devices" in facts else []),
        *(has.package(name) for name in packages if name not in ("jax", "numpy")),
        *map(has.api, facts.get("api", [])),
        *map(has.option, facts.get("options", [])),
        *map(has.memory_kind, facts.get("memory_kinds", [])),
    ]
    return Script(
        name=f"{CORPUS}/{path.stem}",
        file=path,
        rule=" ".join(rule.split("\n\n")[0].split()),
        basis=stated(facts["source"]) if "source" in facts else NO_REPORT,
        area=facts["area"],
        needs=tuple(needs),
        devices=facts.get("devices", 1),
        isolation=Isolation.COLD if Isolation(facts.get("isolation", "fresh")) == "cold" else Isolation.FRESH,
        slow=bool(facts.get("slow", False)),
        stage=Stage(facts.get("stage", "executed")),
        backends=tuple(facts.get("backends", ())),
        packages=tuple(name.removesuffix("-py").replace("-", "_") for name in packages),
        unset=tuple(sorted(facts.get("unset", ()))),
    )
