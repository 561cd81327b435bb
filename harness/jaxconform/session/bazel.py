"""The files that Bazel expects of a test runner."""

from collections.abc import Mapping
from pathlib import Path

from jaxconform.model import Run
from jaxconform.report.folder import write_files
from jaxconform.report.junit import to_junit


def tell_bazel(run: Run, environ: Mapping[str, str]) -> None:
    # Without this file, Bazel takes it that every shard ran everything, and fails the test.
    if name := environ.get("TEST_SHARD_STATUS_FILE"):
        write_files(Path(name).parent, {Path(name).name: ""})
    if name := environ.get("XML_OUTPUT_FILE"):
        write_files(Path(name).parent, {Path(name).name: to_junit(run)})
