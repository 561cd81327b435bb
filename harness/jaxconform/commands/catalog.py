"""Write laws.md and bugs.md, from the laws and the ledger."""

import argparse
from pathlib import Path

from jaxconform.flags import Settings
from jaxconform.ledger.files import load_ledger
from jaxconform.report.folder import write_files
from jaxconform.report.manual import pages
from jaxconform.session.setup import start_zygote


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def main(arguments: argparse.Namespace) -> int:
    with start_zygote(Settings()) as zygote, zygote.spawn({}) as child:
        write_files(arguments.out, child.call(pages, load_ledger()))
    return 0
