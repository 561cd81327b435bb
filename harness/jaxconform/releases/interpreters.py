"""The interpreter for each release: one that the user already has, or else one that uv builds."""

import functools
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.explain.logs import telling_line
from jaxconform.releases.environments import Environments, megabytes
from jaxconform.releases.index import index_for_uv, list_releases, parse_release


def names_environment(text: str) -> bool:
    return os.sep in text or (not text[:1].isdigit() and os.path.exists(text))


class Interpreters:
    def __init__(
        self, cache: Path, extras: Sequence[str], nightly_index: str | None, progress: Callable[[str], None]
    ) -> None:
        self._cache = cache
        self._extras = extras
        self._nightly_index = nightly_index
        self._progress = progress
        self.existing: dict[Version, Path] = {}

    @functools.cached_property
    def _index(self) -> str:
        return index_for_uv(os.environ)

    @functools.cached_property
    def _built(self) -> Environments:
        """Only now is uv needed."""
        return Environments(self._cache, self._index, self._extras, self._progress, self._nightly_index)

    def release_of(self, text: str) -> Version:
        """A release number, or the path of an environment or of its Python, which is left as it is."""
        if not names_environment(text):
            return parse_release(text)
        path = Path(text).expanduser().absolute()
        python = path / "bin" / "python" if path.is_dir() else path
        command = [str(python), "-P", "-c", "import jax; print(jax.__version__)"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{text} is no environment whose Python runs: {error}") from None
        if done.returncode or not done.stdout.strip():
            raise InputError(f"the environment {text} cannot import JAX: {telling_line(done.stderr)}")
        release = parse_release(done.stdout.split()[-1])
        if self.existing.get(release, python) != python:
            # Two environments may differ in a plugin alone.
            release = Version(f"{release.public}+env{len(self.existing) + 1}")
        self.existing[release] = python
        self._progress(f"{release}: is {text}")
        return release

    def offered(self, low: Version, high: Version | None) -> list[Version]:
        high = high and Version(high.public)
        return list_releases(self._index, Version(low.public), high, self._nightly_index)

    def python(self, release: Version) -> Path:
        return self.existing.get(release) or self._built.python(release)

    def show_disk(self) -> None:
        if "_built" in vars(self):
            self._progress(
                f"The environments in {self._cache} take {megabytes(self._cache)} MB. It is safe to delete."
            )
