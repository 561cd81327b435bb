"""Where the package's own files are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "cases").is_dir()
CASES = PACKAGE / "cases" if INSTALLED else PACKAGE.parents[1] / "cases"
LEDGER = CASES / "known"
