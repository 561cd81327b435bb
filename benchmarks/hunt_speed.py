"""Measures the hunt's speed and memory. It needs Linux and an idle machine.

python benchmarks/hunt_speed.py [--programs N] [--minutes M]
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))

from cost import CHECKOUT, cold_start, measure

from jaxconform.execute.environment import base_environment
from jaxconform.flags import Settings
from jaxconform.generate.program import Program
from jaxconform.generate.script import Script
from jaxconform.hunt import trials
from jaxconform.hunt.bench import Bench
from jaxconform.model import Backend, Status

CPU = Backend("cpu", "cpu", 8)
ENVIRONMENT = base_environment(os.environ, Settings())
BARE_LOOP = """
import json, sys, jax
jax.config.update("jax_disable_most_optimizations", True)
for text, options in json.load(open(sys.argv[1])):
    before = {name: jax.config.values[name] for name in options}
    exec(text, {})
    for name, value in before.items():
        jax.config.update(name, value)
"""


def search(numbers: list[int]) -> dict[int, Program]:
    """Draws and runs programs as a worker does, and returns those that pass."""
    passed = {}
    with Bench(ENVIRONMENT, 60, lambda: True) as bench:
        for number in numbers:
            family = "mapped" if number % 5 < 2 else "sharded"
            attempt = bench.call(CPU, trials.search, f"speed/{number}", family, CPU, [])
            if attempt and bench.drawn and attempt.status is Status.HELD:
                passed[number] = bench.drawn
    return passed


def against_a_bare_loop(count: int, folder: Path) -> None:
    """The loop is given the scripts. It gets none that fails, or that turns the persistent cache on."""
    with Bench(ENVIRONMENT, 60, lambda: True) as bench:
        made = {
            number: bench.call(CPU, trials.script_for, program, CPU, False)
            for number, program in search(list(range(count))).items()
        }
    scripts = {n: each for n, each in made.items() if isinstance(each, Script) and "mkdtemp" not in each.text}
    (folder / "scripts").write_text(json.dumps([(each.text, each.options) for each in scripts.values()]))
    bare = measure("-c", BARE_LOOP, str(folder / "scripts"), env=ENVIRONMENT | {"JAX_PLATFORMS": "cpu"})
    worker = measure(__file__, "--search", *map(str, scripts))
    print(f"{len(scripts)} programs that pass: {worker.cpu / bare.cpu:.2f} times a bare loop")
    print(f"The search alone: {len(scripts) * cold_start() / worker.cpu:.1f} programs per cold start")


def whole_hunt(minutes: float, folder: Path) -> None:
    flags = [f"--out={folder}", f"--minutes={minutes}", "--seed=1", "-n1", "--jax_test_dut=cpu"]
    command = "import sys; from jaxconform.cli import main; sys.exit(main(sys.argv[1:]) == 2)"
    cost = measure("-c", command, "hunt", *flags, env={**os.environ, "PYTHONPATH": str(CHECKOUT / "harness")})
    programs = json.loads((folder / "findings.json").read_text())["programs"]
    print(f"A hunt, reduction included: {programs * cold_start() / cost.cpu:.1f} programs per cold start")
    print(f"Its peak memory over {minutes:g} minutes: {cost.peak_bytes / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--programs", type=int, default=400, help="how many to compare with a bare loop")
    parser.add_argument("--minutes", type=float, default=5, help="how long to hunt; 0 for not at all")
    parser.add_argument("--search", type=int, nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.search:
        search(arguments.search)
        return
    print(f"One cold start: {cold_start():.2f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        against_a_bare_loop(arguments.programs, Path(folder))
        if arguments.minutes:
            whole_hunt(arguments.minutes, Path(folder))


if __name__ == "__main__":
    main()
