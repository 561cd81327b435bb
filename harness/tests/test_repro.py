"""`jaxconform repro`, from a case id to two files."""

import socket
import subprocess
import sys
import textwrap

import pytest

from driver import assert_refused, environment, jaxconform, write_laws
from jaxconform.ledger.entries import Entry, Project
from jaxconform.privacy import anonymize, jax_variables
from jaxconform.repro.issue import tracker
from jaxconform.repro.reduction import Reducer

LAWS = """
    STEPS = {"add": lambda x, n: x + n, "scale": lambda x, n: x * n}

    @law(RULE, size=[1, 2, 3, 4], step=list(STEPS), how=["value", "crash", "hang"], strict=[False, True])
    def test_rule(size, step, how, strict):
        "The result is small."
        with control("the input is small"):
            x = jax.numpy.ones(size)
        if size == 2:
            raise TypeError("another symptom")
        broken = strict and STEPS[step](x, 1).size > 2  # Comments survive.
        if how == "crash" and broken:
            os.abort()
        elif how == "hang" and broken:
            time.sleep(1000)
        assert not broken, f"{size} is large in {os.environ['HOME']} for {os.environ.get('MY_TOKEN')}"

    @law(observed("Nothing promises it."))
    def test_watched():
        "It differs."
        assert False, "other"
"""


def repro(folder, case, *flags, **env):
    laws = write_laws(folder, LAWS)
    return jaxconform("repro", case, "--out=out", f"--laws={laws}", *flags, cwd=folder, **env)


@pytest.mark.parametrize("how, symptom", [("value", "3 is large"), ("crash", "SIGABRT"), ("hang", "Timeout")])
def test_a_failure_shrinks_while_its_symptom_holds(tmp_path, how, symptom):
    done = repro(tmp_path, f"mine/rule[cpu-size:4-step:scale-how:{how}-strict:True]", "--case_timeout=4")
    assert f"mine/rule[cpu-size:3-step:add-how:{how}-strict:True]" in done.stdout, done.stderr
    script, issue = ((tmp_path / "out" / name).read_text() for name in ("repro.py", "issue.md"))
    assert script in issue and symptom in issue and "`strict = False`" in issue
    assert "(x + 1).size > 2  # Comments survive." in script
    assert "STEPS" not in script and "jaxconform" not in script and "control(" not in script


def test_a_draft_runs_alone_names_nobody_and_is_not_overwritten(tmp_path):
    case, env = (
        "mine/rule[cpu-size:3-step:add-how:value-strict:True]",
        {"JAX_API_TOKEN": "s3cr3t-1", "MY_TOKEN": "s3cr3t-2"},
    )
    assert repro(tmp_path, case, "--case_timeout=4", HOME="/home/alice", USER="alice", **env).returncode == 0
    issue = (tmp_path / "out/issue.md").read_text()
    for private in ("alice", "s3cr3t", str(tmp_path), f"'{socket.gethostname()}'", sys.prefix):
        assert private not in issue
    alone = subprocess.run(
        [sys.executable, "-I", "out/repro.py"], cwd=tmp_path, env=environment(), capture_output=True
    )
    assert b"AssertionError: 3 is large" in alone.stderr

    again = repro(tmp_path, case)
    assert_refused(again.returncode, again.stderr, "--force")
    assert (tmp_path / "out/issue.md").read_text() == issue


def test_a_known_bug_links_its_report(tmp_path):
    assert jaxconform("repro", "corpus/all_gather_untiled[cpu]", "--out", tmp_path).returncode == 0
    assert (
        "already reported: https://github.com/jax-ml/jax/issues/23647" in (tmp_path / "issue.md").read_text()
    )


@pytest.mark.parametrize(
    "case, cause",
    [
        ("mine/rule[cpu-size:1-step:add-how:value-strict:True]", "does not reproduce alone"),
        ("mine/watched[cpu]", "observed law"),
        ("mine/rul[cpu]", "Did you mean mine/rule?"),
        (
            "mine/rule[cpu-size:1-step:ad-how:value-strict:True]",
            "Did you mean mine/rule[cpu-size:1-step:add-",
        ),
        ("mine/rule", "is not a case id"),
    ],
)
def test_no_draft_without_a_bug(tmp_path, case, cause):
    done = repro(tmp_path, case)
    assert_refused(done.returncode, done.stderr, cause)
    assert not (tmp_path / "out").exists()


def test_secrets_are_removed_and_settings_kept():
    environ = {
        "JAX_ENABLE_X64": "1",
        "XLA_FLAGS": "--a=1 --my_token=abc",
        "JAX_X_SECRET": "hunter22",
        "OTHER": "1",
    }
    assert jax_variables(environ) == {"JAX_ENABLE_X64": "1", "XLA_FLAGS": "--a=1 --my_token=<removed>"}
    assert anonymize("hunter22 in /Users/bob/x", environ) == "<removed> in ~/x"


def test_a_bugs_name_gives_a_draft_in_a_maintainers_order(tmp_path):
    done = jaxconform("repro", "debug_nans_lost_after_var", "--out", tmp_path)
    assert "from corpus/debug_nans_lost_after_var[cpu]" in done.stdout, done.stderr
    issue = (tmp_path / "issue.md").read_text()
    assert (
        issue.index("```python")
        < issue.index("AssertionError")
        < issue.index("Last good: 0.7.2. First bad: 0.8.")
    )
    assert "jaxconform" not in issue and "debug_nans_lost_after_var" not in issue


def test_a_draft_goes_to_the_project_at_fault():
    bug = Entry("name", "Title", None, None, (), project=Project.XLA)
    assert "openxla/xla" in tracker(bug) and "jax-ml/jax" in tracker(None)


def test_the_reducer_enters_functions_loops_and_expressions():
    script = """
        import json, math

        def unused():
            return json.dumps({})

        def fault(x, scale=1):
            y = abs(x) + math.pi
            return y * scale / (x - x)

        def outer(x, spare):
            result = fault(x)
            return result

        def main():
            total = 0
            for step in range(1, 4):
                total += step
                if total:
                    last = round(outer(step, unused()))

        if __name__ == "__main__":
            main()
    """

    def divides_by_zero(text):
        try:
            exec(text, {"__name__": "__main__"})
        except Exception as error:
            return isinstance(error, ZeroDivisionError)
        return False

    reduced = Reducer(textwrap.dedent(script), divides_by_zero, lambda: True).run()
    assert divides_by_zero(reduced) and len(reduced.splitlines()) <= 3, reduced


def of_script(folder, text):
    (folder / "mine.py").write_text(textwrap.dedent(text))
    return jaxconform("repro", "mine.py", "--out=out", cwd=folder)


def test_a_script_is_cut_down_looked_up_and_kept_from_the_users_files(tmp_path):
    (tmp_path / "data/scratch").mkdir(parents=True)
    unrelated = "".join(f"        step{n} = np.arange({n}).sum()\n" for n in range(90))
    script = f"""
        import os, shutil
        import jax, numpy as np
{unrelated}
        keys = jax.random.split(jax.random.key(0), 1)
        shutil.rmtree(os.path.join({str(tmp_path / "data")!r}, "scratch"), ignore_errors=True)
        open("log", "w").write("started")
        print(jax.pmap(lambda k: jax.lax.all_gather(k, "i"), "i")(keys))
    """
    done = of_script(tmp_path, script)
    assert "knows this bug as all_gather_untiled" in done.stdout, done.stderr
    reduced = (tmp_path / "out/repro.py").read_text()
    assert len(reduced.splitlines()) <= 4 and reduced in (tmp_path / "out/issue.md").read_text()
    assert (tmp_path / "data/scratch").exists() and not (tmp_path / "log").exists()


def test_an_assertion_is_not_made_to_fail_for_another_reason(tmp_path):
    script = """
        import jax
        unrelated = 1
        value = jax.numpy.int32(1)
        value = value + 1
        assert value == 3
    """
    assert of_script(tmp_path, script).returncode == 0
    reduced = (tmp_path / "out/repro.py").read_text()
    assert "value + 1" in reduced and "unrelated" not in reduced


@pytest.mark.parametrize(
    "script, code, cause",
    [
        ("import jax", 1, "passes on this JAX"),
        ("assert False", 1, "without importing JAX"),
        ("import jax, absent_package", 1, "fails in its own code"),
        ("def broken(:", 2, "not valid Python"),
        ("#" * 300_000, 2, "limit of 256 KiB"),
    ],
    ids=range(5),
)
def test_no_draft_from_a_script_that_shows_no_bug(tmp_path, script, code, cause):
    done = of_script(tmp_path, script)
    assert_refused(done.returncode, done.stderr, cause)
    assert done.returncode == code and not (tmp_path / "out").exists()
