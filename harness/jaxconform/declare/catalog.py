"""Finding and loading the sources of cases. Loading imports JAX, so it belongs in a child process."""

import functools
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxconform.declare.corpus import read_script
from jaxconform.declare.law import CORPUS, Law
from jaxconform.declare.law_file import apparent_names, import_laws, looks_like_laws
from jaxconform.declare.source import CaseSource
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.errors import InputError
from jaxconform.locations import CASES, GENERATED


def _refuse(error: OSError) -> None:
    raise InputError(f"cannot look for laws in {error.filename}: {error.strerror}")


def _files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield from [root] if root.exists() else []
        return
    seen = set()
    for folder, children, names in os.walk(root, onerror=_refuse, followlinks=True):
        seen.add(Path(folder).resolve())
        children[:] = sorted(
            child
            for child in children
            if not child.startswith((".", "__"))
            and not Path(folder, child, "pyvenv.cfg").exists()
            and Path(folder, child).resolve() not in seen
        )
        yield from (Path(folder, name) for name in sorted(names))


def _load_programs(path: Path) -> list[CaseSource]:
    # The grammar is slow to import, and a cold child that runs a law has no use for it.
    from jaxconform.declare.programs import Programs

    return [Programs(path)]


@dataclass(frozen=True)
class _Format:
    """A kind of file that holds sources of cases."""

    suffix: str
    recognises: Callable[[Path], object]
    load: Callable[[Path], Sequence[CaseSource]]


def _is_script(path: Path) -> bool:
    return path.parent.name == CORPUS and not path.name.startswith("_")


_LAWS = _Format(".py", looks_like_laws, import_laws)
_FORMATS = (
    _Format(".py", _is_script, lambda path: [read_script(path)]),
    _LAWS,
    _Format(".jsonl", lambda path: path == GENERATED, _load_programs),
)


def _format_of(path: Path) -> _Format | None:
    try:
        return next((each for each in _FORMATS if path.suffix == each.suffix and each.recognises(path)), None)
    except OSError:
        return _LAWS  # Such as a broken link. Loading it will say so.


def law_files(roots: Iterable[Path]) -> list[Path]:
    """The files under these paths that hold sources of cases, found without importing anything."""
    files = (
        path.resolve()
        for root in roots
        for path in _files(root)
        if (path.is_file() or not path.exists()) and not path.name.startswith(".")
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


def sources_in(path: Path) -> dict[str, CaseSource]:
    """Like `load_file`, but a file that cannot load gives an `Unrunnable` for each law in its text."""
    try:
        return load_file(path)
    except InputError as error:
        names = ([] if _is_script(path) else apparent_names(path)) or [path.stem]
        return {each.name: each for each in (Unrunnable.named(name, path, str(error)) for name in names)}


def _is_same_law(first: CaseSource, second: CaseSource) -> bool:
    """One file may import a law from another."""
    if not (isinstance(first, Law) and first.function and isinstance(second, Law) and second.function):
        return False
    places = {
        (code.co_filename, code.co_firstlineno)
        for code in (first.function.__code__, second.function.__code__)
    }
    return len(places) == 1 and first.axes == second.axes


def load_catalog(roots: Iterable[Path] = ()) -> dict[str, CaseSource]:
    """The built-in sources and those under `roots`, by name."""
    catalog: dict[str, CaseSource] = {}
    for path in law_files([CASES, *roots]):
        for name, each in sources_in(path).items():
            if name in catalog and not _is_same_law(catalog[name], each):
                raise InputError(f"{path} and {catalog[name].file} both declare {name}; rename one")
            catalog[name] = each
    return catalog
