"""`hunt` and `adopt`, and generated programs as cases."""

import json
import signal
import subprocess
import sys
import tomllib

import pytest

from driver import CHECKOUT, COMMAND, assert_refused, environment, jaxconform, run_suite, wait_until
from jaxconform.generate.stored import read_stored

# Every sharded program puts its input on the mesh, so a few programs are enough to meet this.
FAULT = """
[[shifted_put.edits]]
module = "jax"
find = "from jax._src.api import device_put as device_put"
replace = '''
from jax._src.api import device_put as _put
def device_put(x, *args, **kwargs):
  return _put(x + 1 if type(x).__module__ == "numpy" and x.dtype == "float32" else x, *args, **kwargs)
'''
"""
SMALL = ("--seed=1", "--family=sharded", "--jax_test_dut=cpu", "-n", "1")


def findings_in(folder):
    return json.loads((folder / "findings.json").read_text())


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    file = tmp_path_factory.mktemp("fault") / "fault.toml"
    file.write_text(FAULT)
    return {
        "PYTHONPATH": CHECKOUT / "benchmarks" / "faults" / "site",
        "JAXCONFORM_FAULT": f"{file}::shifted_put",
    }


@pytest.fixture(scope="module")
def hunted(tmp_path_factory, planted):
    out = tmp_path_factory.mktemp("hunt")
    done = jaxconform("hunt", "--out", out, "--programs=4", *SMALL, **planted)
    assert done.returncode == 1, done.stderr
    return out


def first_new(out):
    return next(each for each in findings_in(out)["findings"] if each["bug"] is None)


def test_a_planted_fault_becomes_a_short_script_that_shows_it(hunted, planted):
    finding = first_new(hunted)
    script = hunted / finding["script"]
    assert finding["kind"] == "wrong_value"
    assert len(script.read_text().splitlines()) <= 30
    assert script.read_text() in script.with_name("issue.md").read_text()
    runs = [
        subprocess.run([sys.executable, script], env=environment(**env), capture_output=True)
        for env in (planted, {})
    ]
    assert [run.returncode for run in runs] == [1, 0]


def test_a_hunt_leaves_the_usual_reports(hunted):
    document = findings_in(hunted)
    assert (document["format"], document["seed"], document["programs"]) == (1, 1, 4)
    assert (
        "rev" in document["unreached_primitives"]
        or "conv_general_dilated" in document["unreached_primitives"]
    )
    cases = json.loads((hunted / "results.json").read_text())["cases"]
    assert sum(case["outcome"] == "failed" for case in cases) == sum(
        each["bug"] is None for each in document["findings"]
    )
    assert (hunted / "junit.xml").exists() and (hunted / "summary.md").exists()


def test_an_adopted_finding_is_known_to_the_next_hunt(hunted, planted, tmp_path):
    folder = (hunted / first_new(hunted)["script"]).parent
    done = jaxconform("adopt", folder, "shifted_put", "--title", 'A "put" adds one', "--cases", tmp_path)
    assert done.returncode == 0, done.stderr
    ledger = tmp_path / "known" / "generated.toml"
    assert tomllib.loads(ledger.read_text())["shifted_put"]["title"] == 'A "put" adds one'
    assert [each.name for each in read_stored(tmp_path / "generated" / "programs.jsonl")] == ["shifted_put"]
    script = [sys.executable, tmp_path / "corpus" / "shifted_put.py"]
    assert subprocess.run(script, env=environment(**planted), capture_output=True).returncode == 1

    ledger.write_text(ledger.read_text() + 'laws = ["corpus/all_gather_untiled"]\n')
    jaxconform("hunt", "--out", tmp_path / "again", "--programs=4", f"--known={ledger}", *SMALL, **planted)
    assert "shifted_put" in [each["bug"] for each in findings_in(tmp_path / "again")["findings"]]

    again = jaxconform("adopt", folder, "shifted_put", "--cases", tmp_path)
    assert_refused(again.returncode, again.stderr, "already a bug named shifted_put")


def test_an_earlier_hunt_is_not_overwritten(hunted):
    before = findings_in(hunted)
    done = jaxconform("hunt", "--out", hunted, "--programs=1")
    assert_refused(done.returncode, done.stderr, "holds an earlier hunt")
    assert findings_in(hunted) == before


def test_an_interrupted_hunt_keeps_its_findings(tmp_path, planted):
    command = [*COMMAND, "hunt", "--out", tmp_path, "--minutes=10", *SMALL]
    with subprocess.Popen(command, env=environment(**planted), stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(
                lambda: (tmp_path / "findings.json").exists() and findings_in(tmp_path)["findings"], 400
            )
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode not in (0, 1)
    assert all((tmp_path / each["script"]).exists() for each in findings_in(tmp_path)["findings"])
    assert json.loads((tmp_path / "results.json").read_text())["complete"] is False


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--minutes=nan"], "finite number"),
        (["--programs=0"], "at least 1"),
        (["--minutes=1", "--programs=1"], "not allowed with"),
        (["--family=shraded"], "invalid choice"),
        (["--shard=3/2"], "shard"),
        (["--jax_test_dut=nowhere"], "nowhere"),
    ],
)
def test_bad_flags_are_refused(tmp_path, flags, cause):
    done = jaxconform("hunt", "--out", tmp_path, *flags)
    assert done.returncode == 2
    assert_refused(done.returncode, done.stderr, cause)


def test_adopt_refuses_what_is_no_finding(tmp_path):
    done = jaxconform("adopt", tmp_path, "nothing", "--cases", tmp_path)
    assert done.returncode == 2
    assert_refused(done.returncode, done.stderr, "program")
    assert list(tmp_path.iterdir()) == []


def test_a_stored_program_is_a_case_that_repro_takes(tmp_path, planted):
    case = "generated/programs[cpu-program:94225dbb]"
    assert run_suite(tmp_path, f"--case={case}").outcomes == {case: "passed"}
    assert run_suite(tmp_path, f"--case={case}", **planted).outcomes == {case: "failed"}
    made = jaxconform("repro", case, "--out", tmp_path / "repro", **planted)
    assert made.returncode == 0, made.stderr
    assert "transpose" in (tmp_path / "repro" / "repro.py").read_text()
