"""Join shards, releases and backends into one page. Exits 1 if a run is incomplete."""

import argparse
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.ledger.files import load_ledger
from jaxconform.report.folder import write_files, write_reports
from jaxconform.report.join import join, labels
from jaxconform.report.page import to_page
from jaxconform.report.results_file import read_run
from jaxconform.text import clean, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS.json")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--known", type=Path, action="append", default=[], help="an overlay that the runs used"
    )


def main(arguments: argparse.Namespace) -> int:
    given = {path.resolve(): read_run(path) for path in arguments.results}
    ledger = load_ledger(vars(arguments).get("known", ()))
    runs, out = join(given.values()), arguments.out.resolve()
    folders = [out] if len(runs) == 1 else [out / name for name in labels(runs)]
    inputs = [given.get(folder / "results.json", given.get(folder)) for folder in folders]
    for run, folder, there in zip(runs, folders, inputs):
        if there is not None and there is not run:
            raise InputError(
                f"{folder / 'results.json'} is an input and would be overwritten; choose another --out"
            )
    for run, folder, there in zip(runs, folders, inputs):
        if there is None:
            write_reports(run, folder)
        state = (
            f"{'complete' if run.complete and run.cases else 'INCOMPLETE'}. {' '.join(run.problems)}".rstrip(
                ". "
            )
        )
        state += f", but only a selection, by {run.selection}" if run.selection else ""
        print(clean(f"JAX {run.release}: {plural(len(run.cases), 'case')}, {state}"))
    write_files(out, {"index.html": to_page(runs, ledger)})
    print(f"Wrote {arguments.out / 'index.html'}")
    return 0 if all(run.complete and run.cases for run in runs) else 1
