"""Checks that each draft's script fails on the installed JAX, and passes once its patch is applied to a copy.

Usage: python benchmarks/drafts.py [--laws]. With --laws, the laws that show the bug run on the copy too.
"""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "harness"))

from jaxconform.ledger.files import load_ledger
from jaxconform.locations import GENERATED_LAW


def passes(draft: Path, env: dict[str, str]) -> bool:
    return not subprocess.run([sys.executable, draft / "repro.py"], env=env, capture_output=True).returncode


def outcomes_of_laws(bug: str, folder: Path, env: dict[str, str]) -> Counter[str]:
    laws = {law for clause in load_ledger().entries[bug].clauses for law in clause.laws} - {GENERATED_LAW}
    targets = "|".join(rf"^{re.escape(law)}\[" for law in sorted(laws))
    flags = [f"--test_targets={targets}", "--jax_test_dut=cpu", f"--report_dir={folder / 'reports'}"]
    subprocess.run([sys.executable, "-m", "jaxconform", "run", *flags], env=env, capture_output=True)
    cases = json.loads((folder / "reports/results.json").read_text())["cases"]
    return Counter(
        "still shows" if (case["outcome"], case.get("bug")) == ("known", bug) else case["outcome"]
        for case in cases
    )


def check(draft: Path) -> bool:
    if passes(draft, dict(os.environ)):
        print(f"{draft.name}: the script passes, so the draft is out of date")
        return False
    if not (patch := draft / "fix.patch").exists():
        print(f"{draft.name}: the script fails")
        return True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(Path(importlib.util.find_spec("jax").origin).parent, folder / "jax")
        subprocess.run(["git", "apply", patch], cwd=folder, check=True)
        env = {**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{ROOT / 'harness'}"}
        mended = passes(draft, env)
        laws = outcomes_of_laws(draft.name, folder, env) if "--laws" in sys.argv else Counter()
    print(
        f"{draft.name}: the script fails, and {'passes' if mended else 'STILL FAILS'} with the patch",
        *laws.items(),
    )
    return mended and laws.keys().isdisjoint(("failed", "error", "still shows"))


if __name__ == "__main__":
    sys.exit(not all([check(draft) for draft in sorted((ROOT / "docs/drafts").iterdir())]))
