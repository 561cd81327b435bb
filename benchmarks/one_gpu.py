"""Counts the laws that a machine with one GPU executes or compiles.

Usage: python benchmarks/one_gpu.py [RESULTS.json], where the results are of --jax_test_dut=cuda_compiled.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))

from jaxconform.declare.catalog import load_catalog
from jaxconform.declare.has import first_lack
from jaxconform.flags import Settings
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES
from jaxconform.model import Backend, Stage
from jaxconform.sample.plan import make_plan

GPU = Backend("cuda", "gpu", 1)
COMPILER = Backend("cuda_compiled", "gpu", 8, Stage.COMPILED)


def main() -> None:
    laws = {name: law for name, law in load_catalog([CASES]).items() if not name.startswith("corpus/")}
    plan = make_plan(Settings(), [CASES], [GPU, COMPILER], load_ledger())
    cases = [case for case in plan.cases if case.law in laws]
    on_gpu = (case for case in cases if case.backend == GPU)
    executed = {case.law for case in on_gpu if not first_lack(laws[case.law].needs, case.params, GPU)}
    shares = {
        "execute": executed,
        "execute, or have a case to compile": executed | {case.law for case in cases if case.backend != GPU},
    }
    for path in sys.argv[1:]:
        results = json.loads(Path(path).read_text())["cases"]
        compiled = {case["law"] for case in results if case["outcome"] in ("passed", "known")}
        shares["execute, or did compile"] = executed | (compiled & laws.keys())
    for what, names in shares.items():
        print(f"{len(names)} of {len(laws)} laws ({len(names) / len(laws):.1%}) {what}")


if __name__ == "__main__":
    main()
