"""Run the suite on releases of JAX, and write what they show into the ledger's ranges.

Exits 1 if something is left for a person: a failure that no entry fits, or a bug that was fixed in part.
"""

import argparse
import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.judge.bounds import ranges_for
from jaxconform.judge.draft import draft_overlay
from jaxconform.judge.sightings import Sighting, Survey, survey
from jaxconform.ledger.editing import with_ranges
from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.ledger.files import MEASURED, measured_releases, read_entries
from jaxconform.ledger.ranges import Range
from jaxconform.locations import GENERATED_LAW, LEDGER
from jaxconform.model import Run
from jaxconform.releases.arguments import add_shared_arguments, prober
from jaxconform.releases.index import parse_release
from jaxconform.report.folder import write_files
from jaxconform.report.results_file import read_run
from jaxconform.text import clean, first_line, plural, read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "releases",
        nargs="+",
        metavar="RELEASE",
        help="a release to install and run, or a run's report folder",
    )
    parser.add_argument("--out", type=Path, default=Path("reports/measure"), metavar="DIR")
    parser.add_argument(
        "--ledger", type=Path, default=LEDGER, metavar="DIR", help="default: the built-in one"
    )
    parser.add_argument("--dry_run", action="store_true", help="print the edits, and make none")
    parser.add_argument("-n", dest="workers", default="auto", help="pytest's -n")
    add_shared_arguments(parser)
    parser.set_defaults(target=None)


def _run(text: str, arguments: argparse.Namespace) -> Run:
    if Path(text).exists():
        run = read_run(Path(text))
    else:
        release = parse_release(text)
        finding = prober(arguments, arguments.out, [f"-n{arguments.workers}"])(release)
        if finding.run is None:
            raise InputError(f"JAX {release} cannot be measured: {finding.reason}")
        run = finding.run
    if not run.complete or run.problems or not run.cases:
        raise InputError(f"the run of {text} cannot be trusted. {' '.join(run.problems)}")
    if run.changed_variables:
        raise InputError(
            f"the run of {text} had {' '.join(run.changed_variables)}; measure with the defaults"
        )
    if parse_release(run.release).is_prerelease:
        raise InputError(f"JAX {run.release} is not a release, and a range names only those")
    return run


def _show(ranges: list[str]) -> str:
    return " or ".join(ranges) or "every release"


def _new_ranges(entry: Entry, releases: list[str], surveys: list[Survey], left: list[str]) -> list[list[str]]:
    """For each clause. It prints those that change, and adds to `left` what no range can say."""
    result: list[list[str]] = []
    for position, clause in enumerate(entry.clauses):
        key, place = (entry.name, position), f"{entry.name} in {', '.join(clause.laws)}"
        seen = {each.release: each.sightings[key] for each in surveys if key in each.sightings}
        old = [each.text for each in clause.releases]
        prior = old
        if position and clause.releases == entry.clauses[0].releases:
            # Where it was not run, it still shares the range of its entry. Programs may pass by chance.
            prior, seen = result[0], {} if clause.laws == (GENERATED_LAW,) else seen
            clause = dataclasses.replace(clause, releases=tuple(map(Range.parse, prior)))
        new = ranges_for(clause, releases, seen) if set(seen.values()) - {Sighting.BLIND} else prior
        if mixed := [release for release, sighting in seen.items() if sighting is Sighting.MIXED]:
            left.append(f"{place} shows at only some of its points on {', '.join(mixed)}; split its `where`")
        if new == [] and old == [f">={releases[0]}"]:
            new = old
        if new is None:
            left.append(f"{place} shows on no release; take it out")
        elif new != old:
            print(f"{place}: {_show(old)} -> {_show(new)}")
        result.append(old if new is None else new)
    return result


def _unexplained(run: Run, found: Survey, out: Path) -> Iterator[str]:
    for result in found.unexplained:
        message = first_line(result.parts[0].message, 120)
        yield f"{result.id} fails on {run.release} as no entry says: {message}"
    if found.unexplained:
        draft = draft_overlay(dataclasses.replace(run, cases=found.unexplained))
        write_files(out / run.release, {"new.toml": draft})
        yield f"{out / run.release / 'new.toml'} drafts entries for those that are bugs of JAX"


def main(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.ledger.resolve()
    measured = measured_releases(folder)
    ledger = Ledger(entry for file in sorted(folder.glob("*.toml")) for entry in read_entries(file))
    runs = [_run(text, arguments) for text in arguments.releases]
    if len({run.release for run in runs}) < len(runs):
        raise InputError("two runs are of one release; join them first, with `jaxconform report`")
    surveys = [survey(run, ledger) for run in runs]
    ordered: list[Version] = sorted(map(parse_release, {*measured, *(run.release for run in runs)}))
    releases = list(map(str, ordered))

    left: list[str] = []
    changes: dict[Path, dict[str, tuple[Entry, list[list[str]]]]] = defaultdict(dict)
    for entry in ledger.entries.values():
        ranges = _new_ranges(entry, releases, surveys, left)
        if ranges != [[each.text for each in clause.releases] for clause in entry.clauses]:
            changes[entry.clauses[0].file][entry.name] = entry, ranges
    for run, found in zip(runs, surveys):
        left += _unexplained(run, found, arguments.out)

    if not arguments.dry_run:
        texts = {
            file.name: with_ranges(read_text(file, "the ledger"), each) for file, each in changes.items()
        }
        write_files(folder, {**texts, MEASURED: "\n".join([*releases, ""])})
    edited = plural(sum(map(len, changes.values())), "bug")
    print(f"The ranges of {edited} {'would change' if arguments.dry_run else 'changed'}.")
    for line in left:
        print(clean(f"Left to do: {line}"))
    return 1 if left else 0
