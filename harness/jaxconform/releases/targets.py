"""Running a case, a script or the whole suite with one release's interpreter."""

import contextlib
import enum
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.ids import is_id, label
from jaxconform.locations import PACKAGE
from jaxconform.model import Outcome, Result, Run
from jaxconform.privacy import redact
from jaxconform.releases.environments import CannotInstall, Environments
from jaxconform.report.folder import write_reports
from jaxconform.report.results_file import read_run
from jaxconform.text import first_line, read_ends

_CANNOT_TELL = (77, 125)
_GRACE_SECONDS = 15


class Answer(enum.StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "cannot tell"


@dataclass(frozen=True)
class Finding:
    answer: Answer
    reason: str = ""
    run: Run | None = None

    def __str__(self) -> str:
        return f"{self.answer} ({first_line(self.reason)})" if self.reason else self.answer


def _call(command: Sequence[str], env: Mapping[str, str], timeout: float | None) -> tuple[int | None, str]:
    """The exit code, or None after a timeout, and the output. Nothing that the command started survives."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        code = None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(timeout)
        except KeyboardInterrupt:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            raise
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return code, read_ends(Path(log.name))


def _telling_line(output: str) -> str:
    """JAX ends its tracebacks with a line of boilerplate, so an exception's own line is preferred."""
    lines = [line for line in output.split("\n") if line.strip()]
    errors = [line for line in lines if line.partition(":")[0].endswith(("Error", "Exception", "ERROR"))]
    return (errors or lines or [""])[-1]


def _missing_package(output: str) -> str | None:
    """A module that JAX itself lacks is a finding about the release."""
    match = re.fullmatch(r"ModuleNotFoundError: No module named '(\w+)'", _telling_line(output))
    return match[1] if match and match[1] not in ("jax", "jaxlib") else None


class Target:
    """A case id, the path of a script, or None for the suite."""

    def __init__(self, text: str | None, flags: Sequence[str], timeout: float) -> None:
        self._script = Path(text).absolute() if text is not None and Path(text).is_file() else None
        if text is not None and not self._script and not is_id(text):
            raise InputError(
                f"{text} is neither a file nor a case id, which reads AREA/LAW[BACKEND-AXIS:VALUE-...]"
            )
        self._case = None if self._script else text
        self._flags = flags
        self._timeout = timeout

    def probe(self, release: Version, environments: Environments, folder: Path) -> Finding:
        """Leaves the usual three reports in `folder`, if the release could be run."""
        (folder / "results.json").unlink(missing_ok=True)
        try:
            python = str(environments.python(release))
        except CannotInstall as error:
            return Finding(Answer.UNKNOWN, f"cannot be installed: {error}")
        return self._run_script(python, release, folder) if self._script else self._run_suite(python, folder)

    def _run_script(self, python: str, release: Version, folder: Path) -> Finding:
        assert self._script is not None
        started = time.monotonic()
        # With this variable, Python would skip the script's assertions.
        env = {name: value for name, value in os.environ.items() if name != "PYTHONOPTIMIZE"}
        code, output = _call([python, str(self._script)], env, self._timeout)
        output = redact(output, os.environ)
        answer = Answer.GOOD if code == 0 else Answer.UNKNOWN if code in _CANNOT_TELL else Answer.BAD
        ending = f"Timeout after {self._timeout:g} s" if code is None else f"exit status {code}"
        reason = "" if code == 0 else f"{ending}: {_telling_line(output)}".rstrip(": ")
        if code == 1 and (package := _missing_package(output)):
            answer, reason = Answer.UNKNOWN, f"{package} is not installed there; add it with --with={package}"
        outcome = {Answer.GOOD: Outcome.PASSED, Answer.BAD: Outcome.FAILED}.get(answer, Outcome.UNSUPPORTED)
        law = f"script/{label(self._script.stem)}"
        seconds = round(time.monotonic() - started, 3)
        result = Result(f"{law}[default]", law, "default", outcome, None, reason, seconds, details=output)
        run = Run({"jax": str(release), "backends": {}}, [result], command=["python", str(self._script)])
        write_reports(run, folder)
        return Finding(answer, reason, run)

    def _run_suite(self, python: str, folder: Path) -> Finding:
        selection = [f"--case={self._case}", "--no_confirm", "-n0"] if self._case else []
        command = [python, "-P", "-m", "jaxconform", "run", "-pno:cacheprovider", *self._flags, *selection]
        with tempfile.TemporaryDirectory() as path:
            # The package alone goes on the path. Its own site-packages would bring another JAX.
            Path(path, "jaxconform").symlink_to(PACKAGE)
            env = {
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, [path, os.environ.get("PYTHONPATH")])),
            }
            _, output = _call([*command, f"--report_dir={folder}"], env, None)
        if not (folder / "results.json").exists():
            return Finding(Answer.UNKNOWN, _telling_line(output))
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
        return Finding(Answer.UNKNOWN if unknown else Answer.BAD, f"{result.outcome}: {result.message}", run)
