"""What looks like a law either runs, or is an error that names it."""

import textwrap

import pytest

from driver import jaxconform, run_suite, write_laws

HEAD = 'from jaxconform import invariant, law\nRULE = invariant("A test.")\n'
FAILS = '@law(RULE)\ndef test_{}():\n    "It fails."\n    assert False, "it ran"\n'
FILES = {
    "indented.py": HEAD + "if True:\n" + textwrap.indent(FAILS.format("indented"), "    "),
    "gated.py": HEAD + "if False:\n" + textwrap.indent(FAILS.format("gated"), "    "),
    "in_class.py": HEAD + "class Laws:\n" + textwrap.indent(FAILS.format("in_class"), "    "),
    "renamed.py": HEAD.replace(" law", " law as rule") + FAILS.format("renamed").replace("@law", "@rule"),
    "_private.py": HEAD + FAILS.format("private"),
    "twice.py": HEAD + FAILS.format("twice") * 2,
    "forgot.py": "open('imported', 'w')\ndef test_forgot():\n    assert False\n",
    "unloadable.py": "import no_such_module\n" + HEAD + FAILS.format("unloadable"),
    "../elsewhere/linked.py": HEAD + FAILS.format("linked"),
}
LAWS = """
    import concurrent.futures, functools, threading

    def fail(delay=0):
        time.sleep(delay)
        assert False, "it ran"

    @law(RULE, name=swept([]))
    def test_empty_sweep(name):
        "It has no value."

    @law(RULE, n=[1], valid=lambda n: False)
    def test_no_point(n):
        "It has no point."

    @law(RULE, value=["bool", "array", "pair", "true"])
    def test_returns(value):
        "It returns what it should assert."
        return {"bool": False, "array": np.arange(2) == 0, "pair": (False, "why"), "true": True}[value]

    @law(RULE, how=["joined", "left", "future", "expected"])
    def test_thread(how):
        "It fails in a thread."
        if how in ("joined", "left"):
            thread = threading.Thread(target=fail, args=[0.2])
            thread.start()
            if how == "joined":
                thread.join()
            return
        with concurrent.futures.ThreadPoolExecutor() as pool:
            future = pool.submit(fail)
        assert how == "future" or future.exception(), "it did not fail"

    @law(RULE)
    @np.errstate(all="raise")
    def test_wrapped():
        "Its code is in NumPy's file."
        fail()

    @law(RULE)
    def test_good():
        "It holds."
"""
EXPECTED = {
    **{f"mine/{name}[cpu]": ("failed", "it ran") for name in ("indented", "in_class", "renamed", "private")},
    **{f"mine/thread[cpu-how:{how}]": ("failed", "it ran") for how in ("joined", "left", "future")},
    **{f"mine/returns[cpu-value:{each}]": ("failed", "returned False") for each in ("bool", "array", "pair")},
    "elsewhere/linked[cpu]": ("failed", "it ran"),
    "mine/wrapped[cpu]": ("failed", "it ran"),
    "mine/gated[cpu]": ("error", "the @law of test_gated is never reached"),
    "mine/twice[cpu]": ("error", "two laws have one name"),
    "mine/forgot[cpu]": ("error", "test_forgot has no @law decorator"),
    "mine/unloadable[cpu]": ("error", "unloadable.py:1: ModuleNotFoundError"),
    "mine/empty_sweep[cpu]": ("error", "sweeps no value"),
    "mine/no_point[cpu]": ("error", "has no valid point"),
    "mine/dangling[cpu]": ("error", "FileNotFoundError"),
    "mine/returns[cpu-value:true]": ("passed", ""),
    "mine/thread[cpu-how:expected]": ("passed", ""),
    "mine/good[cpu]": ("passed", ""),
}


@pytest.fixture
def laws(tmp_path):
    folder = write_laws(tmp_path, LAWS)
    (tmp_path / "elsewhere").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    (folder / "broken_link.py").symlink_to(folder / "dangling.py")
    return folder


def test_each_runs_or_is_an_error(tmp_path, laws):
    run = run_suite(tmp_path, laws, "--no_confirm")
    assert run.outcomes == {case: outcome for case, (outcome, _) in EXPECTED.items()}, run.output
    for case, (_, cause) in EXPECTED.items():
        assert cause in run.cases[case]["message"], case
    assert run.code == 1 and not (tmp_path / "imported").exists()


def test_check_names_each_that_cannot_run(laws):
    done = jaxconform("check", laws)
    assert done.returncode == 1, done.stderr
    for case, (outcome, _) in EXPECTED.items():
        assert outcome != "error" or f"{case.removesuffix('[cpu]')} " in done.stdout, case


def test_a_filter_does_not_hide_a_file_that_cannot_load(tmp_path, laws):
    run = run_suite(tmp_path, laws, "--test_targets=good")
    assert run.code == 0 and "outside the selection cannot run" in run.output
