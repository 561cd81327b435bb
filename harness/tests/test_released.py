"""What was written for release 0.1.0, or by it, works unchanged. Never edit the files in released/."""

import functools
import importlib
import inspect
import json
import shutil
from pathlib import Path

from driver import jaxconform, run_suite
from jaxconform.declare.basis import invariant
from jaxconform.declare.law import Law
from jaxconform.locations import CASES
from jaxconform.model import Backend, FailureKind, Stage
from jaxconform.report.results_file import read_run

RELEASED = Path(__file__).with_name("released")
SCRIPTS = [
    CASES / "corpus" / f"{name}.py" for name in ("all_gather_untiled", "options_object_attributeerror")
]


def test_every_name_is_importable_and_takes_its_parameters_in_order():
    broken = []
    for line in (RELEASED / "names.txt").read_text().splitlines()[1:]:
        module, name, *parameters = line.split()
        try:
            found = functools.reduce(getattr, name.split("."), importlib.import_module(module))
        except (ImportError, AttributeError):
            broken.append(f"{module}.{name} is gone")
            continue
        if parameters:
            now = inspect.signature(found).parameters.values()
            named = [each for each in now if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
            required = [each for each in named[len(parameters) :] if each.default is each.empty]
            if required or [each.name for each in named[: len(parameters)]] != parameters:
                broken.append(f"{module}.{name} takes other parameters")
    assert broken == []


def test_a_law_with_no_function_still_describes_a_script():
    law = Law("corpus/a", Path("a.py"), "A rule.", invariant("Why."), "prng", None, stage=Stage.COMPILED)
    compiling = Backend("cuda_compiled", "gpu", 1, Stage.COMPILED)
    assert law.runs_on(compiling) and not law.runs_on(Backend("cpu", "cpu", 8))
    assert law.case({}, compiling).id == "corpus/a[cuda_compiled]"


def test_stored_failures_get_their_kinds():
    kinds = {result.id: result.kind for result in read_run(RELEASED / "results.json").cases}
    assert [kinds[f"theirs/defects[cpu-how:{how}]"] for how in ("value", "error", "crash", "mended")] == [
        FailureKind.WRONG_VALUE,
        FailureKind.ERROR,
        FailureKind.CRASH,
        None,
    ]


def test_laws_and_an_overlay_give_the_results_that_they_gave(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    run = run_suite(tmp_path, "theirs", *SCRIPTS, "--known=overlay.toml", "--no_confirm")
    stored = json.loads((RELEASED / "results.json").read_text())

    def told(case):
        own_message = case["message"] if case["law"].startswith("theirs/") else ""
        return case["id"], case["outcome"], case["bug"], case["fingerprint"], own_message

    assert list(map(told, run.results["cases"])) == list(map(told, stored["cases"])), run.output
    assert run.results["bugs"] == stored["bugs"]
    assert jaxconform("compare", "results.json", run.reports, cwd=tmp_path).returncode == 0
