"""Check that laws are closed, keep their subcases apart, and make short scripts."""

import argparse
import statistics
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.flags import Settings
from jaxconform.locations import CASES
from jaxconform.pipeline.setup import set_up, start_zygote
from jaxconform.repro.closure import check
from jaxconform.repro.script import Style, emit
from jaxconform.text import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, default=[CASES], help="files or folders of laws")
    parser.add_argument("--show", metavar="CASE_ID", help="print the script of this case, without running it")


def main(arguments: argparse.Namespace) -> int:
    settings = Settings(cases=(arguments.show,) if arguments.show else ())
    with start_zygote(settings) as zygote, zygote.spawn({}) as child:
        if arguments.show:
            [case] = set_up(zygote, settings, arguments.paths).plan.cases
            print(child.call(emit, case, Style()), end="")
            return 0
        findings = child.call(check, arguments.paths)
    if not (findings.problems or findings.script_lines):
        raise InputError(f"there is no law or corpus script in {', '.join(map(str, arguments.paths))}")
    for problem in findings.problems:
        print(problem)
    if lengths := list(findings.script_lines.values()):
        median = statistics.median(lengths)
        print(
            f"{plural(len(lengths), 'script')}: median {median:g} lines of their own, at most {max(lengths)}"
        )
    print(plural(len(findings.problems), "problem"))
    return 1 if findings.problems else 0
