"""Running a user's script, or a cut-down form of it, in a child process.

A script with statements taken out may compute other paths than its author meant, so Python is kept from
changing files outside the child's own temporary folder, and from starting programs.
"""

import ast
import contextlib
import dataclasses
import hashlib
import os
import sys
import tempfile
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from jaxconform.child import runner
from jaxconform.model import Attempt

_LITERAL_LIMIT = 300
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.rename", "os.link"), 2),
}
"""Python's audit events, with how many paths each begins with."""
_STARTS = ("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen")


@dataclass(frozen=True)
class Trial:
    attempt: Attempt
    check: str = ""
    """The statement of the script that found a value wrong, with a digest of the values that it names."""
    uses_jax: bool = False
    refused_line: int | None = None
    """Where the script tried to reach outside its folder."""
    literals: dict[str, str] = field(default_factory=dict)
    """For the script's variables at the failure, source text that gives their shapes."""


class _Refused(PermissionError):
    pass


def _confine(*folders: Path) -> None:
    allowed = ("/dev/", *(f"{folder}{os.sep}" for folder in folders))

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and arguments[2] & _WRITING
        for path in arguments[: 1 if writes else _CHANGES.get(event, 0)]:
            real = "" if isinstance(path, int) else os.path.realpath(os.fsdecode(path))
            if real and not f"{real}{os.sep}".startswith(allowed):
                raise _Refused(f"repro does not let a script change {real}")
        if event in _STARTS and _by_script():
            raise _Refused("repro does not let a script start another program")

    sys.dont_write_bytecode = True
    sys.addaudithook(hook)


def _by_script() -> bool:
    """Libraries run programs as they are imported, to find their own parts."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
    return not any(file.startswith("<frozen importlib") for file in files)


def _digest(frame: FrameType, statement: ast.AST) -> str:
    import jax
    import numpy as np

    total, scope = hashlib.sha256(), {**frame.f_globals, **frame.f_locals}
    for name in sorted(
        {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} & scope.keys()
    ):
        for leaf in jax.tree_util.tree_leaves(scope[name]):
            if isinstance(leaf, jax.Array | np.ndarray | np.generic | int | float | str):
                try:
                    total.update(np.asarray(leaf).tobytes())
                except (TypeError, RuntimeError):  # A typed key, or a deleted array.
                    continue
    return total.hexdigest()


def _literal(value: object) -> str:
    """Raises TypeError for anything but plain data and arrays of numbers."""
    if type(value) is dict:
        return "{" + ", ".join(f"{_literal(key)}: {_literal(each)}" for key, each in value.items()) + "}"
    if type(value) is list:
        return "[" + ", ".join(map(_literal, value)) + "]"
    if type(value) is tuple:
        return "(" + "".join(f"{_literal(each)}, " for each in value) + ")"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    shape, dtype = getattr(value, "shape", None), str(getattr(value, "dtype", ""))
    if not isinstance(shape, tuple) or not dtype.isalnum():
        raise TypeError
    return f"jax.numpy.ones({shape})" if dtype == "float32" else f"jax.numpy.ones({shape}, {dtype!r})"


def _literals(frames: list[FrameType]) -> dict[str, str]:
    found = {}
    for name, value in (pair for frame in reversed(frames) for pair in frame.f_locals.items()):
        with contextlib.suppress(Exception):
            if len(text := _literal(value)) <= _LITERAL_LIMIT:
                found[name] = text
    return found


def _check(frame: FrameType, line: int, text: str) -> str:
    """Any program can be made to fail an assertion, so a smaller one must fail it with the same values."""
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt))
    around = [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)]
    statement: ast.AST = around[-1]
    if not isinstance(statement, ast.Assert) and isinstance(guard := around[-2:][0], ast.If):
        statement = statement if "__main__" in ast.unparse(guard.test) else guard.test
    return f"{ast.unparse(statement)} {_digest(frame, statement)}"


def run_candidate(text: str, home: Path, inputs: Path | None, cache: Path | None) -> Trial:
    """`home` holds the script's own modules. The working folder is new, with links to what `inputs` holds.

    With `cache`, one try does not compile again what an earlier one did.
    """
    folder = Path(tempfile.gettempdir()).resolve()
    work = Path(tempfile.mkdtemp()).resolve()
    for entry in inputs.iterdir() if inputs else ():
        (work / entry.name).symlink_to(entry)
    path = Path(tempfile.mkdtemp(), "repro.py")
    path.write_text(text, encoding="utf-8")
    os.chdir(work)
    sys.path.insert(0, str(home))
    if cache:
        sys.modules["jax"].config.update("jax_compilation_cache_dir", str(cache))
        sys.modules["jax"].config.update("jax_persistent_cache_min_compile_time_secs", 0)
    _confine(folder, *([cache.resolve()] if cache else []))
    errors: list[BaseException] = []
    attempt = runner.run_file(path, errors.append)
    trial = Trial(attempt, uses_jax="jax" in sys.modules)
    frames = traceback.walk_tb(errors[0].__traceback__ if errors else None)
    own = [(frame, line) for frame, line in frames if frame.f_code.co_filename == str(path)]
    if not own:
        return trial
    if isinstance(errors[0], _Refused):
        return dataclasses.replace(trial, refused_line=own[-1][1])
    if trial.uses_jax and not attempt.place and isinstance(errors[0], AssertionError | SystemExit):
        return dataclasses.replace(trial, check=_check(*own[-1], text))
    return dataclasses.replace(trial, literals=_literals([frame for frame, _ in own]))
