"""Checking that a law keeps the rules that let a script be made from it."""

import ast
import builtins
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxconform.declare.catalog import law_files, load_file, sources_in
from jaxconform.declare.law import Law
from jaxconform.declare.source import CaseSource, FunctionCode, ScriptCode
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.model import Backend, Case
from jaxconform.repro.linker import KIT, Definition, Import, resolve
from jaxconform.repro.scopes import bound_anywhere, outer_names
from jaxconform.repro.script import LINE_BUDGET, function_node, own_lines
from jaxconform.repro.subcases import MARKERS, subcase_problems

_ALLOWED = {"jax", "numpy", *sys.stdlib_module_names}
# Old releases have these under no other name, and their users imported them so.
_LATER_PUBLIC = {"jax._src.core.mutable_array"}
_NOT_PUBLIC = "which is not public JAX, NumPy, the standard library or a name from the kit"


@dataclass(frozen=True)
class Findings:
    problems: list[str]
    script_lines: dict[str, int]
    """The length of the longest script of each law, less its helpers."""


def _import_problem(module: str, allowed: set[str]) -> Iterator[str]:
    if module.partition(".")[0] not in allowed or ("._src" in module and module not in _LATER_PUBLIC):
        yield f"uses {module}, {_NOT_PUBLIC}"


def _code_problems(nodes: Sequence[ast.AST], allowed: set[str]) -> Iterator[str]:
    for node in (each for top in nodes for each in ast.walk(top)):
        match node:
            case ast.Assert(msg=None):
                yield f"has an assert with no message: {ast.unparse(node)[:60]}"
            case ast.Attribute(attr="_src"):
                yield "uses jax._src"
            case ast.Import():
                for alias in node.names:
                    yield from _import_problem(alias.name, allowed)
            case ast.ImportFrom():
                for alias in node.names:
                    yield from _import_problem(f"{node.module}.{alias.name}", allowed)


def _reach(
    nodes: Sequence[ast.AST], module: str, hidden: frozenset[str], seen: set[Definition]
) -> Iterator[str]:
    """The problems in this code and in all that it borrows, which is added to `seen`."""
    yield from _code_problems(nodes, _ALLOWED)
    annotations = {
        each for top in nodes if isinstance(top, ast.AnnAssign) for each in ast.walk(top.annotation)
    }
    for name in dict.fromkeys(each.id for each in outer_names(nodes, hidden) if each not in annotations):
        symbols = resolve(module, name)
        if not symbols and (not hasattr(builtins, name) or name.startswith("__")):
            yield f"uses {name}, which nothing defines"
        for symbol in symbols:
            if isinstance(symbol, Import):
                yield from _import_problem(f"{symbol.module}.{symbol.member or ''}".rstrip("."), _ALLOWED)
            elif isinstance(symbol.value, Law):
                yield f"uses the law {name}"
            elif symbol not in seen:
                seen.add(symbol)
                yield from _reach(symbol.statements, symbol.module, frozenset(), seen)


def _imported_markers(module: str) -> list[str]:
    """These never reach a script, so what they use does not matter."""
    return [name for name in MARKERS if resolve(module, name) == [Definition(f"{KIT}subcases", name)]]


class _Checker:
    def function(self, code: FunctionCode) -> list[str]:
        if hasattr(code.function, "__wrapped__"):
            return ["has a decorator beside @law, which a script would lack; use a with block in its body"]
        _, node = function_node(code)
        module = code.function.__module__
        seen: set[Definition] = set()
        own = frozenset([*bound_anywhere(node.args), *_imported_markers(module)])
        body = ast.FunctionDef("law", node.args, node.body, [], None)  # type: ignore[call-arg, call-overload, unused-ignore]
        problems = list(_reach([body], module, own, seen))
        if any(use.id in MARKERS for each in seen for use in outer_names(each.statements)):
            problems.append("has subcases in a helper, where `repro` cannot pick one out")
        return [*problems, *subcase_problems(node)]

    def script(self, code: ScriptCode) -> list[str]:
        return list(_code_problems([ast.parse(code.text)], _ALLOWED | set(code.packages)))


def _cases(source: CaseSource) -> list[Case]:
    """Points that take every value of every axis."""
    every_value = [(axis,) for axis in source.axes]
    points = source.space().sample(1, every_value).points
    return [source.case(params, Backend("cpu", "cpu", 8)) for params in points]


def law_problems(law: CaseSource) -> list[str]:
    if isinstance(law, Unrunnable):
        return [f"cannot run: {law.problem}"]
    # The points of a law share one function, so one of them shows all of its problems.
    cases = _cases(law)
    return law.read_code(cases[0], _Checker()) if cases else ["has no valid point, so it would never run"]


def borrowings(case: Case) -> list[str]:
    """What a script made from this case would need, and a stranger would lack."""
    problems = law_problems(load_file(case.file)[case.law])
    return list(
        dict.fromkeys(each for each in problems if each.endswith(_NOT_PUBLIC) and "._src" not in each)
    )


def check(roots: Sequence[Path]) -> Findings:
    findings = Findings([], {})
    for law in (law for file in law_files(roots) for law in sources_in(file).values()):
        problems = law_problems(law)
        if not problems:
            lines, case_id = max(((own_lines(case), case.id) for case in _cases(law)), default=(0, ""))
            findings.script_lines[law.name] = lines
            if lines > LINE_BUDGET:
                problems = [f"makes a script of {lines} lines, over {LINE_BUDGET}: {case_id}"]
        findings.problems.extend(f"{law.name} {problem}" for problem in dict.fromkeys(problems))
    return findings
