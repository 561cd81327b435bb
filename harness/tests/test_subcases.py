"""Every subcase runs and is judged on its own, and `repro` emits one alone."""

import pytest

from driver import jaxconform, run_suite, write_laws

LAWS = """
    from jaxconform.kit.subcases import subcase, subcases

    STEPS = {"keep": lambda x: x, "double": lambda x: 2 * x, "negate": lambda x: -x}

    def note(text):
        with open(os.environ["LOG"], "a") as log:
            print(text, file=log)

    @law(RULE)
    def test_every_ending():
        "Each way to fail is followed by more."
        for how in subcases(["pass", "value", "error", "crash", "hang", "last"]):
            note(how)
            assert how != "value", "wrong"
            if how == "error": raise ValueError("raised")
            if how == "crash": os.abort()
            if how == "hang": time.sleep(1000)
        with subcase("block crashes"):
            note("block crashes")
            os.abort()
        with subcase("one line"): note("one line"); assert False, "in a line"
        with subcase("block passes"):
            try:
                note("block passes")
            finally:
                pass
        assert False, "at the end"

    @law(RULE, ledger=["none", "one", "both", "named", "stale", "misnamed"])
    def test_nested(ledger):
        "A step keeps a number."
        for step in subcases(STEPS):
            y = STEPS[step](3)
            with subcase("sign"):
                assert y > 0, f"{y} is negative"
            with subcase("size"):
                assert abs(y) == 3, f"{y} has grown"

    @law(RULE)
    def test_names():
        "Items name themselves."
        for _ in subcases([len, (1, "a"), object(), np.ones(2), "same", "same"]):
            assert False, "no"
        for _ in subcases({"key": object()}.items()):
            assert False, "no"
        for _ in subcases([2], name=lambda n: n * n):
            with control("it can tell"):
                assert False, "no"

    @law(RULE)
    def test_history():
        "The second turn fails only after the first."
        seen = []
        for n in subcases(range(2)):
            seen.append(n)
            assert len(seen) == 1, "it remembers"
"""
OVERLAY = """
[grows]
title = "T"
symptom = "has grown"
laws = ["mine/nested"]
where = { ledger = ["one", "both"] }
also = [
    { laws = ["mine/nested"], where = { ledger = ["named"] }, subcases = ["double"] },
    { laws = ["mine/nested"], where = { ledger = ["stale"] }, subcases = ["double/size", "keep/size"] },
    { laws = ["mine/nested"], where = { ledger = ["misnamed"] }, subcases = ["double/sign"] },
]

[flips]
title = "T"
symptom = "is negative"
laws = ["mine/nested"]
unless = { ledger = ["none", "one"] }
subcases = ["*/sign"]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subcases")
    (folder / "known.toml").write_text(OVERLAY)
    flags = ("--known=known.toml", "--no_confirm", "--case_timeout=5", "--num_generated_cases=6")
    return run_suite(folder, write_laws(folder, LAWS), *flags, LOG=str(folder / "log"))


def listed(case, key):
    return [(each["name"], each[key]) for each in case["subcases"]]


def test_each_subcase_runs_once_whatever_came_before(run):
    assert listed(run.cases["mine/every_ending[cpu]"], "kind") == [
        ("value", "wrong_value"),
        ("error", "error"),
        ("crash", "crash"),
        ("hang", "hang"),
        ("block crashes", "crash"),
        ("one line", "wrong_value"),
        ("", "wrong_value"),
    ]
    assert (run.reports.parent / "log").read_text().splitlines() == [
        *("pass", "value", "error", "crash", "hang", "last"),
        *("block crashes", "one line", "block passes"),
    ]


@pytest.mark.parametrize(
    "ledger, outcome, parts",
    [
        ("none", "failed", ["failed", "failed"]),
        ("one", "failed", ["known", "failed"]),
        ("both", "known", ["known", "known"]),
        ("named", "known", ["known", "known"]),
        ("stale", "fixed", ["known", "known", "fixed"]),
        ("misnamed", "failed", ["failed", "known", "fixed"]),
    ],
)
def test_a_case_is_known_only_if_every_failing_subcase_is(run, ledger, outcome, parts):
    case = run.cases[f"mine/nested[cpu-ledger:{ledger}]"]
    assert (case["outcome"], [each["outcome"] for each in case["subcases"]]) == (outcome, parts)
    assert [each["name"] for each in case["subcases"][:2]] == ["double/size", "negate/sign"]


def test_the_reports_show_what_a_known_failure_would_have_hidden(run):
    assert run.cases["mine/nested[cpu-ledger:one]"]["message"] == "AssertionError: -3 is negative"
    assert set(run.results["bugs"]) == {"grows", "flips"}
    assert "negate/sign" in (run.reports / "summary.md").read_text()
    assert "Subcase negate/sign is failed" in (run.reports / "junit.xml").read_text()


def test_items_name_their_subcases(run):
    names = ["len", "(1, a)", "#3", "#4", "same", "same #2", "key"]
    assert listed(run.cases["mine/names[cpu]"], "outcome") == [
        *((n, "failed") for n in names),
        ("4", "error"),
    ]


def test_a_drafted_overlay_covers_every_failing_subcase(run, tmp_path):
    case = "mine/nested[cpu-ledger:none]"
    (tmp_path / "draft.toml").write_text(jaxconform("overlay", run.reports).stdout)
    again = run_suite(tmp_path, write_laws(tmp_path, LAWS), "--known=draft.toml", f"--case={case}")
    assert again.outcomes == {case: "known"}


def script_of(folder, case, *flags):
    done = jaxconform("repro", case, "--out=out", f"--laws={write_laws(folder, LAWS)}", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return (folder / "out" / "repro.py").read_text()


def test_repro_emits_the_named_subcase_alone(tmp_path):
    script = script_of(tmp_path, "mine/nested[cpu-ledger:none]", "--subcase=negate/sign")
    assert script.endswith('y = -3\nassert y > 0, f"{y} is negative"\n')
    assert "subcase" not in script and "STEPS" not in script


def test_repro_keeps_the_earlier_subcases_if_the_failure_needs_them(tmp_path):
    assert "for n in range(2):" in script_of(tmp_path, "mine/history[cpu]")


def test_check_refuses_subcases_that_cannot_be_skipped_or_picked_out(tmp_path):
    laws = """
        from jaxconform.kit.subcases import subcase, subcases

        def helper():
            with subcase("hidden"):
                pass

        @law(RULE)
        def test_tangled():
            "It breaks each rule."
            for n in subcases([1, 2]):
                last = n
                break
            print(last, list(subcases([3])), helper())
    """
    output = jaxconform("check", write_laws(tmp_path, laws)).stdout
    for problem in ("uses last outside", "by break or return", "other than as", "in a helper"):
        assert problem in output
