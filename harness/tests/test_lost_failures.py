"""No report is greener than its run, and a red one gives the true cause."""

import json
import shlex
import subprocess
import sys

import pytest
from packaging.version import Version

from driver import (
    COMMAND,
    Finished,
    assert_refused,
    environment,
    jaxconform,
    run_suite,
    wait_until,
    write_laws,
)
from jaxconform.locations import CASES
from jaxconform.releases.targets import Target
from jaxconform.report.results_file import to_json
from samples import result, run_of

ONE_FAILS = """
    @law(RULE, n=[1, 2, 3, 4, 5, 6], full=["n"])
    def test_one_fails(n):
        "The first point fails."
        assert n != 1, "a real failure"
"""
THEN_WAITS = """
    @law(RULE, n=[1, 2, 3])
    def test_steps(n):
        "It fails, passes, and waits."
        assert n != 1, "a real failure"
        if n == 3:
            open("waiting", "w").close()
            time.sleep(1000)
"""
# Each does what a well-known plugin does: pytest-rerunfailures, and pytest-timeout.
RERUNS = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    if any(report.failed for report in runtestprotocol(item, log=False, nextitem=nextitem)):
        runtestprotocol(item, nextitem=nextitem)
    return True
"""
TIMEOUT = """
import os, signal, threading, time, pytest

def interrupt_the_wait():
    while not os.path.exists("waiting"):
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGALRM)

signal.signal(signal.SIGALRM, lambda *_: pytest.fail("Timeout from a plugin"))
threading.Thread(target=interrupt_the_wait, daemon=True).start()
"""


@pytest.mark.parametrize("trouble", ["jax", "flag"])
def test_no_earlier_report_survives_a_refusal(tmp_path, trouble):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / "results.json").write_text(to_json(run_of(result("passed"))))
    (tmp_path / "reports" / "summary.md").write_text("The run passed")
    (tmp_path / "broken" / "jax").mkdir(parents=True)
    (tmp_path / "broken" / "jax" / "__init__.py").write_text("raise ImportError('jaxlib is too old')")
    flags = ["--shard=9/2"] if trouble == "flag" else []
    run = run_suite(tmp_path, "-nauto", *flags, PYTHONPATH=tmp_path / "broken")
    assert run.code == 4 and not run.results["complete"] and run.junit.get("errors") == "1"
    assert ("shard" if flags else "jaxlib is too old") in (run.reports / "summary.md").read_text()


def test_no_earlier_report_survives_a_kill_during_start_up(tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / "summary.md").write_text("The run passed")
    (tmp_path / "slow" / "jax").mkdir(parents=True)
    (tmp_path / "slow" / "jax" / "__init__.py").write_text(
        "import time; open('waiting', 'w'); time.sleep(60)"
    )
    env = environment(PYTHONPATH=tmp_path / "slow")
    with subprocess.Popen([*COMMAND, "run"], cwd=tmp_path, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until((tmp_path / "waiting").exists)
        finally:
            process.kill()
    assert not Finished(1, "", tmp_path / "reports").results["complete"]
    assert "it has not started" in (tmp_path / "reports" / "summary.md").read_text()


def test_no_earlier_report_survives_a_full_disk(tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / "summary.md").write_text("The run passed")
    command = f"ulimit -f 0; exec {shlex.join(COMMAND)} run -s -pno:cacheprovider"
    done = subprocess.run(
        ["sh", "-c", command], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert_refused(done.returncode, done.stderr, "cannot write to the folder")
    assert list((tmp_path / "reports").iterdir()) == []


def test_a_second_run_is_refused_and_a_killed_one_keeps_its_finished_cases(tmp_path):
    command = [*COMMAND, "run", write_laws(tmp_path, THEN_WAITS)]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=subprocess.DEVNULL) as process:
        try:
            wait_until((tmp_path / "waiting").exists)
            second = run_suite(tmp_path, "mine")
        finally:
            process.kill()
    assert_refused(second.code, second.output, "another run is writing")
    assert list(second.outcomes.values()) == ["failed", "passed", "error"]
    assert not second.results["complete"] and second.junit.get("failures") == "1"


def test_a_pass_on_a_rerun_does_not_undo_a_failure(tmp_path):
    (tmp_path / "reruns.py").write_text(RERUNS)
    laws = """
        @law(RULE)
        def test_once():
            "It fails the first time."
            first = not os.path.exists("ran")
            open("ran", "w").close()
            assert not first, "a real failure"
    """
    run = run_suite(tmp_path, write_laws(tmp_path, laws), "-preruns", PYTHONPATH=tmp_path)
    [case] = run.cases.values()
    assert (run.code, case["outcome"]) == (1, "failed")
    assert "a real failure" in case["message"] and "It passed later" in case["note"]


def test_an_observed_law_differs_only_by_an_assertion(tmp_path):
    laws = """
        @law(observed("Nothing promises it."), how=["assert", "crash", "hang", "typo"])
        def test_watched(how):
            "It may differ."
            assert how != "assert", "it differs"
            if how == "crash": ctypes.string_at(0)
            if how == "hang": time.sleep(1000)
            undefined
    """
    run = run_suite(tmp_path, write_laws(tmp_path, laws), "--case_timeout=2", "--no_confirm")
    assert list(run.outcomes.values()) == ["differs", "failed", "failed", "failed"]


def test_a_selection_says_so_and_completes_no_run(tmp_path):
    laws = write_laws(tmp_path, ONE_FAILS)
    picked = run_suite(tmp_path, laws, "--shard=1/2", "-k", "n:5")
    assert picked.code == 0 and "Only a selection, by -k n:5" in picked.output
    run_suite(tmp_path, laws, "--shard=2/2", "--report_dir=second")
    joined = jaxconform("report", "reports", "second", "--out=all", cwd=tmp_path)
    assert joined.returncode == 1 and "INCOMPLETE" in joined.stdout and "only a selection" in joined.stdout
    assert run_suite(tmp_path, laws, "--lf", "--no_confirm").results["settings"]["pytest_selection"] == "--lf"


def test_pdb_keeps_assertions_under_optimize(tmp_path):
    command = [*COMMAND, "run", write_laws(tmp_path, ONE_FAILS), "--pdb", "--no_confirm"]
    env = environment(PYTHONOPTIMIZE="1")
    done = subprocess.run(command, cwd=tmp_path, env=env, input="c\n", capture_output=True, text=True)
    assert done.returncode == 1
    assert Finished(1, "", tmp_path / "reports").outcomes["mine/one_fails[cpu-n:1]"] == "failed"


def test_a_run_with_no_cases_has_not_passed(tmp_path):
    (tmp_path / "none.json").write_text(to_json(run_of()))
    assert jaxconform("report", "none.json", "--out=out", cwd=tmp_path).returncode == 1
    summary = (tmp_path / "out" / "summary.md").read_text()
    assert "FAILED" in summary and "No case executed" in summary
    compared = jaxconform("compare", "none.json", "none.json", cwd=tmp_path)
    assert compared.returncode != 0 and "No regression" not in compared.stdout


def test_a_timeout_of_pytest_and_a_closed_stream_cost_no_other_case(tmp_path):
    (tmp_path / "timeout.py").write_text(TIMEOUT)
    laws = """
        @law(RULE, step=["wait", "next", "close", "print"])
        def test_steps(step):
            "Each upsets the process for the next."
            if step == "wait":
                open("waiting", "w").close()
                time.sleep(1000)
            if step == "close": sys.stdout.close()
            if step == "print": print("words")
    """
    run = run_suite(tmp_path, write_laws(tmp_path, laws), "-ptimeout", PYTHONPATH=tmp_path)
    waited = run.cases["mine/steps[cpu-step:wait]"]
    assert (waited["outcome"], waited["kind"]) == ("failed", "hang") and "from a plugin" in waited["message"]
    assert sorted(run.outcomes.values()) == ["failed", "passed", "passed", "passed"]


def test_a_rerun_command_works_for_any_folder(tmp_path):
    laws = write_laws(tmp_path, ONE_FAILS).rename(tmp_path / "my [new] laws")
    first = run_suite(tmp_path, laws, "--no_confirm")
    [command] = [line.strip() for line in first.output.splitlines() if "--case=" in line]
    again = run_suite(tmp_path, *shlex.split(command)[2:], "--no_confirm")
    assert again.outcomes == {"my [new] laws/one_fails[cpu-n:1]": "failed"}, again.output


def test_a_path_of_the_checkout_works_in_any_folder(tmp_path):
    assert (CASES / "corpus" / "key_pad.py").exists()
    assert list(run_suite(tmp_path, "cases/corpus/key_pad.py").cases) == ["corpus/key_pad[cpu]"]


def test_repro_refuses_a_law_that_needs_its_authors_module(tmp_path):
    (tmp_path / "my_model.py").write_text("def loss(): return 1")
    laws = """
        import my_model

        @law(RULE)
        def test_loss():
            "It fails."
            assert my_model.loss() == 0, "it is not 0"
    """
    folder = write_laws(tmp_path, laws)
    done = jaxconform(
        "repro", "mine/loss[cpu]", "--laws", folder, "--out=out", cwd=tmp_path, PYTHONPATH=tmp_path
    )
    assert_refused(done.returncode, done.stderr, "uses my_model")
    assert not (tmp_path / "out").exists()


class ThisInterpreter:
    def python(self, release):
        return sys.executable


@pytest.mark.parametrize(
    "script, answer, reason",
    [
        ("assert False, 'wrong'", "bad", "wrong"),
        ("import no_such_package", "cannot tell", "--with=no_such_package"),
        ("import json.no_such_part", "bad", "no_such_part"),
        ("import os; raise OSError(os.environ['HF_TOKEN'])", "bad", "OSError: <removed>"),
    ],
)
def test_a_swept_script_gets_its_true_answer(tmp_path, monkeypatch, script, answer, reason):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789")
    (tmp_path / "script.py").write_text(script)
    finding = Target(str(tmp_path / "script.py"), [], 60).probe(Version("0.8.3"), ThisInterpreter(), tmp_path)
    assert finding.answer == answer and reason in finding.reason


def test_a_symptom_that_backtracks_is_an_error_that_names_its_entry(tmp_path):
    entry = "[slow]\ntitle = 'T'\nsymptom = '(\\w+\\s?)+: shapes differ'\nlaws = ['mine/wordy']"
    (tmp_path / "known.toml").write_text(entry)
    laws = """
        @law(RULE)
        def test_wordy():
            "It fails."
            assert False, "earlier calls change the result for an argument that is equal but of another type"
    """
    run = run_suite(tmp_path, write_laws(tmp_path, laws), "--known=known.toml")
    assert_refused(run.code, run.output, "[slow]: symptom takes over")


@pytest.mark.parametrize("field", [{"shard": {}}, {"seconds": 10**400}])
def test_an_absurd_results_file_is_refused(tmp_path, field):
    (tmp_path / "odd.json").write_text(json.dumps({**json.loads(to_json(run_of(result("passed")))), **field}))
    done = jaxconform("report", "odd.json", "--out=out", cwd=tmp_path)
    assert_refused(done.returncode, done.stderr, "is not a valid results file")


def test_a_closed_pipe_is_silent(tmp_path):
    (tmp_path / "run.json").write_text(to_json(run_of(result("passed"))))
    command, pipe = [*COMMAND, "compare", "run.json", "run.json"], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
