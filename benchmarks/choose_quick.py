"""Chooses the cases of --skip-slow anew, and writes cases/quick.json. Run it on JAX 0.10.2 and Python 3.12.

python benchmarks/choose_quick.py WORK_FOLDER [--releases RESULTS.json ...] [--budget COLD_STARTS]

It measures what each case costs, which lines of JAX it runs, and which planted faults it catches. That takes
about half an hour. WORK_FOLDER keeps each measurement, so a second call only chooses. The results of other
releases add the bugs that this one lacks.
"""

import argparse
import heapq
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent / "harness"), str(HERE / "faults")]

from cost import cold_start, measure
from score import read_faults, run_suite

from jaxconform.ids import parse_id
from jaxconform.locations import QUICK
from jaxconform.model import Outcome
from jaxconform.report.results import Run
from jaxconform.report.results_file import read_run
from jaxconform.sample.quick import point_of

Point = tuple[str, str]
Coverage = Mapping[Point, set[Hashable]]
OVERHEAD = {"warm": 0.004, "fresh": 0.03, "cold": 0.6}
"""Cold starts that a case takes beyond its body, by its isolation."""
MOSTLY_XLA = "^corpus/|^generated/|across_shards|every_sharding|public_functions"
"""These are costly, and lines of Python say little of what they test."""


def point(case_id: str) -> Point:
    return parse_id(case_id).law, point_of(case_id)


def default_run(folder: Path, *flags: str, env: dict[str, str] | None = None) -> Run:
    if not (folder / "results.json").exists():
        measure("-m", "pytest", "-pno:cacheprovider", f"--report_dir={folder}", *flags, env=env)
    return read_run(folder)


def costs_of(run: Run) -> Counter[Point]:
    costs = Counter[Point]()
    for result in run.cases:
        costs[point(result.id)] += result.cpu_seconds / cold_start() + OVERHEAD[result.isolation]
    return costs


def bugs_of(runs: Sequence[Run]) -> Coverage:
    """A corpus script sees its own bug and no other, so it does not count."""
    bugs = defaultdict(set)
    for run in runs:
        for result in run.cases:
            if not result.law.startswith("corpus/"):
                bugs[point(result.id)].update(result.known_bugs)
    return bugs


def lines_of(work: Path) -> Coverage:
    (folder := work / "lines").mkdir(exist_ok=True)
    env = {**os.environ, "PYTHONPATH": str(HERE / "lines"), "JAXCONFORM_LINES": str(folder)}
    default_run(work / "traced", f"--exclude_test_targets={MOSTLY_XLA}", env=env)
    lines, shared = defaultdict(set), {}
    for file in folder.iterdir():
        for case_id, numbers in map(json.loads, file.read_text().splitlines()):
            lines[point(case_id)].update(shared.setdefault(each, each) for each in numbers)
    return lines


def faults_of(work: Path) -> Coverage:
    """Only the law that a fault is `caught_by` is tried."""
    (folder := work / "faults").mkdir(exist_ok=True)
    faults = defaultdict(set)
    for fault in filter(lambda each: each.caught_by, read_faults()):
        if not (file := folder / fault.name).exists():
            run = run_suite([rf"--test_targets=^{fault.caught_by}\["], fault.env)
            file.write_text("\n".join(each.id for each in run.cases if each.outcome is Outcome.FAILED))
        for case_id in file.read_text().split():
            faults[point(case_id)].add(fault.name)
    return faults


def cover(
    chosen: set[Point], coverage: Coverage, costs: Counter[Point], fits: Callable[[Point], bool]
) -> None:
    """Adds the cases that cover most for their cost. A case's worth only falls, so most need one look."""
    covered = set().union(*(coverage.get(each, ()) for each in chosen))
    heap = sorted((-len(items) / costs[each], each) for each, items in coverage.items() if each in costs)
    while heap:
        _, best = heapq.heappop(heap)
        worth = len(coverage[best] - covered) / costs[best]
        if not worth or not fits(best):
            continue
        if heap and -worth > heap[0][0]:
            heapq.heappush(heap, (-worth, best))
        else:
            chosen.add(best)
            covered |= coverage[best]


def share(chosen: set[Point], coverage: Coverage) -> str:
    seen = set().union(*(coverage.get(each, ()) for each in chosen))
    return f"{len(seen)} of {len(set().union(*coverage.values()))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER")
    parser.add_argument("--releases", nargs="*", type=Path, default=[], help="default runs of other releases")
    parser.add_argument("--budget", type=float, default=43, help="for the cases, beside the harness's start")
    arguments = parser.parse_args()
    (work := arguments.work.resolve()).mkdir(parents=True, exist_ok=True)

    run = default_run(work / "plain", "--strict_known")
    costs = costs_of(run)
    laws = {each: {each[0]} for each in costs if not each[0].startswith("corpus/")}
    goals = {
        "bugs of this release": bugs_of([run]),
        "planted faults": faults_of(work),
        "bugs of other releases": bugs_of([read_run(path) for path in arguments.releases]),
        "lines of JAX": lines_of(work),
        "laws": laws,
    }
    chosen: set[Point] = set()
    # Each goal leaves room for the next. The second turn spends what is left.
    for limits in ([0.5, 0.74, 0.8, 0.93, 1], [1] * len(goals)):
        for coverage, limit in zip(goals.values(), limits):
            room = limit * arguments.budget
            cover(
                chosen,
                coverage,
                costs,
                lambda new, room=room: sum(costs[each] for each in {*chosen, new}) <= room,
            )

    table: dict[str, list[str]] = {law: [] for law, _ in sorted(costs)}
    for law, labels in sorted(chosen):
        table[law].append(labels)
    QUICK.write_text(json.dumps(table, indent=1) + "\n", encoding="utf-8")
    print(f"{len(chosen)} of {len(costs)} points, for about {sum(map(costs.get, chosen)):.0f} cold starts")
    for name, coverage in goals.items():
        print(f"  {share(chosen, coverage)} {name}")


if __name__ == "__main__":
    main()
