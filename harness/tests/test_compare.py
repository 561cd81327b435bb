"""What `compare` calls a change, and what a regression."""

import dataclasses

from parameterized import parameterized

from driver import assert_refused, jaxconform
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
    worse = jaxconform("compare", "old", "new", "--cases", cwd=tmp_path)
    assert (
        worse.returncode == 1
        and "prng/a (b): 1 case" in worse.stdout
        and "jax: 0.10.2 -> 0.12.1" in worse.stdout
    )
    better = jaxconform("compare", "new", "old", "--markdown", "--cases", cwd=tmp_path)
    assert better.returncode == 0 and "## Fixed" in better.stdout


def compare(folder, old, new, *flags):
    write_reports(old, folder / "old")
    write_reports(new, folder / "new")
    return jaxconform("compare", "old", "new", *flags, cwd=folder)


def test_bugs_lead_on_one_screen_with_the_worst_harm_first(tmp_path):
    entry = '[{0}]\ntitle = "Title of {0}"\nharm = "{1}"\nlaws = ["prng/{0}"]\nsymptom = "some symptom"\n'
    harms = {f"b{number:03}": "wasted work" for number in range(134)} | {"b061": "silent wrong result"}
    advice = 'workaround = "Do otherwise."\nreport = "https://example.org/1"\n'
    (tmp_path / "known.toml").write_text("".join(entry.format(*each) + advice for each in harms.items()))
    go, arrive = list(harms)[:50], list(harms)[50:62]

    def run(absent, **fields):
        cases = (
            result("passed", name) if name in absent else result("known", name, bug=name) for name in harms
        )
        return run_of(*cases, **fields)

    done = compare(tmp_path, run(arrive), run(go, jax="0.12.1"), "--known=known.toml")
    lines = done.stdout.splitlines()
    assert done.returncode == 1 and "Known bugs: 50 go, 12 arrive, 72 stay" in lines and len(lines) <= 52
    assert [line.strip() for line in lines[lines.index("Bugs that arrive:") + 1 :][:2]] == [
        "b061 (silent wrong result): Title of b061",
        "Workaround: Do otherwise. https://example.org/1",
    ]
    everything = jaxconform("compare", "old", "new", "--all", cwd=tmp_path).stdout
    assert all(name in everything for name in harms)


def test_a_bug_whose_cases_did_not_run_is_not_said_to_go(tmp_path):
    done = compare(tmp_path, run_of(KNOWN, result("passed", "c")), run_of(UNSUPPORTED, result("passed", "c")))
    assert done.returncode == 1 and "0 go, 0 arrive, 0 stay, 1 were not tested again" in done.stdout


def of_suite(digest, *cases, jax="0.10.2", edited=()):
    run = run_of(*cases, jax=jax, laws={each.law: {"digest": f"{each.law in edited}"} for each in cases})
    return dataclasses.replace(run, environment={**run.environment, "jaxconform": {"digest": digest}})


@parameterized.expand(
    [
        ("law removed", of_suite("1", PASSED), of_suite("2"), Kind.SUITE),
        ("law added", of_suite("1"), of_suite("2", KNOWN, jax="0.12.1"), Kind.SUITE),
        ("law edited", of_suite("1", PASSED), of_suite("2", FAILED, edited=["prng/a"]), Kind.SUITE),
        ("same suite", of_suite("1", PASSED), of_suite("1"), Kind.LOST),
        ("same law", of_suite("1", PASSED), of_suite("2", KNOWN), Kind.NEW_BUG),
        (
            "both",
            of_suite("1", PASSED),
            of_suite("2", FAILED, jax="0.12.1", edited=["prng/a"]),
            Kind.NEW_FAILURE,
        ),
    ]
)
def test_a_change_in_the_suite_is_told_from_one_in_jax(_, old, new, kind):
    assert [change.kind for change in changes(old, new)] == [kind]


def test_a_failure_that_passed_alone_is_flaky(tmp_path):
    done = compare(tmp_path, run_of(PASSED), run_of(dataclasses.replace(FAILED, fails_alone=False)))
    assert done.returncode == 1 and "Flaky" in done.stdout and "New failures" not in done.stdout
    after = jaxconform("compare", "new", "old", "--cases", cwd=tmp_path)
    assert after.returncode == 0 and "Flaky" in after.stdout and "\nFixed:\n" not in after.stdout


def test_a_run_that_never_started_is_one_line(tmp_path):
    done = compare(tmp_path, run_of(PASSED), run_of(complete=False, problems=["The GPU did not start."]))
    [line] = done.stdout.splitlines()
    assert done.returncode == 1 and "The GPU did not start." in line
    swapped = jaxconform("compare", "new", "old", cwd=tmp_path)
    assert_refused(swapped.returncode, swapped.stderr, "The old run executed nothing")
