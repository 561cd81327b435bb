"""Which suite this is, and which JAX stands beside it."""

import hashlib
import importlib.metadata
from collections.abc import Iterable
from pathlib import Path

VERSION = "0.2.0"
"""The build reads it from here, so a checkout that is not installed knows it too."""


def installed(package: str) -> str | None:
    """It is read from the package's record, since a JAX that is being asked about may not even import."""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def digest(paths: Iterable[Path]) -> str:
    """Of these files, and the Python and TOML in these folders. It tells commits of one version apart."""
    total = hashlib.sha256()
    for path in paths:
        files = sorted([*path.rglob("*.py"), *path.rglob("*.toml")]) if path.is_dir() else [path]
        for file in filter(Path.is_file, files):
            total.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return total.hexdigest()[:12]
