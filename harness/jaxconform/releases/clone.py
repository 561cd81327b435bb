"""A local clone of JAX. It is only read: each commit's package is written out elsewhere."""

import datetime
import os
import re
import subprocess
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.text import clean, first_line

# JAX refuses a jaxlib that is older than its own release, though its commits are written to work with one.
_VERSION_CHECK = {
    "jax_version=jax_version.__version__": "jax_version='9999'",
    "jax_version=jax.version.__version__": "jax_version='9999'",
    "minimum_jaxlib_version=jax_version._minimum_jaxlib_version": "minimum_jaxlib_version='0'",
    "minimum_jaxlib_version=jax.version._minimum_jaxlib_version": "minimum_jaxlib_version='0'",
}


class Clone:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        if self._ask("rev-parse", "--verify", "HEAD:jax/version.py") is None:
            raise InputError(f"--repo={path} is not a clone of JAX; get one with git clone")

    def _run(self, *arguments: str, **env: str) -> subprocess.CompletedProcess[str]:
        command = ["git", "-C", str(self._path), *arguments]
        try:
            return subprocess.run(
                command, env={**os.environ, **env}, capture_output=True, text=True, errors="replace"
            )
        except FileNotFoundError:
            raise InputError("--repo needs git, which is not installed") from None

    def _ask(self, *arguments: str) -> str | None:
        done = self._run(*arguments)
        return None if done.returncode else done.stdout.strip()

    def _git(self, *arguments: str, **env: str) -> str:
        done = self._run(*arguments, **env)
        if done.returncode:
            reason = first_line(done.stderr) or "is the clone shallow?"
            raise InputError(f"git {arguments[0]} fails in {self._path}: {reason}")
        return done.stdout.strip()

    def commit_of(self, release: Version, later: bool) -> str:
        """A nightly has only a date, so the commit is taken a day to the `later` side, or to the earlier."""
        if release.dev and len(str(release.dev)) == 8:
            day = datetime.datetime.strptime(str(release.dev), "%Y%m%d") + datetime.timedelta(
                1 if later else -1
            )
            found = self._ask("rev-list", "-1", "--first-parent", f"--before={day.isoformat()}Z", "HEAD")
        else:
            found = self._ask("rev-parse", "--verify", f"jax-v{release.public}^{{commit}}")
        if not found:
            raise InputError(
                f"the clone {self._path} has no commit for JAX {release}; run git fetch --tags there"
            )
        return found

    def common_ancestor(self, first: str, second: str) -> str:
        return self._git("merge-base", first, second)

    def between(self, before: list[str], after: str) -> list[str]:
        """The commits before `after` that may still hold the change. The first one halves them best."""
        lines = self._git("rev-list", "--bisect-all", after, "--not", *before).splitlines()
        return [commit for line in lines if (commit := line.split()[0]) != after]

    def describe(self, commit: str) -> str:
        return clean(self._git("log", "-1", "--format=%H %cs %s", commit))

    def authors(self, first: str, last: str, file: str) -> dict[int, str]:
        """The commit that wrote each line of a file of `last`, if that came after `first`."""
        listing = self._ask("blame", "-l", "-s", "-w", f"{first}..{last}", "--", file) or ""
        commits = (line.partition(" ")[0] for line in listing.split("\n"))
        return {number: commit for number, commit in enumerate(commits, 1) if len(commit.lstrip("^")) == 40}

    def changes_jaxlib(self, commit: str) -> bool:
        return bool(self._git("diff-tree", "--name-only", "--no-commit-id", commit, "--", "jaxlib"))

    def parent(self, commit: str) -> str:
        return self._git("rev-parse", f"{commit}^")

    def xla_commit(self, commit: str) -> str | None:
        pinned = self._ask("grep", "-h", "XLA_COMMIT =", commit, "--", "third_party/xla")
        match = re.search(r'"([0-9a-f]{40})"', pinned or "")
        return match[1] if match else None

    def write_package(self, commit: str, folder: Path) -> None:
        """Only the files that differ from the last call are written, so the others keep their bytecode."""
        (folder / "jax").mkdir(parents=True, exist_ok=True)
        places = {
            "GIT_DIR": self._git("rev-parse", "--absolute-git-dir"),
            "GIT_INDEX_FILE": str(folder / "index"),
            "GIT_WORK_TREE": str(folder / "jax"),
        }
        self._git("read-tree", "-u", "--reset", "--no-sparse-checkout", f"{commit}:jax", **places)
        if (loader := folder / "jax/_src/lib/__init__.py").exists():
            text = loader.read_text(encoding="utf-8")
            for check, relaxed in _VERSION_CHECK.items():
                text = text.replace(check, relaxed)
            loader.write_text(text, encoding="utf-8")
