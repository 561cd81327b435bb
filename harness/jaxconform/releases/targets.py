"""Running a case, a script or the whole suite with one release's interpreter."""

import enum
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.execute.commands import run_command
from jaxconform.explain.logs import telling_line
from jaxconform.explain.matching import looks_like
from jaxconform.ids import is_id, label
from jaxconform.judge.symptom import signature
from jaxconform.ledger.entries import Ledger
from jaxconform.locations import PACKAGE
from jaxconform.model import Outcome, Result, Run
from jaxconform.privacy import redact
from jaxconform.releases.environments import CannotInstall
from jaxconform.report.bugs import script_of
from jaxconform.report.folder import write_reports
from jaxconform.report.results_file import read_run
from jaxconform.text import clean, first_line

_CANNOT_TELL = (77, 125)


class Answer(enum.StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "cannot tell"


@dataclass(frozen=True)
class Finding:
    answer: Answer
    reason: str = ""
    run: Run | None = None
    symptom: str = ""
    """Equal for two failures of the same kind."""
    likeness: str = ""
    """A sentence that names the known bugs that it looks like."""

    def __str__(self) -> str:
        text = f"{self.answer} ({first_line(self.reason)})" if self.reason else self.answer
        return f"{text} {self.likeness}".rstrip()


class HasInterpreters(Protocol):
    def python(self, release: Version) -> Path: ...


def _missing_package(output: str) -> str | None:
    """A module that JAX itself lacks is a finding about the release."""
    match = re.fullmatch(r"ModuleNotFoundError: No module named '(\w+)'", telling_line(output))
    return match[1] if match and match[1] not in ("jax", "jaxlib") else None


def _environment(*paths: Path | None) -> dict[str, str]:
    # With this variable, Python would skip a script's assertions.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONOPTIMIZE"}
    if first := [str(path) for path in paths if path]:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*first, env.get("PYTHONPATH")]))
    return env


class Target:
    """A case id, a bug's name, the path of a script, or None for the suite."""

    def __init__(
        self, text: str | None, flags: Sequence[str], timeout: float, ledger: Ledger | None = None
    ) -> None:
        self._script = None
        if text is not None:
            self._script = Path(text).absolute() if os.path.isfile(text) else script_of(text)
        if text is not None and not self._script and not is_id(text):
            raise InputError(
                f"{text} is neither a file, nor a bug with a script, nor a case id, "
                "which reads AREA/LAW[BACKEND-AXIS:VALUE-...]"
            )
        self._case = None if self._script else text
        self._flags = flags
        self._timeout = timeout
        self._ledger = ledger or Ledger([])

    def probe(
        self, release: Version, environments: HasInterpreters, folder: Path, source: Path | None = None
    ) -> Finding:
        """Leaves the usual three reports in `folder`, if the release could be run.

        `source` is a folder with a jax package to use in place of the release's own.
        """
        (folder / "results.json").unlink(missing_ok=True)
        try:
            python = str(environments.python(release))
        except CannotInstall as error:
            return Finding(Answer.UNKNOWN, f"cannot be installed: {error}")
        if self._script:
            return self._run_script(python, release, folder, source)
        return self._run_suite(python, folder, source)

    def _run_script(self, python: str, release: Version, folder: Path, source: Path | None) -> Finding:
        assert self._script is not None
        ended = run_command([python, str(self._script)], _environment(source), self._timeout)
        code, output = ended.code, redact(ended.output, os.environ)
        answer = Answer.GOOD if code == 0 else Answer.UNKNOWN if code in _CANNOT_TELL else Answer.BAD
        ending = f"Timeout after {self._timeout:g} s" if code is None else ended.how
        reason = "" if code == 0 else clean(f"{ending}: {telling_line(output)}".rstrip(": "))
        if code == 1 and (package := _missing_package(output)):
            answer, reason = Answer.UNKNOWN, f"{package} is not installed there; add it with --with={package}"
        likeness = (
            looks_like(f"{output}\n{ending}", self._ledger, str(release)) if answer is Answer.BAD else ""
        )
        outcome = {Answer.GOOD: Outcome.PASSED, Answer.BAD: Outcome.FAILED}.get(answer, Outcome.UNSUPPORTED)
        law, seconds = f"script/{label(self._script.stem)}", round(ended.seconds, 3)
        result = Result(
            f"{law}[default]",
            law,
            "default",
            outcome,
            None,
            reason,
            seconds,
            details=clean(output),
            note=likeness,
        )
        run = Run({"jax": str(release), "backends": {}}, [result], command=["python", str(self._script)])
        write_reports(run, folder)
        # A crash or a hang has no line of its own, just whatever the script printed last.
        symptom = signature(reason) if code and code > 0 else ending
        return Finding(answer, reason, run, symptom, likeness)

    def _run_suite(self, python: str, folder: Path, source: Path | None) -> Finding:
        selection = [f"--case={self._case}", "--no_confirm", "-n0"] if self._case else []
        command = [python, "-P", "-m", "jaxconform", "run", "-pno:cacheprovider", *self._flags, *selection]
        with tempfile.TemporaryDirectory() as path:
            # The package alone goes on the path. Its own site-packages would bring another JAX.
            Path(path, "jaxconform").symlink_to(PACKAGE)
            ended = run_command([*command, f"--report_dir={folder}"], _environment(Path(path), source), None)
        if not (folder / "results.json").exists():
            return Finding(Answer.UNKNOWN, telling_line(ended.output))
        run = read_run(folder)
        if not run.environment["backends"] and not run.cases:
            return Finding(Answer.UNKNOWN, " ".join(run.problems))
        if not self._case or not run.cases:
            counts = ", ".join(f"{count} {outcome}" for outcome, count in run.counts().items())
            answer = Answer.GOOD if run.passed else Answer.BAD if run.cases else Answer.UNKNOWN
            return Finding(answer, " ".join([counts, *run.problems]), run)
        result = run.cases[0]
        if all(part.outcome in (Outcome.PASSED, Outcome.FIXED) for part in result.parts):
            return Finding(Answer.GOOD, run=run)
        unknown = result.outcome in (Outcome.UNSUPPORTED, Outcome.ERROR)
        likeness = looks_like(result.message, self._ledger, run.release, result.details)
        return Finding(
            Answer.UNKNOWN if unknown else Answer.BAD,
            f"{result.outcome}: {result.message}",
            run,
            signature(result.message, result.kind),
            f"It is {result.bug}." if result.outcome is Outcome.KNOWN else likeness,
        )
