"""Measures what the suite costs, in cold starts of JAX. It needs Linux and an idle machine.

python benchmarks/cost.py [FIGURE ...]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT / "harness"))

from jaxconform.declare.catalog import load_catalog
from jaxconform.declare.dependent import resolve
from jaxconform.execute.environment import base_environment
from jaxconform.flags import Settings
from jaxconform.model import Backend
from jaxconform.report.results import Run
from jaxconform.report.results_file import read_run
from jaxconform.sample.plan import find_case

COLD_START = "import jax; jax.jit(lambda x: x + 1)(1.0).block_until_ready()"
ONE_CASE = (
    "prng/all_gather_moves_keys_like_their_data[cpu-mapper:pmap-impl:threefry2x32-devices:2-tiled:True]"
)


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Of the process and all its descendants. Each is waited for by its parent, so none is missed."""
    wall: float
    peak_bytes: int


def tree_memory(pid: int | str) -> int:
    """The proportional set size of a process and its descendants, so pages shared by forks count once."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [
            c for task in Path(f"/proc/{pid}/task").glob("*/children") for c in task.read_text().split()
        ]
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:")) + sum(
        map(tree_memory, children)
    )


def measure(*arguments: str, env: dict[str, str] | None = None) -> Cost:
    started, peak, polls = time.monotonic(), 0, 0
    process = subprocess.Popen([sys.executable, *arguments], cwd=CHECKOUT, env=env, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(0.02)
        if (polls := polls + 1) % 25 == 0:
            peak = max(peak, tree_memory(process.pid))
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"{' '.join(arguments[:6])} failed, so its cost would mean nothing")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, time.monotonic() - started, peak)


@cache
def suite(*flags: str) -> tuple[Cost, Run]:
    with tempfile.TemporaryDirectory() as folder:
        usual = ("-pno:cacheprovider", "--strict_known", f"--report_dir={folder}")
        cost = measure("-m", "pytest", *usual, *flags)
        return cost, read_run(Path(folder))


@cache
def cold_start() -> float:
    env = {**os.environ, "JAX_PLATFORMS": "cpu"}
    return statistics.median(measure("-c", COLD_START, env=env).cpu for _ in range(7))


def in_cold_starts(seconds: float) -> str:
    return f"{seconds / cold_start():.1f} cold starts"


def default() -> None:
    cost, run = suite()
    print(f"Default: {in_cold_starts(cost.cpu)}, {len(run.cases)} cases, peak {cost.peak_bytes / 1e9:.2f} GB")
    by_kind, by_law = Counter[str](), Counter[str]()
    for result in run.cases:
        by_kind["corpus" if result.law.startswith("corpus/") else result.isolation] += result.cpu_seconds
        by_law[result.law] += result.cpu_seconds
    by_kind["starting processes, and the harness"] = cost.cpu - by_kind.total()
    for name, seconds in [*by_kind.most_common(), *by_law.most_common(15)]:
        print(f"  {seconds / cold_start():6.1f}  {name}")


def skip_slow() -> None:
    print(f"With --skip-slow: {suite('--skip-slow')[0].cpu / suite()[0].cpu:.2f} of the default run")


def bare_loop(file: str) -> None:
    """Calls the laws of these ids one after another, with no harness."""
    from jaxconform.kit.settings import configured

    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Laws make JAX warn and log, which the harness hides too.
    catalog = load_catalog()
    for case_id in Path(file).read_text().split():
        case = find_case(case_id, catalog, [Backend("cpu", "cpu", 8)])
        law = catalog[case.law]
        with configured(**resolve(law.config, case.params)):
            assert law.function is not None
            law.function(**law.arguments(case))


def warm() -> None:
    """Every third warm case that passes. The harness's own start counts against it."""
    wanted = ("warm", "passed", "cpu")
    kept = [r.id for r in suite()[1].cases if (r.isolation, r.outcome, r.backend) == wanted][::3]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ids").write_text("\n".join(kept))
        Path(folder, "flags").write_text("".join(f"--case={each}\n" for each in kept))
        bare = measure(__file__, f"--bare_loop={folder}/ids", env=base_environment(os.environ, Settings()))
        harness = suite(f"--flagfile={folder}/flags")[0]
    print(f"{len(kept)} warm cases under the harness: {harness.cpu / bare.cpu:.2f} times a bare loop")


def one_case() -> None:
    print(f"One case: {in_cold_starts(suite(f'--case={ONE_CASE}')[0].cpu)}")


def parallel() -> None:
    serial, two = suite()[0], suite("-n2")[0]
    print(
        f"-n 2: {two.wall / serial.wall:.2f} of the serial wall time; "
        f"serial keeps {serial.cpu / serial.wall:.2f} cores busy"
    )


def tenfold() -> None:
    """Every point of every law is under twice the default run, so the small run is a tenth of it."""
    (base, few), (more, many) = suite("--shard=1/10"), suite()
    print(
        f"Against one shard of ten: {len(many.cases) / len(few.cases):.1f} times the cases, "
        f"{more.cpu / base.cpu:.1f} times the cost, "
        f"peak {base.peak_bytes / 1e9:.2f} then {more.peak_bytes / 1e9:.2f} GB"
    )


FIGURES: dict[str, Callable[[], None]] = {
    f.__name__: f for f in (default, skip_slow, warm, one_case, parallel, tenfold)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "figures", nargs="*", metavar="FIGURE", help=f"some of {', '.join(FIGURES)}; default: all"
    )
    parser.add_argument("--bare_loop", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.bare_loop:
        return bare_loop(arguments.bare_loop)
    if unknown := set(arguments.figures) - FIGURES.keys():
        parser.error(f"there is no figure {min(unknown)}")
    print(f"One cold start: {cold_start():.2f} s of CPU")
    for name in arguments.figures or FIGURES:
        FIGURES[name]()


if __name__ == "__main__":
    main()
