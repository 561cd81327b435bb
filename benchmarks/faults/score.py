"""Plants each fault in JAX 0.10.2, runs the default suite against it, and prints which law catches it.

python benchmarks/faults/score.py [FILE_OR_FOLDER ...] [--scope every] [--releases RESULTS.json ...]

The faults are the tables of AREA/TOPIC.toml. A fault has a name that no other has, and these fields:

  what       the defect, in a sentence
  origin     the function of JAX, or the commit, that it was written from
  batch      the number of the set that it was written with, without sight of the laws
  caught_by  a law that catches it, which is tried first; absent if none does
  witness    a script that passes on a clean JAX and fails with the fault
  edits      each a `module`, a text to `find` there exactly once, and what to `replace` it with
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
AREAS = sorted({file.parent for file in HERE.glob("*/*.toml")})
sys.path.insert(0, str(CHECKOUT / "harness"))

from jaxconform.model import Outcome
from jaxconform.report.results import Run
from jaxconform.report.results_file import read_run


@dataclass(frozen=True)
class Fault:
    file: Path
    name: str
    witness: str = ""
    batch: int | None = None
    caught_by: str | None = None

    @property
    def area(self) -> str:
        return self.file.parent.name

    @property
    def env(self) -> dict[str, str]:
        path = os.pathsep.join(filter(None, [str(HERE / "site"), os.environ.get("PYTHONPATH")]))
        return {**os.environ, "PYTHONPATH": path, "JAXCONFORM_FAULT": f"{self.file}::{self.name}"}


def toml_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(path.rglob("*.toml")) if path.is_dir() else [path]


def read_faults(paths: Sequence[Path] = AREAS) -> Iterator[Fault]:
    for file in toml_files(paths):
        for name, table in tomllib.loads(file.read_text()).items():
            yield Fault(file.resolve(), name, table["witness"], table["batch"], table.get("caught_by"))


def run_suite(arguments: Sequence[str], env: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-pno:cacheprovider",
            "--no_confirm",
            f"--report_dir={folder}",
        ]
        done = subprocess.run([*command, *arguments], cwd=CHECKOUT, env=env, capture_output=True, text=True)
        if not Path(folder, "results.json").exists():
            sys.exit(f"the suite did not start: {done.stderr.strip()}")
        return read_run(Path(folder))


def catchers(fault: Fault, scope: str, workers: str) -> set[str]:
    """The laws with a `failed` case. An `error` fails a run too, but blames nothing, so it is no catch."""
    own, others = (f"--{flag}=^{fault.area}/" for flag in ("test_targets", "exclude_test_targets"))
    passes = {"area": [[own, "-x"]], "first": [[own, "-x"], [others, "-x"]], "every": [[]]}
    hinted = []
    if fault.caught_by and (scope == "first" or (scope == "area" and fault.caught_by.startswith(fault.area))):
        hinted = [[rf"--test_targets=^{fault.caught_by}\[", "-x"]]
    for arguments in [*hinted, *passes[scope]]:
        run = run_suite([f"-n{workers}", *arguments], fault.env)
        if Outcome.FAILED not in run.counts() and not run.complete:  # An error stopped it.
            run = run_suite([f"-n{workers}", *arguments[:1]], fault.env)
        if failed := {result.law for result in run.cases if result.outcome is Outcome.FAILED}:
            return failed
    return set()


def witness_problem(fault: Fault) -> str | None:
    """Each fault comes with a script that passes on a clean JAX and fails once the fault is planted."""
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=8", "JAX_PLATFORMS": "cpu"}

    def run(text: str, env: dict[str, str]) -> subprocess.CompletedProcess[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            (script := Path(folder, "witness.py")).write_text(text)
            return subprocess.run([sys.executable, script], env={**env, **flags}, capture_output=True)

    if run("import jax; jax.jit(lambda x: x + 1)(1)", fault.env).returncode:
        return "it breaks JAX outright"
    planted = run(fault.witness, fault.env)
    if run(fault.witness, dict(os.environ)).returncode or b"FaultError" in planted.stderr:
        return "its witness cannot run"
    return None if planted.returncode else "its witness does not see it"


def never_failed(caught: set[str], runs: Sequence[Run]) -> list[str]:
    broke = (Outcome.FAILED, Outcome.KNOWN, Outcome.DIFFERS)
    seen = caught | {result.law for run in runs for result in run.cases if result.outcome in broke}
    return sorted({law for run in runs for law in run.laws if not law.startswith("corpus/")} - seen)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="*", type=Path, default=AREAS)
    parser.add_argument("--only", default="", metavar="REGEX", help="plant the faults whose names match")
    parser.add_argument("--batch", type=int, metavar="N", help="plant the faults of this batch")
    parser.add_argument(
        "--scope",
        choices=["area", "first", "every"],
        default="first",
        help="stop at the first catch, in the fault's own area or in any; or find every law that catches it",
    )
    parser.add_argument(
        "--witnesses", action="store_true", help="only check that each fault changes behaviour"
    )
    parser.add_argument(
        "--no_baseline", action="store_true", help="trust that the suite passes with no fault"
    )
    parser.add_argument("--releases", nargs="*", type=Path, default=[], help="results of real releases")
    parser.add_argument("-n", dest="workers", default="0")
    arguments = parser.parse_args()
    faults = [fault for fault in read_faults(arguments.paths) if re.search(arguments.only, fault.name)]
    faults = [fault for fault in faults if arguments.batch in (None, fault.batch)]
    if not faults:
        parser.error("no fault is selected")
    if arguments.witnesses:
        problems = [f"{fault.name}: {problem}" for fault in faults if (problem := witness_problem(fault))]
        print(
            *problems, f"{len(faults) - len(problems)} of {len(faults)} faults have a sound witness", sep="\n"
        )
        return int(bool(problems))

    runs = [read_run(path) for path in arguments.releases]
    if not arguments.no_baseline:
        runs.append(run_suite([f"-n{arguments.workers}"], dict(os.environ)))
        if not runs[-1].passed:
            sys.exit("the suite fails with no fault planted, so a failure would prove nothing")
    caught = {}
    for fault in faults:
        caught[fault] = catchers(fault, arguments.scope, arguments.workers)
        place = f"{fault.area}/{fault.file.stem}/{fault.name}"
        print(f"{place}: {', '.join(sorted(caught[fault])) or 'SURVIVED'}", flush=True)
    if idle := never_failed(set().union(*caught.values()), runs):
        print(f"\n{len(idle)} laws that no fault and no given release made fail:", *idle, sep="\n  ")
    print(f"\nCaught {sum(map(bool, caught.values()))} of {len(faults)}")
    return int(not all(caught.values()))


if __name__ == "__main__":
    sys.exit(main())
