"""`measure` turns what releases show into the ledger's ranges."""

import pytest

from driver import assert_refused, jaxconform
from jaxconform.ledger.editing import with_ranges
from jaxconform.ledger.files import measured_releases, read_entries
from jaxconform.model import Outcome, Result
from jaxconform.report.results_file import to_json
from samples import result, run_of

LEDGER = """\
# A comment stays.
[bug]
title = "T"
jax = ">=1.2"
symptom = 'off by one'
laws = ["prng/a"]

[[bug.also]]
laws = ["prng/b"]
"""
BAD = "AssertionError: off by one"


@pytest.fixture
def measure(tmp_path):
    (tmp_path / "known.toml").write_text(LEDGER)
    (tmp_path / "releases.txt").write_text("1.0\n1.2\n1.4\n")

    def call(release, *cases, flags=(), **fields):
        (tmp_path / "run.json").write_text(to_json(run_of(*cases, jax=release, **fields)))
        done = jaxconform("measure", "run.json", "--ledger=.", "--out=out", *flags, cwd=tmp_path)
        [entry] = read_entries(tmp_path / "known.toml")
        return done, [[each.text for each in clause.releases] for clause in entry.clauses]

    return call


@pytest.mark.parametrize(
    "release, a, b, ranges",
    [
        ("1.5", "fixed", "known", [[">=1.2,<1.5"], [">=1.2"]]),
        ("1.1", "failed", "failed", [[">=1.1"], [">=1.1"]]),
        ("1.1", "passed", "passed", [[">=1.2"], [">=1.2"]]),
        ("1.3", "known", "fixed", [[">=1.2"], [">=1.2,<1.3", ">=1.4"]]),
        ("1.0", "failed", "passed", [[], [">=1.2"]]),
        ("1.5", "unsupported", "known", [[">=1.2"], [">=1.2"]]),
    ],
)
def test_a_bug_ends_begins_or_stays(tmp_path, measure, release, a, b, ranges):
    cases = [
        result(each, name, BAD if each in ("failed", "known") else "") for name, each in zip("ab", (a, b))
    ]
    done, written = measure(release, *cases)
    assert (done.returncode, written) == (0, ranges), done.stderr
    assert release in measured_releases(tmp_path)
    assert (tmp_path / "known.toml").read_text().startswith("# A comment stays.\n")


def test_a_new_failure_is_drafted_and_never_accepted(tmp_path, measure):
    done, written = measure("1.5", result("failed", "a", "AssertionError: new", values="[7]"))
    assert (done.returncode, written) == (1, [[">=1.2"], [">=1.2"]])
    [draft] = read_entries(tmp_path / "out" / "1.5" / "new.toml")
    assert (draft.ranges("prng/a"), draft.clauses[0].values) == ([">=1.5"], ("[7]",))


def test_a_bug_that_is_fixed_at_some_points_is_left_to_a_person(measure):
    cases = [
        Result("prng/a[cpu-n:1]", "prng/a", "cpu", Outcome.KNOWN, "bug", BAD),
        Result("prng/a[cpu-n:2]", "prng/a", "cpu", Outcome.FIXED, "bug"),
    ]
    done, written = measure("1.5", *cases)
    assert (done.returncode, written[0]) == (1, [">=1.2"]) and "split its `where`" in done.stdout


def test_a_script_whose_range_is_its_entrys_again_loses_its_block():
    name = "all_gather_untiled"
    entry = f'[{name}]\njax = ">=1.2"\nlaws = ["prng/a"]\n'
    block = f'\n[[{name}.also]]\njax = ">=1.4"\nlaws = ["corpus/{name}"]\n'
    assert with_ranges(entry + block, {name: (None, [[">=1.2"], [">=1.2"]])}) == entry


def test_a_dry_run_only_prints(tmp_path, measure):
    done, _ = measure("1.5", result("fixed"), flags=["--dry_run"])
    assert ">=1.2 -> >=1.2,<1.5" in done.stdout
    assert (tmp_path / "known.toml").read_text() == LEDGER and "1.5" not in measured_releases(tmp_path)


@pytest.mark.parametrize(
    "release, fields, cause",
    [("1.5", {"complete": False}, "cannot be trusted"), ("1.5.dev1", {}, "not a release")],
)
def test_a_run_that_proves_nothing_is_refused(measure, release, fields, cause):
    done, written = measure(release, result("fixed"), **fields)
    assert_refused(done.returncode, done.stderr, cause)
    assert written[0] == [">=1.2"]
