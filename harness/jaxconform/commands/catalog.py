"""Write the pages that list the laws, the bugs and the kit."""

import argparse
from pathlib import Path

from jaxconform.flags import Settings
from jaxconform.ledger.files import load_ledger
from jaxconform.pipeline.setup import start_zygote
from jaxconform.report.folder import write_files
from jaxconform.report.manual import pages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def main(arguments: argparse.Namespace) -> int:
    with start_zygote(Settings()) as zygote, zygote.spawn({}) as child:
        written = child.call(pages, load_ledger())
    for name, text in written.items():
        path = arguments.out / name
        write_files(path.parent, {path.name: text})
    return 0
