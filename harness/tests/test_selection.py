"""Flags, overlays and shards, in real runs."""

import json
import subprocess
import sys

import pytest

from driver import CHECKOUT, Finished, environment, jaxconform, run_suite, write_laws
from jaxconform.flags import Settings
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES
from jaxconform.model import Backend
from jaxconform.sample import quick
from jaxconform.sample.plan import make_plan

LAWS = """
    @law(RULE, a=list(range(5)), b=["x", "y"], slow=lambda a: a == 4)
    def test_grid(a, b):
        "It fails at one point."
        assert (a, b) != (3, "y"), "off by one"
"""
OVERLAY = '[bug]\ntitle = "T"\nsymptom = "{}"\nlaws = ["mine/grid"]\nwhere = {{ a = [{}], b = ["y"] }}\n'


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_flagfiles_and_overlays_reach_the_workers(tmp_path, workers):
    windows = lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    (tmp_path / "known.toml").write_bytes(windows(OVERLAY.format("off by", 3)))
    (tmp_path / "flags").write_bytes(windows("--num_generated_cases=1\n# A comment\n--known=known.toml\n"))
    run = run_suite(
        tmp_path, write_laws(tmp_path, LAWS), workers, "--flagfile=flags", JAX_NUM_GENERATED_CASES="9"
    )
    assert run.code == 0 and len(run.cases) == 2, "one sampled point, and the ledger's witness"
    witness = run.cases["mine/grid[cpu-a:3-b:y]"]
    assert (witness["outcome"], witness["bug"]) == ("known", "bug")


@pytest.mark.parametrize(
    "symptom, a, flags, outcome, code",
    [
        ("another symptom", 3, [], "failed", 1),
        ("off by", 2, [], "fixed", 0),
        ("off by", 2, ["--strict_known"], "fixed", 1),
    ],
)
def test_the_ledger_decides_the_exit_status(tmp_path, symptom, a, flags, outcome, code):
    (tmp_path / "known.toml").write_text(OVERLAY.format(symptom, a))
    case = f"mine/grid[cpu-a:{a}-b:y]"
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), "--known=known.toml", f"--case={case}", *flags)
    assert (run.outcomes, run.code) == ({case: outcome}, code)
    assert run.junit.get("failures") == str(code)


def test_filters_combine(tmp_path):
    flags = ["--skip-slow", "--test_targets=b:x", "--exclude_test_targets=a:[01]"]
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), *flags)
    assert list(run.cases) == ["mine/grid[cpu-a:2-b:x]", "mine/grid[cpu-a:3-b:x]"]


def planned(**settings):
    plan = make_plan(Settings(**settings), [CASES], [Backend("cpu", "cpu", 8)], load_ledger())
    return {case.id for case in plan.cases if not case.law.startswith("corpus/")}


def test_a_small_sample_is_a_small_part_of_the_default_run_with_every_law():
    small, half, default = (planned(samples=count) for count in (1, 5, 10))
    assert small < half < default and len(small) < len(default) / 4
    assert {each.partition("[")[0] for each in small} == {each.partition("[")[0] for each in default}


def test_the_quick_run_is_the_stored_choice(tmp_path, monkeypatch):
    law = "prng/all_gather_moves_keys_like_their_data"
    first, *others = sorted(planned(include=law))
    (tmp_path / "quick.json").write_text(json.dumps({law: [quick.point_of(first)]}))
    monkeypatch.setattr(quick, "QUICK", tmp_path / "quick.json")
    assert others and planned(include=law, skip_slow=True) == {first}
    assert planned(cases=(others[0],), skip_slow=True) == {others[0]}


def test_three_shards_joined_equal_one_whole_run(tmp_path):
    laws = write_laws(tmp_path, LAWS)
    whole = run_suite(tmp_path, laws, "--shuffle=1")
    run_suite(tmp_path, laws, "--shard=1/3", "--report_dir=1")
    run_suite(tmp_path, laws, "--shard=2/3", "--report_dir=2", "-n2")
    run_suite(tmp_path, laws, "--report_dir=3", TEST_SHARD_INDEX="2", TEST_TOTAL_SHARDS="3")
    assert [len(Finished(0, "", tmp_path / part).cases) for part in "123"] == [4, 3, 3]

    assert jaxconform("report", "3", "1", "2", "--out=all", cwd=tmp_path).returncode == 0
    joined = Finished(0, "", tmp_path / "all")
    assert joined.outcomes == whole.outcomes and joined.results["complete"]
    assert (joined.junit.get("tests"), joined.junit.get("failures")) == ("10", "1")

    partial = jaxconform("report", "1", "3", "--out=part", cwd=tmp_path)
    assert partial.returncode == 1 and "shard 2 of 3 is missing" in partial.stdout
    assert not Finished(0, "", tmp_path / "part").results["complete"]


def test_plain_pytest_in_the_checkout_reports_a_founding_bug(tmp_path):
    case = "corpus/options_object_attributeerror[cpu]"
    command = [sys.executable, "-m", "pytest", "-n", "auto", f"--case={case}", f"--report_dir={tmp_path}"]
    done = subprocess.run(command, cwd=CHECKOUT, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert Finished(0, "", tmp_path).outcomes == {case: "known"}
