"""Run a case, a script or the suite on each release. Exits 1 if a run fails, or none can tell."""

import argparse
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.releases.arguments import add_shared_arguments, prober, progress
from jaxconform.releases.index import parse_release
from jaxconform.releases.interpreters import Interpreters, names_environment
from jaxconform.releases.targets import Answer, Finding
from jaxconform.report.folder import write_files
from jaxconform.report.page import to_page
from jaxconform.text import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", nargs="?", metavar="TARGET", help="a case id, a bug's name or a script; default: the suite"
    )
    parser.add_argument(
        "--releases",
        required=True,
        metavar="A,B,...",
        help="releases, ranges such as 0.9.0..0.10.2 or 0.11.0.., or paths of environments",
    )
    parser.add_argument("--out", type=Path, default=Path("reports/sweep"), metavar="DIR")
    parser.add_argument("-n", dest="workers", default="auto", help="pytest's -n, for the suite")
    add_shared_arguments(parser)


def _releases(text: str, interpreters: Interpreters) -> list[Version]:
    chosen: set[Version] = set()
    for part in filter(None, map(str.strip, text.split(","))):
        first, is_range, last = part.partition("..")
        if is_range and not names_environment(part):
            chosen.update(interpreters.offered(parse_release(first), parse_release(last) if last else None))
        else:
            chosen.add(interpreters.release_of(part))
    if not chosen:
        raise InputError(f"--releases={text!r} names no release")
    return sorted(chosen)


def main(arguments: argparse.Namespace) -> int:
    probe = prober(arguments, arguments.out, [f"-n{arguments.workers}"])
    releases = _releases(arguments.releases, probe.interpreters)
    write_files(arguments.out, {})
    findings: list[Finding] = []
    for release in releases:
        progress(f"{plural(len(releases) - len(findings), 'release')} to go")
        findings.append(probe(release))
        write_files(
            arguments.out, {"index.html": to_page([each.run for each in findings if each.run], probe.ledger)}
        )
    probe.interpreters.show_disk()
    print(f"Wrote {arguments.out / 'index.html'}")
    # A sweep of the suite is a check of every release named, so there none may be stepped around.
    told = [each for each in findings if each.answer is not Answer.UNKNOWN or arguments.target is None]
    return 0 if told and all(each.run and each.run.passed for each in told) else 1
