"""Whatever a case does to its process, it costs that one case, and the reports say so."""

import signal
import subprocess

import pytest

from driver import COMMAND, Finished, environment, processes_with, run_suite, wait_until, write_laws

MISBEHAVING = """
    HOW = "ok assert segfault abort exit_0 sys_exit kill hang gil_hang stray control"
    HOW += " nul surrogate huge ok_after"

    @law(RULE, how=HOW.split(), full=["how"])
    def test_misbehaves(how):
        "A case may do anything."
        jax.device_put(np.ones(2))
        os.write(2, b"native \\xff words\\n")
        with control("the oracle sees"):
            assert how != "control", "it is blind"
        assert how != "assert", "plainly wrong"
        if how == "segfault": ctypes.string_at(0)
        if how == "abort": os.abort()
        if how == "exit_0": os._exit(0)
        if how == "sys_exit": sys.exit(0)
        if how == "kill": os.kill(os.getpid(), signal.SIGKILL)
        if how == "hang": ctypes.CDLL(None).sleep(1000), time.sleep(1000)
        if how == "gil_hang": ctypes.PyDLL(None).system(b"sleep 1000")
        if how == "stray": subprocess.Popen(["sleep", "1000"], start_new_session=True)
        if how == "nul": raise ValueError("before\\0after<b>")
        if how == "surrogate": raise ValueError("before\\ud800after")
        if how == "huge": raise ValueError("start" + "x" * 20_000_000 + "end")

    @law(RULE, isolation="fresh")
    def test_fresh_crash():
        "A fresh process may crash too."
        os.abort()

    @law(RULE, needs=[has.api("jax.no_such_thing")])
    def test_needs_more():
        "It never runs."
        os.abort()

    @law(observed("Nothing promises it."))
    def test_only_observed():
        "It may differ."
        assert False, "other"
"""
EXPECTED = {
    "ok": ("passed", ""),
    "assert": ("failed", "AssertionError: plainly wrong"),
    "segfault": ("failed", "Crash: killed by SIGSEGV\nnative \\xff words"),
    "abort": ("failed", "Crash: killed by SIGABRT\nnative"),
    "exit_0": ("failed", "Crash: exited with status 0"),
    "sys_exit": ("failed", "SystemExit: 0"),
    "kill": ("failed", "Crash: killed by SIGKILL\nnative"),
    "hang": ("failed", "Timeout: killed by SIGKILL after 2 s\nnative"),
    "gil_hang": ("failed", "Timeout"),
    "stray": ("passed", ""),
    "control": ("error", "Control failed: the oracle sees"),
    "nul": ("failed", "ValueError: before\\x00after<b>"),
    "surrogate": ("failed", "ValueError: before\\ud800after"),
    "huge": ("failed", "ValueError: startxxx"),
    "ok_after": ("passed", ""),
}
both_ways = pytest.mark.parametrize("workers", ["-n0", "-n2"])


@both_ways
def test_each_fault_costs_one_case(tmp_path, workers):
    laws = write_laws(tmp_path, MISBEHAVING)
    collected = run_suite(tmp_path, laws, "--collect-only", "-q").output.split("\n\n")[0].split()
    (tmp_path / "tmp").mkdir()
    run = run_suite(tmp_path, laws, workers, "--case_timeout=2", "--no_confirm", TMPDIR=str(tmp_path / "tmp"))

    assert run.code == 1 and run.results["complete"]
    assert (
        sorted(collected)
        == sorted(run.cases)
        == sorted(each.get("name") for each in run.junit.iter("testcase"))
    )
    for how, (outcome, start) in EXPECTED.items():
        case = run.cases[f"mine/misbehaves[cpu-how:{how}]"]
        assert (case["outcome"], case["message"][: len(start)]) == (outcome, start)
    huge = run.cases["mine/misbehaves[cpu-how:huge]"]["message"]
    assert huge.endswith("end") and len(huge) < 10_000
    assert run.outcomes["mine/fresh_crash[cpu]"] == "failed"
    assert run.outcomes["mine/needs_more[cpu]"] == "unsupported"
    assert run.outcomes["mine/only_observed[cpu]"] == "differs"
    assert "--case='mine/misbehaves[cpu-how:segfault]'" in run.output
    assert processes_with(f"TMPDIR={tmp_path}") == []
    assert list((tmp_path / "tmp").glob("jaxconform*")) == []


def test_a_failure_is_rerun_alone_and_pollution_does_not_spread(tmp_path):
    laws = write_laws(
        tmp_path,
        """
        @law(RULE, step=["mark", "trip", "x64", "check", "always"])
        def test_shares(step):
            "Warm cases share a process."
            if step == "mark": sys.marked = True
            if step == "x64": jax.config.update("jax_enable_x64", True)
            assert step != "trip" or not hasattr(sys, "marked"), "an earlier case shows"
            assert step != "check" or not jax.config.jax_enable_x64, "the config leaked"
            assert step != "always", "wrong"
        """,
    )
    cases = run_suite(tmp_path, laws).cases
    seen = {key.partition(":")[2][:-1]: (case["outcome"], case["fails_alone"]) for key, case in cases.items()}
    assert seen["trip"] == ("failed", False)
    assert seen["always"] == ("failed", True)
    assert seen["check"] == ("passed", None)


def test_each_kind_of_process_is_what_the_law_asked_for(tmp_path):
    laws = write_laws(
        tmp_path,
        """
        @law(RULE, config={"jax_enable_x64": True})
        def test_warm():
            "It has eight devices, its config and the user's variables."
            assert (jax.device_count(), jax.numpy.ones(1).dtype) == (8, "float64"), "wrong set-up"
            assert (jax.config.jax_xla_profile_version, os.environ["MINE"]) == (7, "kept"), "wrong variables"

        @law(RULE, env={"XLA_FLAGS": "--xla_force_host_platform_device_count=3"})
        def test_fresh():
            "A fork honours XLA_FLAGS."
            assert jax.device_count() == 3, "the flag was ignored"

        @law(RULE, env={"JAX_ENABLE_X64": "1"})
        def test_cold():
            "JAX's own variables need a new interpreter."
            assert jax.config.jax_enable_x64, "the variable was ignored"

        @law(RULE)
        def test_asserts_count():
            "PYTHONOPTIMIZE must not silence it."
            assert False, "it fails"
        """,
    )
    run = run_suite(tmp_path, laws, "-n2", "--jax_xla_profile_version=7", MINE="kept", PYTHONOPTIMIZE="1")
    seen = {case["law"]: (case["outcome"], case["isolation"]) for case in run.cases.values()}
    assert seen == {
        "mine/warm": ("passed", "warm"),
        "mine/fresh": ("passed", "fresh"),
        "mine/cold": ("passed", "cold"),
        "mine/asserts_count": ("failed", "warm"),
    }


SLEEPING = """
    @law(RULE, n=list(range(6)))
    def test_sleeps(n):
        "All but the first hang."
        if n:
            open(os.environ["STARTED"], "w").close()
            time.sleep(1000)
"""


@both_ways
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_reports_that_say_incomplete(tmp_path, workers, number):
    started = tmp_path / "started"
    command = [*COMMAND, "run", str(write_laws(tmp_path, SLEEPING)), workers]
    env = environment(STARTED=str(started))
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.DEVNULL) as process:
        wait_until(started.exists)
        process.send_signal(number)
        run = Finished(process.wait(30), "", tmp_path / "reports")

    assert run.code != 0 and not run.results["complete"]
    assert len(run.cases) == len(list(run.junit.iter("testcase"))) == 6
    assert run.outcomes["mine/sleeps[cpu-n:5]"] == "error"
    assert "incomplete" in (run.reports / "summary.md").read_text()
    wait_until(lambda: not processes_with(f"STARTED={started}"), 20)


def test_a_lost_worker_is_an_error_and_not_a_shorter_run(tmp_path):
    laws = write_laws(
        tmp_path,
        """
        @law(RULE, n=[0, 1, 2])
        def test_kills_its_worker(n):
            "The worker is the parent of the zygote."
            if n == 0:
                os.kill(int(open(f"/proc/{os.getppid()}/stat").read().rpartition(")")[2].split()[1]), 9)
                time.sleep(60)
        """,
    )
    run = run_suite(tmp_path, laws, "-n1", "--max-worker-restart=0")
    assert run.code != 0
    assert list(run.outcomes.values()) == ["error"] * 3


def test_pdb_stops_inside_the_law(tmp_path):
    laws = write_laws(
        tmp_path,
        """
        @law(RULE)
        def test_fails():
            "It fails."
            answer = 6 * 7 * jax.device_count()
            raise ValueError("wrong")
        """,
    )
    command = [*COMMAND, "run", str(laws), "--pdb"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment(), input="p answer\nc\n", capture_output=True, text=True
    )
    assert "(Pdb) 336" in done.stdout and done.returncode == 1
