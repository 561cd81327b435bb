"""Generate programs, run them, and reduce those that fail. Exits 1 if it finds what the ledger lacks."""

import argparse
import dataclasses
import datetime
import math
import os
import random
import sys
import time
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.execute.backends import discover
from jaxconform.execute.environment import base_environment
from jaxconform.execute.gpu_policy import worker_count
from jaxconform.execute.inventory import read_inventory
from jaxconform.flags import Settings, parse_settings
from jaxconform.generate.outlines import SHARES
from jaxconform.hunt import output
from jaxconform.hunt.findings import Finding, Findings
from jaxconform.hunt.search import Hunt, Orders
from jaxconform.hunt.symptoms import headline
from jaxconform.ledger.entries import Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.model import Backend, Run
from jaxconform.pipeline.description import describe_environment
from jaxconform.pipeline.setup import start_zygote
from jaxconform.text import first_line, plural

_DEFAULT_MINUTES = 10
_LONGEST_PROGRAM_SECONDS = 40
_MOST_WORKERS = 1024


def _minutes(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("give a finite number above 0")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= sys.maxsize:
        raise argparse.ArgumentTypeError("give a whole number of at least 1")
    return int(text)


def _workers(text: str) -> int | None:
    if text != "auto" and _count(text) > _MOST_WORKERS:
        raise argparse.ArgumentTypeError(f"give at most {_MOST_WORKERS}")
    return None if text == "auto" else int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It also takes the suite's --shard=I/N, --known, --jax_test_dut, --jax_platforms and --case_timeout."
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="folder for the findings and reports"
    )
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument(
        "--minutes", type=_minutes, metavar="M", help=f"wall time in all (default {_DEFAULT_MINUTES})"
    )
    limit.add_argument(
        "--programs", type=_count, metavar="N", help="run this many, the same ones for one seed"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="default: a fresh one")
    parser.add_argument("--family", choices=SHARES, action="append", help="only these programs; repeatable")
    parser.add_argument(
        "-n", type=_workers, dest="workers", metavar="N", help="workers (default: every core)"
    )
    parser.add_argument("--no_ledger", action="store_true", help="hunt as if nothing were known")
    parser.add_argument("--force", action="store_true", help="overwrite the findings.json of an earlier hunt")
    parser.set_defaults(flags=[])


def _orders(arguments: argparse.Namespace, settings: Settings, backends: list[Backend]) -> Orders:
    workers = len(os.sched_getaffinity(0))
    if any(backend.answers_to("gpu") for backend in backends):
        workers = min(workers, worker_count(read_inventory(os.environ, True)))
    return Orders(
        seed=random.randrange(10**9) if arguments.seed is None else arguments.seed,
        families={name: SHARES[name] for name in SHARES if name in (arguments.family or SHARES)},
        backends=backends,
        workers=min(arguments.workers or workers, arguments.programs or _MOST_WORKERS),
        shard=settings.shard or (1, 1),
        seconds=None if arguments.programs else 60 * (arguments.minutes or _DEFAULT_MINUTES),
        programs=arguments.programs,
        timeout=_LONGEST_PROGRAM_SECONDS if settings.timeout == Settings.timeout else settings.timeout,
    )


def _progress(hunt: Hunt) -> str:
    new = sum(finding.bug is None for finding in hunt.findings.all)
    return (
        f"{datetime.timedelta(seconds=round(hunt.seconds))}: {plural(hunt.tally.total, 'program')}, "
        f"{hunt.tally.valid} valid, {plural(len(hunt.findings.all), 'finding')}, {new} not in the ledger"
    )


def main(arguments: argparse.Namespace) -> int:
    started, out = time.monotonic(), arguments.out
    if out.exists() and not out.is_dir():
        raise InputError(f"--out={out} is not a folder")
    if (out / output.FINDINGS).exists() and not arguments.force:
        raise InputError(f"{out} holds an earlier hunt; choose another --out, or pass --force")
    settings = parse_settings(arguments.flags, os.environ)
    ledger = Ledger([]) if arguments.no_ledger else load_ledger(settings.overlays)
    with start_zygote(settings) as zygote:
        discovery = discover(zygote, settings)
    if discovery.missing:
        raise InputError(discovery.missing)

    orders, env = _orders(arguments, settings, discovery.backends), base_environment(os.environ, settings)
    hunt = Hunt(orders, env, Findings(ledger, discovery.versions["jax"]), started)
    frame = Run(
        describe_environment(discovery, env),
        cases=[],
        complete=False,
        settings=settings.recorded(),
        command=["jaxconform", "hunt", "--out=again", f"--seed={orders.seed}"],
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
    )

    def on_finding(finding: Finding) -> None:
        output.write_finding(out, finding, ledger, frame.environment)
        output.write_totals(out, hunt, ledger, frame)
        what = f"{output.title_of(finding)}: {first_line(headline(finding.failure.attempt), 110)}"
        print(f"{finding.name} {finding.bug or 'NEW'}: {what}", file=sys.stderr)

    output.write_totals(out, hunt, ledger, frame)
    print(
        f"Hunting in JAX {frame.release} with the seed {orders.seed} and {plural(orders.workers, 'worker')}.",
        file=sys.stderr,
    )
    try:
        hunt.run(on_finding, lambda: print(_progress(hunt), file=sys.stderr))
        problems = [] if hunt.tally.valid else ["No valid program ran, so the hunt proved nothing."]
        frame = dataclasses.replace(frame, complete=True, problems=problems)
    finally:
        output.write_totals(out, hunt, ledger, frame)
        print(f"{_progress(hunt)}. See {out / output.FINDINGS}.")
    if frame.problems:
        raise InputError(
            "no valid program ran, so the hunt proved nothing; give it more --minutes or --programs"
        )
    return int(any(finding.bug is None for finding in hunt.findings.all))
