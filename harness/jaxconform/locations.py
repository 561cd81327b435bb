"""Where the package's own files are, in a checkout and in an installed wheel."""

from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "cases").is_dir()
CASES = PACKAGE / "cases" if INSTALLED else PACKAGE.parents[1] / "cases"
LEDGER = CASES / "known"
QUICK = CASES / "quick.json"
GENERATED = CASES / "generated" / "programs.jsonl"
GENERATED_LAW = "generated/programs"


def overlays_beside(laws: Iterable[Path]) -> list[Path]:
    """The known.toml in each folder of laws, or beside each file of them."""
    files = ((path if path.is_dir() else path.parent).absolute() / "known.toml" for path in laws)
    return [file for file in dict.fromkeys(files) if file.is_file()]
