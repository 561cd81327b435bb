"""What `compare` calls a change, and what a regression."""

from parameterized import parameterized

from driver import jaxconform
from jaxconform.model import NOT_RUN
from jaxconform.report.changes import Kind, changes, is_regression
from jaxconform.report.folder import write_reports
from samples import result, run_of

PASSED, UNSUPPORTED = result("passed"), result("unsupported")
FAILED, KNOWN = result("failed", message="E: 1 is off"), result("known", message="E: 2 is off", bug="b")


@parameterized.expand(
    [
        (PASSED, PASSED, None, False),
        (PASSED, FAILED, Kind.NEW_FAILURE, True),
        (None, FAILED, Kind.NEW_FAILURE, True),
        (KNOWN, FAILED, Kind.NEW_FAILURE, True),
        (PASSED, result("error"), Kind.NEW_FAILURE, True),
        (PASSED, KNOWN, Kind.NEW_BUG, True),
        (UNSUPPORTED, KNOWN, Kind.NEW_BUG, True),
        (KNOWN, result("known", message="E: 2 is off", bug="c"), Kind.NEW_BUG, True),
        (PASSED, None, Kind.LOST, True),
        (KNOWN, UNSUPPORTED, Kind.LOST, True),
        (PASSED, result("error", message=NOT_RUN), Kind.LOST, True),
        (UNSUPPORTED, None, None, False),
        (None, PASSED, None, False),
        (KNOWN, PASSED, Kind.FIXED, False),
        (FAILED, result("fixed"), Kind.FIXED, False),
        (FAILED, KNOWN, None, False),
        (FAILED, result("failed", message="E: 7 is off"), None, False),
        (FAILED, result("failed", message="E: another"), Kind.SYMPTOM, False),
        (PASSED, result("differs"), Kind.DRIFT, False),
        (result("differs"), PASSED, Kind.DRIFT, False),
        (result("passed", fingerprint="1"), result("passed", fingerprint="2"), Kind.DRIFT, False),
    ]
)
def test_each_transition(old, new, kind, regression):
    before, after = (run_of(*filter(None, [each])) for each in (old, new))
    found = changes(before, after)
    assert [change.kind for change in found] == ([kind] if kind else [])
    assert is_regression(found, after) == regression


def test_an_incomplete_run_is_never_clean():
    assert is_regression([], run_of(PASSED, complete=False))


def test_the_command_names_bugs_and_environments(tmp_path):
    write_reports(run_of(PASSED), tmp_path / "old")
    write_reports(run_of(KNOWN, jax="0.12.1"), tmp_path / "new")
    worse = jaxconform("compare", "old", "new", cwd=tmp_path)
    assert (
        worse.returncode == 1
        and "prng/a (b): 1 case" in worse.stdout
        and "jax: 0.10.2 -> 0.12.1" in worse.stdout
    )
    better = jaxconform("compare", "new", "old", "--markdown", cwd=tmp_path)
    assert better.returncode == 0 and "## Fixed" in better.stdout
