"""The files that a run leaves, and reading them back."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from driver import assert_refused, jaxconform
from jaxconform.errors import InputError
from jaxconform.model import Outcome
from jaxconform.report.document import to_markdown
from jaxconform.report.join import join
from jaxconform.report.junit import to_junit
from jaxconform.report.results_file import SIZE_LIMIT, read_run, to_json
from jaxconform.report.summary import summarize
from samples import result, run_of

FORMAT_1 = Path(__file__).with_name("results-format-1.json")
HOSTILE = "</script><img src=x onerror=alert(1)> ``` **bold** [link](https://example.com) ]]>"
# What Jenkins' xunit plugin allows in junit-10.xsd, of the elements that are written.
XUNIT = {
    "testsuites": ({"name", "time", "tests", "failures", "errors"}, {"testsuite"}),
    "testsuite": ({"name", "tests", "failures", "errors", "skipped", "time"}, {"properties", "testcase"}),
    "properties": (set(), {"property"}),
    "property": ({"name", "value"}, set()),
    "testcase": ({"name", "classname", "time"}, {"failure", "error", "skipped", "system-out"}),
    **dict.fromkeys(("failure", "error", "skipped"), ({"type", "message"}, set())),
    "system-out": (set(), set()),
}
EVERY_OUTCOME = run_of(*(result(outcome, outcome, HOSTILE) for outcome in Outcome))


def test_junit_keeps_to_the_xunit_schema():
    root = ElementTree.fromstring(to_junit(EVERY_OUTCOME))
    for element in root.iter():
        attributes, children = XUNIT[element.tag]
        assert set(element.attrib) <= attributes and {child.tag for child in element} <= children
    counts = [root[0].get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["7", "1", "1", "3"]
    assert HOSTILE in root.find(".//failure").text


def test_markdown_keeps_messages_as_text():
    text = to_markdown(summarize(EVERY_OUTCOME))
    outside_fences = re.sub(r"(?ms)^  (`{4})text$.*?^  \1$", "", text)
    assert HOSTILE in text
    assert not re.search(r"<img|(?<!\\)\*\*|(?<!\\)\[link", outside_fences)


def test_failures_are_grouped_by_law_and_symptom():
    messages = ["ValueError: 3 is not (2, 4)", "ValueError: 17 is not (8,)", "TypeError: other"]
    [failed] = [
        each
        for each in summarize(run_of(*(result("failed", message=m) for m in messages))).sections
        if each.items
    ]
    assert [item.title for item in failed.items] == ["prng/a: 2 cases", "prng/a: 1 case"]


def test_a_real_format_1_file_opens_whole():
    stored, run = json.loads(FORMAT_1.read_text()), read_run(FORMAT_1)
    assert len(run.cases) > 10
    written = json.loads(to_json(run))
    kept = [
        {key: case[key] for key in old} for case, old in zip(written["cases"], stored["cases"], strict=True)
    ]
    assert {**written, "cases": kept} == stored


def test_the_least_that_the_format_promises_is_enough(tmp_path):
    case = {
        "id": "a/b[cpu]",
        "law": "a/b",
        "backend": "cpu",
        "outcome": "known",
        "bug": "c",
        "message": "\ud800",
    }
    environment = {"jax": "0.12.1", "jaxlib": "0.12.1", "backends": {"cpu": {"devices": 8}}}
    (tmp_path / "in.json").write_text(json.dumps({"format": 1, "environment": environment, "cases": [case]}))
    assert jaxconform("report", "in.json", "--out=out", cwd=tmp_path).returncode == 0
    assert jaxconform("compare", "in.json", "out/results.json", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: text.replace('"shard": null', '"shard": {}'), "the shard has no 'index'"),
        (lambda text: text.replace('"seconds": 0.0', f'"seconds": {10**400}'), "no time that a run could"),
        (lambda text: text[:-200], "truncated or is not JSON"),
        (lambda text: "[" * 100_000, "truncated or is not JSON"),
        (lambda text: '{"tests": []}', "not a jaxconform results file"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer format 2"),
        (lambda text: text.replace('"outcome": "passed"', '"outcome": "great"'), "'great' is not a valid"),
        (
            lambda text: text.replace('"backend": "cpu"', '"backend": 3'),
            "'backend' in case 1 has the wrong type",
        ),
    ],
)
def test_a_bad_results_file_is_refused(tmp_path, damage, cause):
    (tmp_path / "bad.json").write_text(damage(to_json(EVERY_OUTCOME)))
    done = jaxconform("compare", FORMAT_1, tmp_path / "bad.json")
    assert_refused(done.returncode, done.stderr, cause)
    assert done.returncode == 2


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_run(tmp_path / "huge.json")


def test_shards_of_different_runs_do_not_make_a_complete_one():
    shard = lambda index, digest: run_of(
        result("passed", f"n{index}"), shard=dict(index=index, total=2, digest=digest)
    )
    assert [run.complete for run in join([shard(1, "a"), shard(2, "a")])] == [True]
    assert [run.complete for run in join([shard(1, "a"), shard(2, "b")])] == [False, False]
    with pytest.raises(InputError, match="given twice"):
        join([shard(1, "a"), shard(1, "a")])


def test_runs_of_one_release_are_joined_unless_they_overlap():
    a, b = run_of(result("passed", "a")), run_of(result("failed", "b"))
    assert [len(run.cases) for run in join([a, b])] == [2]
    assert [len(run.cases) for run in join([a, a])] == [1, 1]
