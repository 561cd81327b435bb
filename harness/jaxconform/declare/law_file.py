"""Importing a file of laws, and accounting for all in it that looks like one."""

import ast
import contextlib
import dataclasses
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from jaxconform.declare.law import Law, declarations
from jaxconform.declare.source import CaseSource
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.locations import CASES

_DECORATOR = re.compile(r"^[ \t]*@(\w+\.)*law\b", re.MULTILINE)
_IMPORT = re.compile(r"\bjaxconform[\w.]*(\.law\b|\s+import\s+(\([^)]*|[^\n]*)\blaw\b)")
_TEST = re.compile(r"^[ \t]*(?:async +)?def +(test_\w*)", re.MULTILINE)
_UNDECORATED = "{} has no @law decorator, so it would never run"


def _text(path: Path) -> str:
    # Without its zero bytes UTF-16 is searchable too, and Python then says why it cannot load it.
    return path.read_bytes().replace(b"\0", b"").decode(errors="replace")


def _uses_law(text: str) -> bool:
    return bool(_DECORATOR.search(text) or _IMPORT.search(text))


def looks_like_laws(path: Path) -> bool:
    """A file whose name starts with an underscore is a helper, unless it plainly declares a law."""
    text = _text(path)
    if path.name.startswith("_"):
        return any(match[0].startswith("@") for match in _DECORATOR.finditer(text))
    return _uses_law(text) or bool(_TEST.search(text))


def apparent_names(path: Path) -> list[str]:
    """The functions that seem to be laws in a file, which may not even parse."""
    try:
        text = _text(path)
    except OSError:
        return []
    decorated = (re.search(r"\bdef +(\w+)", text[match.end() :]) for match in _DECORATOR.finditer(text))
    return list(dict.fromkeys([*_TEST.findall(text), *(match[1] for match in decorated if match)]))


def deprecations_allowed(file: Path) -> contextlib.AbstractContextManager[object]:
    """The built-in laws test a name for as long as a release has it, whatever PYTHONWARNINGS says."""
    if sys.warnoptions and file.is_relative_to(CASES):
        return warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    return contextlib.nullcontext()


def _execute(path: Path) -> ModuleType:
    # Nothing imports a law file by name, so a user's own `cases` package cannot get in the way.
    name = f"jaxconform_laws_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with deprecations_allowed(path):
        spec.loader.exec_module(module)
    return module


def _is_law(decorator: ast.expr) -> bool:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(named, "id", None) == "law" or getattr(named, "attr", None) == "law"


def _written(node: ast.AST, in_function: bool = False) -> Iterator[tuple[str, bool]]:
    """The name of each function that is decorated or named like a law, and whether it is decorated."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            decorated = any(map(_is_law, child.decorator_list))
            if decorated or (child.name.startswith("test_") and not in_function):
                yield child.name, decorated
            yield from _written(child, True)
        elif isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from _written(child, in_function)


def _left_out(path: Path, laws: list[Law], variables: dict[str, object]) -> Iterator[Unrunnable]:
    ran = {inspect.unwrap(each.function).__code__.co_name for each in laws if each.function}
    # Parsing every file again would slow each start.
    all_ran = ran.issuperset(apparent_names(path))
    for name, decorated in () if all_ran else _written(ast.parse(path.read_bytes(), str(path))):
        if name in ran:
            continue
        never_reached = f"the @law of {name} is never reached; declare it always, with needs=[...]"
        yield Unrunnable.named(name, path, never_reached if decorated else _UNDECORATED.format(name))
    for name, value in variables.items():
        is_test = name.startswith("test_") and inspect.isfunction(value)
        if is_test and not any(each.function is value for each in laws):
            yield Unrunnable.named(name, path, _UNDECORATED.format(name))


def _runnable(law: Law, path: Path, namesakes: int) -> CaseSource:
    if namesakes > 1:
        problem = f"two laws have one name, {law.name}, so the first would never run"
    elif empty := [axis for axis, values in law.axes.items() if not values]:
        problem = f"the axis {empty[0]} of {law.name} sweeps no value on this release, so it would never run"
    else:
        # A law that was made in a helper module is still this file's to run.
        return dataclasses.replace(law, file=path)
    return Unrunnable(law.name, path, problem, law.area)


def import_laws(path: Path) -> list[CaseSource]:
    """A file of plain tests is not imported: it may be another suite's, and could do anything."""
    with declarations() as declared:
        variables = vars(_execute(path)) if _uses_law(_text(path)) else {}
    bound = [value for value in variables.values() if isinstance(value, Law)]
    laws = list({id(each): each for each in (*declared, *bound)}.values())
    counts = Counter(each.name for each in laws)
    return [*(_runnable(each, path, counts[each.name]) for each in laws), *_left_out(path, laws, variables)]
