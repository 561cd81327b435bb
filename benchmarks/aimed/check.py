"""Shows that each law can fail: plants each aimed fault in JAX 0.10.2 and runs the laws that it names.

python benchmarks/aimed/check.py [AREA.toml ...] [--only REGEX] [--needs TEXT] [--verbose]

An aimed fault has `laws`, and either `what` and `edits` like a fault of benchmarks/faults, or `fault`, the
place of one there. It is written with its laws in sight, so it counts in no score. It may name a `backend`.
If it says what it `needs` instead of plain JAX 0.10.2, only `--needs` plants it.
"""

import argparse
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FAULTS = HERE.parent / "faults"
sys.path[:0] = [str(FAULTS), str(HERE.parents[1] / "harness")]

from score import Fault, run_suite

from jaxconform.declare.catalog import load_catalog
from jaxconform.declare.law import CORPUS, Law
from jaxconform.judge.ledger_file import load_ledger
from jaxconform.model import Outcome
from jaxconform.report.results import Result

# An `error` is no failure of the law: it means that a control broke.
BROKEN = (Outcome.FAILED, Outcome.DIFFERS)


@dataclass(frozen=True)
class Aim:
    name: str
    fault: Fault
    laws: list[str]
    backend: str
    needs: str


def read_aims(files: Sequence[Path]) -> Iterator[Aim]:
    for file in files:
        for name, table in tomllib.loads(file.read_text()).items():
            area, _, borrowed = table.get("fault", "").rpartition("/")
            fault = Fault(FAULTS / f"{area}.toml", borrowed, "") if area else Fault(file.resolve(), name, "")
            backend, needs = table.get("backend", "cpu"), table.get("needs", "")
            yield Aim(f"{file.stem}/{name}", fault, table["laws"], backend, needs)


def run_laws(aim: Aim, catalog: Mapping[str, Law]) -> dict[str, list[Result]]:
    """The default cases of each law, with the fault planted."""
    files = sorted({str(catalog[law].file) for law in aim.laws})
    flags = [rf"--test_targets=^({'|'.join(aim.laws)})\[", f"--jax_test_dut={aim.backend}"]
    cases = run_suite([*files, *flags], aim.fault.env).cases
    return {law: [case for case in cases if case.law == law] for law in aim.laws}


def first_line(case: Result) -> str:
    return " ".join(case.message.split())[:160]


def broken_promises(aim: Aim, catalog: Mapping[str, Law], verbose: bool) -> Iterator[str]:
    for law, cases in run_laws(aim, catalog).items():
        if not (failed := [case for case in cases if case.outcome in BROKEN]):
            outcomes = ", ".join(sorted({case.outcome for case in cases})) or "no case"
            error = next((f": {first_line(case)}" for case in cases if case.outcome is Outcome.ERROR), "")
            yield f"{aim.name}: {law} DID NOT FAIL ({outcomes}){error}"
        elif verbose:
            failed.sort(key=lambda case: not case.message.startswith("AssertionError"))
            print(f"{aim.name}: {law} fails {len(failed)} of {len(cases)}: {first_line(failed[0])}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    every_file = sorted(HERE.glob("*.toml"))
    parser.add_argument("files", nargs="*", type=Path, default=every_file)
    parser.add_argument("--only", default="", metavar="REGEX", help="plant faults whose name or law matches")
    parser.add_argument("--needs", default="", metavar="TEXT", help="plant the faults that need just this")
    parser.add_argument("--verbose", action="store_true", help="also print how each law fails")
    arguments = parser.parse_args()
    catalog, ledger = load_catalog(), load_ledger()
    aims = [
        aim
        for aim in read_aims(arguments.files)
        if aim.needs == arguments.needs
        and any(re.search(arguments.only, name) for name in [aim.name, *aim.laws])
    ]
    if not aims:
        parser.error("no fault is selected")
    if unknown := {law for aim in aims for law in aim.laws} - catalog.keys():
        parser.error(f"there is no law {', '.join(sorted(unknown))}")

    broken = 0
    for aim in aims:
        for line in broken_promises(aim, catalog, arguments.verbose):
            broken += 1
            print(line)
        sys.stdout.flush()

    every_aim = list(read_aims(every_file))
    for needs, count in Counter(aim.needs for aim in every_aim if aim.needs).items():
        if needs != arguments.needs:
            print(f"Not planted without --needs={needs!r}: {count}")
    aimed = {law for aim in every_aim for law in aim.laws}
    laws = [name for name in catalog if not name.startswith(f"{CORPUS}/")]
    if left := [name for name in laws if name not in aimed and not ledger.clauses(name)]:
        print(
            f"\nNo aimed fault and no ledger entry names {len(left)} of {len(laws)} laws:", *left, sep="\n  "
        )
    promises = sum(len(aim.laws) for aim in aims)
    print(f"\n{len(aims)} faults kept {promises - broken} of {promises} promises")
    return int(bool(broken))


if __name__ == "__main__":
    sys.exit(main())
