"""Shows that each law can fail: plants each aimed fault in JAX 0.10.2 and runs the laws that it names.

python benchmarks/aimed/check.py [FILE_OR_FOLDER ...] [--only REGEX] [--needs TEXT] [--verbose]

The faults are the tables of AREA/TOPIC.toml, named like the file of their laws. An aimed fault has `laws`,
and either `what` and `edits` like a fault of benchmarks/faults, or `fault`, the name of one there. It is
written with its laws in sight, so it counts in no score. It may name a `backend`. If it says what it `needs`
instead of plain JAX 0.10.2, only `--needs` plants it.

The exit status is 1 if a law did not fail under its fault, or if no fault and no ledger entry names some law.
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

from score import Fault, read_faults, run_suite, toml_files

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


def read_aims(paths: Sequence[Path]) -> Iterator[Aim]:
    scored = {fault.name: fault for fault in read_faults()}
    for file in toml_files(paths):
        for name, table in tomllib.loads(file.read_text()).items():
            if "fault" in table and table["fault"] not in scored:
                sys.exit(f"{file}: {name} borrows {table['fault']!r}, but no fault in {FAULTS} has that name")
            fault = scored[table["fault"]] if "fault" in table else Fault(file.resolve(), name)
            place = f"{file.parent.name}/{file.stem}/{name}"
            yield Aim(place, fault, table["laws"], table.get("backend", "cpu"), table.get("needs", ""))


def run_laws(aim: Aim, catalog: Mapping[str, Law], every_case: bool) -> dict[str, list[Result]]:
    """The default cases of each law, with the fault planted. A lone law need only run until it fails."""
    files = sorted({str(catalog[law].file) for law in aim.laws})
    arguments = [*files, rf"--test_targets=^({'|'.join(aim.laws)})\[", f"--jax_test_dut={aim.backend}"]
    stop = ["-x"] if len(aim.laws) == 1 and not every_case else []
    run = run_suite([*arguments, *stop], aim.fault.env)
    if not run.complete and not any(case.outcome in BROKEN for case in run.cases):  # An error stopped it.
        run = run_suite(arguments, aim.fault.env)
    return {law: [case for case in run.cases if case.law == law] for law in aim.laws}


def first_line(case: Result) -> str:
    return " ".join(case.message.split())[:160]


def broken_promises(aim: Aim, catalog: Mapping[str, Law], verbose: bool) -> Iterator[str]:
    for law, cases in run_laws(aim, catalog, verbose).items():
        if not (failed := [case for case in cases if case.outcome in BROKEN]):
            outcomes = ", ".join(sorted({case.outcome for case in cases})) or "no case"
            error = next((f": {first_line(case)}" for case in cases if case.outcome is Outcome.ERROR), "")
            yield f"{aim.name}: {law} DID NOT FAIL ({outcomes}){error}"
        elif verbose:
            failed.sort(key=lambda case: not case.message.startswith("AssertionError"))
            print(f"{aim.name}: {law} fails {len(failed)} of {len(cases)}: {first_line(failed[0])}")


def uncovered(aims: Sequence[Aim], catalog: Mapping[str, Law]) -> list[str]:
    """The laws that nothing is known to break."""
    aimed, ledger = {law for aim in aims for law in aim.laws}, load_ledger()
    laws = [name for name in catalog if not name.startswith(f"{CORPUS}/")]
    return [name for name in laws if name not in aimed and not ledger.clauses(name)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="*", type=Path, default=[HERE])
    parser.add_argument("--only", default="", metavar="REGEX", help="plant faults whose name or law matches")
    parser.add_argument("--needs", default="", metavar="TEXT", help="plant the faults that need just this")
    parser.add_argument("--verbose", action="store_true", help="also print how each law fails")
    parser.add_argument("--coverage", action="store_true", help="plant nothing, and only list uncovered laws")
    arguments = parser.parse_args()
    catalog, every_aim = load_catalog(), list(read_aims([HERE]))
    if unknown := {law for aim in read_aims(arguments.paths) for law in aim.laws} - catalog.keys():
        parser.error(f"there is no law {', '.join(sorted(unknown))}")
    if left := uncovered(every_aim, catalog):
        print(f"No aimed fault and no ledger entry names these {len(left)} laws:", *left, sep="\n  ")
    if arguments.coverage:
        return int(bool(left))

    aims = [
        aim
        for aim in read_aims(arguments.paths)
        if aim.needs == arguments.needs
        and any(re.search(arguments.only, name) for name in [aim.name, *aim.laws])
    ]
    if not aims:
        parser.error("no fault is selected")

    broken = 0
    for aim in aims:
        for line in broken_promises(aim, catalog, arguments.verbose):
            broken += 1
            print(line)
        sys.stdout.flush()

    for needs, count in Counter(aim.needs for aim in every_aim if aim.needs).items():
        if needs != arguments.needs:
            print(f"Not planted without --needs={needs!r}: {count}")
    promises = sum(len(aim.laws) for aim in aims)
    print(f"\n{len(aims)} faults kept {promises - broken} of {promises} promises")
    return int(bool(broken or left))


if __name__ == "__main__":
    sys.exit(main())
