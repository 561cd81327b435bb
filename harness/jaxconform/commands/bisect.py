"""Find the releases, and with --repo the commit, at which a target changes. Good may be the newer."""

import argparse
import shutil
import tempfile
from pathlib import Path

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.releases import tracer
from jaxconform.releases.arguments import Prober, add_shared_arguments, prober, progress
from jaxconform.releases.bisection import Boundary, bisect
from jaxconform.releases.clone import Clone
from jaxconform.releases.commits import CommitSearch
from jaxconform.releases.targets import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="a case id, a bug's name, or a Python script")
    for flag in ("--good", "--bad"):
        parser.add_argument(
            flag, required=True, metavar="RELEASE", help="a version, or an environment's path"
        )
    parser.add_argument("--repo", type=Path, metavar="PATH", help="a clone of JAX, to go on to the commit")
    add_shared_arguments(parser)


def _releases(probe: Prober, good: Version, bad: Version) -> list[Version]:
    releases = probe.interpreters.offered(min(good, bad), max(good, bad))
    for release in sorted({good, bad} - {*releases, *probe.interpreters.existing}):
        hint = "; a nightly needs --nightly_index" if release.is_prerelease else ""
        raise InputError(f"the package index has no JAX {release}{hint}")
    return releases


def _commit(clone: Clone, boundary: Boundary, probe: Prober, folder: Path) -> list[str]:
    def at_commit(commit: str, release: Version) -> Finding:
        clone.write_package(commit, folder)
        return probe.with_package(folder, commit[:10], release)

    def traced(commit: str, release: Version) -> set[tuple[str, int]]:
        hook, lines = Path(shutil.copy(tracer.__file__, folder / "sitecustomize.py")), folder / tracer.LINES
        lines.write_text("")
        at_commit(commit, release)
        hook.unlink()
        return {(file, int(line)) for file, line in map(str.split, lines.read_text().splitlines())}

    ends = {release: probe.findings[release] for release in (boundary.good, boundary.bad)}
    return CommitSearch(clone, ends, at_commit, progress, traced).run()


def main(arguments: argparse.Namespace) -> int:
    repo = vars(arguments).get("repo")
    clone = Clone(repo) if repo else None
    with tempfile.TemporaryDirectory() as out:
        probe = prober(arguments, Path(out))
        good, bad = map(probe.interpreters.release_of, (arguments.good, arguments.bad))
        if good.public == bad.public:
            raise InputError(f"--good and --bad are both {good.public}; give two releases")
        boundary = bisect(_releases(probe, good, bad), good, bad, probe, progress)
        if boundary.undecided:
            print(f"The change may also be in {', '.join(map(str, boundary.undecided))}, which cannot tell.")
        if not (boundary.good.is_devrelease or boundary.bad.is_devrelease):
            print(f"Upstream changes: {boundary.link}")
        print(boundary, flush=True)
        if clone:
            print("\n".join(_commit(clone, boundary, probe, Path(out, "package"))))
    probe.interpreters.show_disk()
    return 0
