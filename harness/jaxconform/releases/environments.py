"""A cached virtual environment for each release, built by uv."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.privacy import anonymize
from jaxconform.releases.index import find_uv, uv_environment
from jaxconform.text import first_line

_HARNESS_NEEDS = ("absl-py", "filelock", "flatbuffers", "packaging", "pytest>=8.2", "pytest-xdist>=3.6")
# Every release from 0.4.31 on has wheels for 3.12.
_PYTHONS = ("3.12", "3.13", "3.11", "3.14")
_FINISHED = "finished"


class CannotInstall(Exception):
    pass


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jaxconform")


def requirements(release: Version) -> list[str]:
    """Some releases have no jaxlib of their own number, and old ones fail with a much newer NumPy."""
    numpy = "numpy<2.2" if release < Version("0.5") else "numpy<2.3" if release < Version("0.7") else "numpy"
    return [f"jax=={release}", f"jaxlib<={release}", numpy]


def megabytes(folder: Path) -> int:
    """uv links the files that environments share, so each is counted once."""
    found = (path.lstat() for path in folder.rglob("*"))
    return sum({each.st_ino: each.st_size for each in found}.values()) >> 20


def _pythons() -> Iterator[str]:
    """Requests for uv. It does not see the interpreters that pyenv has but has not selected."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for version in _PYTHONS:
        yield str(max(pyenv.glob(f"versions/{version}.*/bin/python"), default=version))


class Environments:
    def __init__(
        self,
        cache: Path,
        index: str,
        extras: Sequence[str],
        progress: Callable[[str], None],
        nightly_index: str | None = None,
    ) -> None:
        """An empty `index` leaves the choice to uv's own configuration."""
        self._uv = find_uv()
        self._cache = cache.absolute()
        self._extras = extras
        self._progress = progress
        self._env = {**uv_environment(index, nightly_index), "UV_COMPILE_BYTECODE": "1"}
        try:
            self._cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the cache folder {cache}: {error.strerror}") from None

    def python(self, release: Version) -> Path:
        packages = [*requirements(release), *_HARNESS_NEEDS]
        packages += [each.replace("{release}", str(release)) for each in self._extras]
        folder = self._cache / f"jax-{release}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"
        python = folder / "bin" / "python"
        with FileLock(f"{folder}.lock"):
            # The mark is written last, so what an interruption leaves is built again, not used.
            if not ((folder / _FINISHED).exists() and python.exists()):
                self._progress(f"{release}: building an environment in {self._cache}")
                try:
                    self._build(folder, packages)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                (folder / _FINISHED).touch()
        return python

    def _build(self, folder: Path, packages: list[str]) -> None:
        python = str(folder / "bin" / "python")
        reasons = []
        for request in _pythons():
            shutil.rmtree(folder, ignore_errors=True)
            if self._failure(*self._uv, "venv", "--no-project", "--python", request, str(folder)):
                continue
            reason = self._failure(
                *self._uv, "pip", "install", "--quiet", "--python", python, "--", *packages
            )
            if not (reason := reason or self._failure(python, "-P", "-c", "import jax")):
                return
            reasons.append(reason)
        raise CannotInstall(reasons[0] if reasons else f"uv finds none of Python {', '.join(_PYTHONS)}")

    def _failure(self, *command: str) -> str | None:
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, errors="replace")
        return (
            anonymize(first_line(done.stderr[-400:], 400), os.environ) or "no message"
            if done.returncode
            else None
        )
