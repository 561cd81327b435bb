"""The `jaxconform` command."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from jaxconform.errors import InputError
from jaxconform.system import unsupported_system
from jaxconform.text import clean
from jaxconform.version import VERSION, installed

COMMANDS = {
    "run": "run the suite; takes pytest's arguments",
    "hunt": "generate programs, and reduce those that fail",
    "adopt": "enter a hunt's finding in the corpus and the ledger",
    "explain": "name the known bugs that fit an error message or a log",
    "audit": "check the functions that your own script jits",
    "repro": "turn a failing case, bug or script into a short script and a bug report",
    "compare": "list what changed between two runs",
    "report": "join shards, releases and backends into one page",
    "sweep": "run a case, a script or the suite on several releases",
    "bisect": "find the release at which a case or a script changes",
    "measure": "run the suite on a release, and update the ledger's ranges",
    "overlay": "draft a ledger overlay from the failures of a run",
    "check": "check that laws keep the rules for writing them",
    "catalog": "write the pages that list the laws, the bugs and the kit",
}
BAD_INPUT = 2
INTERRUPTED = 130


def _versions() -> str:
    beside = (f"{package} {installed(package) or 'not installed'}" for package in ("jax", "jaxlib"))
    return ", ".join([f"jaxconform {VERSION}", *beside])


def _dispatch(command: str, arguments: Sequence[str]) -> int:
    module = importlib.import_module(f"jaxconform.commands.{command}")
    if command == "run":
        return int(module.run(arguments))
    parser = argparse.ArgumentParser(f"jaxconform {command}", description=module.__doc__, allow_abbrev=False)
    module.add_arguments(parser)
    passed_on: Sequence[str] = ()
    if parser.get_default("passed_on") is not None and "--" in arguments:
        arguments, passed_on = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    # Commands that run cases pass the flags that they do not know on to the suite.
    parsed, flags = parser.parse_known_args(arguments)
    if flags and "flags" not in parsed:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    parsed.flags, parsed.passed_on = flags, passed_on
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return int(module.main(parsed))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser("jaxconform", description="A conformance suite and bug corpus for JAX.")
    parser.add_argument("--version", action="version", version=_versions())
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text in COMMANDS.items():
        commands.add_parser(name, help=text)
    command = parser.parse_args(arguments[:1]).command
    try:
        if reason := unsupported_system():
            raise InputError(reason)
        code = _dispatch(command, arguments[1:])
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except InputError as error:
        print(f"jaxconform {command}: {clean(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print(f"jaxconform {command}: interrupted", file=sys.stderr)
        return INTERRUPTED
