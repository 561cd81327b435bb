"""Enter a hunt's finding in the suite: a corpus script, a stored program and a ledger entry."""

import argparse
import re
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.hunt.adoption import adopt, drafted_entry, read_found
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES, INSTALLED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("finding", type=Path, metavar="FINDING", help="a folder under a hunt's findings/")
    parser.add_argument("name", metavar="NAME", help="the bug's name, such as sharded_pad_gradient")
    parser.add_argument("--title", help="what goes wrong, in one line")
    parser.add_argument("--rule", help="what should happen, for the script's docstring")
    parser.add_argument("--source", metavar="URL", help="its upstream report")
    parser.add_argument(
        "--cases", type=Path, metavar="DIR", help="default: the cases folder of this checkout"
    )


def main(arguments: argparse.Namespace) -> int:
    name, cases = arguments.name, arguments.cases or CASES
    if INSTALLED and not arguments.cases:
        raise InputError("this jaxconform is installed, not checked out; say with --cases where the files go")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,79}", name):
        raise InputError(f"{name!r} cannot name a bug; use up to 80 small letters, digits and underscores")
    if name in load_ledger().entries or (cases / "corpus" / f"{name}.py").exists():
        raise InputError(f"there is already a bug named {name}; choose another name")
    found = read_found(arguments.finding)
    title = " ".join((arguments.title or "").split()) or found.title
    rule = " ".join((arguments.rule or "").split()) or found.script.split('"""')[1]
    for path in adopt(found, name, {"title": title, **drafted_entry(found)}, rule, arguments.source, cases):
        print(f"Wrote {path}")
    print(f"The entry claims only JAX {found.release} and later. docs/hunt.md says how to finish it.")
    return 0
