"""Writing files into an output folder, each one whole or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.model import Run
from jaxconform.report.document import to_markdown
from jaxconform.report.junit import to_junit
from jaxconform.report.results_file import to_json
from jaxconform.report.summary import summarize


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            partial = folder / f".{name}.{os.getpid()}"
            try:
                partial.write_text(text, encoding="utf-8", errors="backslashreplace")
                partial.replace(folder / name)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None


def write_reports(run: Run, folder: Path) -> None:
    texts = {
        "results.json": to_json(run),
        "junit.xml": to_junit(run),
        "summary.md": to_markdown(summarize(run)),
    }
    write_files(folder, texts)
