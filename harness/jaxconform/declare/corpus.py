"""Corpus scripts, declared by their PEP 723 header."""

import ast
import re
import tomllib
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from jaxconform.declare import has
from jaxconform.declare.basis import invariant, stated
from jaxconform.declare.law import CORPUS, Law
from jaxconform.model import Isolation, Stage
from jaxconform.text import read_text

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
}


def _header(text: str) -> dict[str, Any]:
    match = HEADER.search(text)
    if match is None:
        raise ValueError("a corpus script starts with a '# /// script' header")
    return tomllib.loads("\n".join(line[2:] for line in match[1].splitlines()))


def script_source(path: Path) -> str | None:
    """The URL of the report that a script is written from."""
    facts = _header(read_text(path, "the corpus script")).get("tool", {}).get("jaxconform", {})
    return facts.get("source") or None


def read_script(path: Path) -> Law:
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
    return Law(
        name=f"{CORPUS}/{path.stem}",
        file=path,
        rule=" ".join(rule.split("\n\n")[0].split()),
        basis=stated(facts["source"]) if "source" in facts else invariant("The script states the rule."),
        area=facts["area"],
        needs=tuple(needs),
        isolation=Isolation.COLD if Isolation(facts.get("isolation", "fresh")) == "cold" else Isolation.FRESH,
        slow=facts.get("slow", False),
        stage=Stage(facts.get("stage", "executed")),
        backends=tuple(facts.get("backends", ())),
        packages=tuple(name.removesuffix("-py").replace("-", "_") for name in packages),
    )
