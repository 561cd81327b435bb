"""Finding and loading the sources of cases. Loading imports JAX, so it belongs in a child process."""

import functools
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxconform.declare.corpus import read_script
from jaxconform.declare.law import CORPUS, Law
from jaxconform.declare.source import CaseSource
from jaxconform.errors import InputError
from jaxconform.locations import CASES

_DECLARES_LAW = re.compile(rb"^@(\w+\.)?law\b", re.MULTILINE)


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, children, names in os.walk(root):
        children[:] = sorted(
            child
            for child in children
            if not child.startswith((".", "__")) and not Path(folder, child, "pyvenv.cfg").exists()
        )
        yield from (Path(folder, name) for name in sorted(names))


def _import_laws(path: Path) -> list[Law]:
    # Nothing imports a law file by name, so a user's own `cases` package cannot get in the way.
    name = f"jaxconform_laws_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for key, value in vars(module).items():
        if key.startswith("test_") and inspect.isfunction(value):
            raise TypeError(f"{key} has no @law decorator, so it would never run")
    laws = [value for value in vars(module).values() if isinstance(value, Law)]
    if len(laws) < len(_DECLARES_LAW.findall(path.read_bytes())):
        raise TypeError("two laws have one name, so the first would never run")
    return laws


@dataclass(frozen=True)
class _Format:
    """A kind of file that holds sources of cases."""

    suffix: str
    recognises: Callable[[Path], object]
    load: Callable[[Path], Sequence[CaseSource]]


_LAWS = _Format(".py", lambda path: _DECLARES_LAW.search(path.read_bytes()), _import_laws)
_FORMATS = (_Format(".py", lambda path: path.parent.name == CORPUS, lambda path: [read_script(path)]), _LAWS)


def _format_of(path: Path) -> _Format | None:
    return next((each for each in _FORMATS if path.suffix == each.suffix and each.recognises(path)), None)


def law_files(roots: Iterable[Path]) -> list[Path]:
    """The files under these paths that hold sources of cases, found without importing anything."""
    files = (
        path.resolve()
        for root in roots
        for path in _files(root)
        if path.is_file() and not path.name.startswith(("_", "."))
    )
    return [path for path in dict.fromkeys(files) if _format_of(path)]


@functools.cache
def load_file(path: Path) -> dict[str, CaseSource]:
    try:
        sources = (_format_of(path) or _LAWS).load(path)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}:{lines[-1]}" if lines else path
        raise InputError(f"cannot load {place}: {type(error).__name__}: {error}") from None
    return {each.name: each for each in sources}


def load_catalog(roots: Iterable[Path] = ()) -> dict[str, CaseSource]:
    """The built-in sources and those under `roots`, by name."""
    catalog: dict[str, CaseSource] = {}
    for path in law_files([CASES, *roots]):
        for name, each in load_file(path).items():
            if name in catalog:
                raise InputError(f"{path} and {catalog[name].file} both declare {name}; rename one")
            catalog[name] = each
    return catalog
