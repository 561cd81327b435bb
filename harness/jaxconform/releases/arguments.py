"""The command line that `sweep` and `bisect` share."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.flags import parse_settings
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import overlays_beside
from jaxconform.releases.environments import default_cache
from jaxconform.releases.interpreters import Interpreters
from jaxconform.releases.targets import Finding, Target


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache_dir", type=Path, default=default_cache(), help="where environments are kept")
    parser.add_argument(
        "--with",
        dest="extras",
        action="append",
        default=[],
        metavar="REQUIREMENT",
        help="another package for each environment; {release} stands for JAX's version",
    )
    parser.add_argument("--nightly_index", metavar="URL", help="also take nightly versions, from this index")
    parser.add_argument("--laws", type=Path, action="append", default=[], help="a folder of your own laws")
    parser.set_defaults(flags=[])


class Prober:
    """Runs the target on a release, shows the answer, and leaves reports under `out`."""

    def __init__(self, arguments: argparse.Namespace, out: Path, pytest_arguments: Sequence[str]) -> None:
        flags = [*(f"--known={file}" for file in overlays_beside(arguments.laws)), *arguments.flags]
        settings = parse_settings(flags, os.environ)
        for folder in arguments.laws:
            if not folder.exists():
                raise InputError(f"there is no file or folder {folder}")
        self.ledger = load_ledger(settings.overlays)
        given = [*pytest_arguments, *map(str, arguments.laws), *flags]
        self._target = Target(arguments.target, given, settings.timeout, self.ledger)
        self._out = out.absolute()
        nightly_index = vars(arguments).get("nightly_index")
        self.interpreters = Interpreters(arguments.cache_dir, arguments.extras, nightly_index, progress)
        self.findings: dict[Version, Finding] = {}

    def __call__(self, release: Version) -> Finding:
        progress(f"{release}: running")
        finding = self.findings[release] = self._target.probe(
            release, self.interpreters, self._out / str(release)
        )
        print(f"{release}: {finding}", flush=True)
        return finding

    def with_package(self, folder: Path, name: str, release: Version) -> Finding:
        """The jax in `folder` takes the place of the release's own."""
        finding = self._target.probe(release, self.interpreters, self._out / "commit", folder)
        print(f"{name} with the jaxlib of {release}: {finding}", flush=True)
        return finding


def prober(arguments: argparse.Namespace, out: Path, pytest_arguments: Sequence[str] = ()) -> Prober:
    return Prober(arguments, out, pytest_arguments)


def progress(step: str) -> None:
    print(step, file=sys.stderr, flush=True)
