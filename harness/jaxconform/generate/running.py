"""Running a program's script in a process that goes on to run others. Only this module touches JAX."""

import contextlib
import functools
import os
import pkgutil
import runpy
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from jaxconform.generate.refusals import BACKWARD, reason_for
from jaxconform.generate.script import Script

_FILE_NAME = "repro.py"
# The model assumes these defaults, which a user's environment may change.
_ASSUMED = {
    "jax_enable_x64": False,
    "jax_default_prng_impl": "threefry2x32",
    "jax_numpy_rank_promotion": "allow",
    "jax_numpy_dtype_promotion": "standard",
    "jax_transfer_guard": "allow",
}


class Refused(Exception):
    """JAX declined the program on purpose. The message is the reason."""


class ProgramRaised(Exception):
    """JAX raised an error. The message ends with the function that did, since many say little."""


@functools.cache
def has(name: str) -> bool:
    """Whether the JAX under test has this dotted name."""
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@contextlib.contextmanager
def _restoring(script: Script) -> Iterator[None]:
    import jax
    from jax.experimental.compilation_cache import compilation_cache

    from jaxconform.kit.settings import configured

    uses_cache = "jax_compilation_cache_dir" in script.text
    touched = [*script.options, *["jax_compilation_cache_dir"] * uses_cache]
    options = {name: jax.config.values[name] for name in touched if name in jax.config.values}
    assumed = {
        name: value for name, value in _ASSUMED.items() if jax.config.values[name] not in (value, None)
    }
    if has("jax.typeof"):
        assumed["jax_threefry_partitionable"] = True
    arguments = sys.argv
    try:
        with (
            configured(**options | assumed),
            warnings.catch_warnings(action="ignore"),
            mock.patch.dict(os.environ),
        ):
            for name in _ASSUMED:  # The script may start a second process.
                os.environ.pop(name.upper(), None)
            if uses_cache:
                compilation_cache.reset_cache()
            yield
    finally:
        sys.argv = arguments
        if uses_cache:
            compilation_cache.reset_cache()


def _raiser(error: BaseException) -> str:
    """The innermost function of JAX or of the script."""
    frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    ours = [
        code
        for code in frames
        if ("/jax/" in code.co_filename or code.co_filename.endswith(_FILE_NAME))
        and not code.co_filename.endswith("traceback_util.py")
    ]
    if not ours or ours[-1].co_filename.endswith(_FILE_NAME):
        return "script"
    backward = BACKWARD if any(code.co_name.startswith("backward_pass") for code in ours) else ""
    return backward + next(code.co_name for code in reversed(ours) if not code.co_name.startswith("<"))


def run_script(script: Script) -> list[object]:
    """Returns its variables. Raises `AssertionError` if an oracle fails, `Refused` or `ProgramRaised`."""
    from jaxconform.kit.settings import configured

    with (
        tempfile.TemporaryDirectory() as folder,
        _restoring(script),
        configured(jax_traceback_filtering="off"),
    ):
        path = Path(folder, _FILE_NAME)
        path.write_text(script.text, encoding="utf-8")
        sys.argv, before, tempfile.tempdir = [str(path)], tempfile.tempdir, folder
        try:
            return list(runpy.run_path(str(path), run_name="__main__").values())
        except Exception as error:
            raiser = _raiser(error)
            if isinstance(error, AssertionError) and raiser == "script":
                raise
            message = f"{type(error).__name__}: {error} [in {raiser}]"
            if reason := reason_for(message):
                raise Refused(reason) from error
            raise ProgramRaised(message) from error
        finally:
            tempfile.tempdir = before
