"""Reading overlays, and drafting them."""

import tomllib
from collections import Counter

import pytest

from jaxconform.declare.corpus import read_script
from jaxconform.errors import InputError
from jaxconform.judge.draft import draft_overlay
from jaxconform.ledger.files import load_ledger, read_entries
from jaxconform.locations import CASES, LEDGER
from samples import result, run_of

BUG = "all_gather_untiled"
SCRIPT = f"corpus/{BUG}"
GOOD = 'title = "T"\nsymptom = "S"\nlaws = ["prng/a"]\n'


@pytest.mark.parametrize(
    "text, cause",
    [
        (f"[bug]\n{GOOD}wher = 1", "Did you mean where"),
        (f'[bug]\n{GOOD}jax = "0.6"', "not a range"),
        (f"[bug]\n{GOOD}where = {{ a = [] }}", "at least one"),
        (f"[bug]\n{GOOD}intermittent = true", "intermittent must be a string"),
        (f"[bug]\n{GOOD}".replace('"S"', '".*"'), "would hide any failure"),
        (f"[bug]\n{GOOD}".replace('"S"', '"."'), "would hide any failure"),
        (f"[bug]\n{GOOD}".replace('"S"', r"'\w+: '"), "would hide any failure"),
        pytest.param(f"[bug]\n{GOOD}".replace("S", "(" * 2000 + "S" + ")" * 2000), "too deeply", id="deep"),
        (f"[bug]\n{GOOD}".replace('"S"', '"("'), "not a regular expression"),
        ('[bug]\ntitle = "T"', "laws is missing"),
        (f'[bug]\n{GOOD}harm = "bad"', "harm must be one of 'silent wrong result'"),
        (f"[bug]\n{GOOD}project = 1", "project must be one of"),
        ("bug = 1", "expected a table"),
    ],
)
def test_a_malformed_entry_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(InputError, match=rf"known.toml, \[bug\]: .*{cause}"):
        read_entries(tmp_path / "known.toml")


@pytest.mark.parametrize(
    "message", ['ValueError: it\'s [3] at /a/b "c" \\d', "Crash: killed by SIGSEGV\nstack", "E: " + "x" * 500]
)
def test_a_drafted_symptom_matches_its_own_failure_alone(tmp_path, message):
    (tmp_path / "draft.toml").write_text(draft_overlay(run_of(result("failed", message=message))))
    [entry] = read_entries(tmp_path / "draft.toml")
    assert entry.clauses[0].symptom.search(message)
    assert not entry.clauses[0].symptom.search("ValueError: something else")


def overlaid(tmp_path, overlay):
    (tmp_path / "overlay.toml").write_text(overlay)
    return load_ledger([tmp_path / "overlay.toml"])


def test_a_cause_counts_once_and_an_opinion_not_at_all(tmp_path):
    ledger = overlaid(tmp_path, f'[a]\n{GOOD}[b]\n{GOOD}same_cause_as = "a"\n[c]\n{GOOD}not_a_bug = "Meant."')
    assert [entry.name for entry in ledger.defects("abc")] == ["a"]
    assert [entry.name for entry in ledger.defects("b")] == ["a"]


@pytest.mark.parametrize("other, cause", [("aa", "no entry"), ("a", "has a same_cause_as itself")])
def test_a_link_that_leads_nowhere_is_refused(tmp_path, other, cause):
    with pytest.raises(InputError, match=cause):
        overlaid(tmp_path, f'[a]\n{GOOD}same_cause_as = "{other}"')


def test_a_commit_is_a_fix_and_no_report(tmp_path):
    commit, issue = "https://example.org/commit/1a", "https://example.org/issues/1"
    entries = overlaid(tmp_path, f'[a]\n{GOOD}upstream = "{commit}"\n[b]\n{GOOD}upstream = "{issue}"').entries
    assert (entries["a"].report, entries["a"].fix, entries["a"].upstream) == (None, commit, commit)
    assert (entries["b"].report, entries["b"].fix, entries["b"].upstream) == (issue, None, issue)


def script_clauses(tmp_path, overlay):
    return overlaid(tmp_path, overlay).clauses(SCRIPT)


def test_a_built_in_entry_implies_its_script_and_takes_its_url():
    entry = load_ledger().entries[BUG]
    [law], [script] = entry.clauses[:1], load_ledger().clauses(SCRIPT)
    assert (script.symptom, script.releases, script.where) == (law.symptom, law.releases, ({},))
    assert entry.upstream == "https://github.com/jax-ml/jax/issues/23647"


def test_an_overlay_that_lists_laws_expects_those_alone(tmp_path):
    assert script_clauses(tmp_path, f"[{BUG}]\n{GOOD}") == []


def test_an_overlay_gives_the_script_its_own_range(tmp_path):
    also = f'[[{BUG}.also]]\nlaws = ["{SCRIPT}"]\njax = "<0.5"'
    [clause] = script_clauses(tmp_path, f"[{BUG}]\n{GOOD}{also}")
    assert [each.text for each in clause.releases] == ["<0.5"]


def test_an_entry_with_no_laws_speaks_of_its_script(tmp_path):
    [clause] = script_clauses(tmp_path, f'[{BUG}]\ntitle = "T"\nsymptom = "S"')
    assert clause.symptom.pattern == "S"


@pytest.mark.parametrize("file", sorted(LEDGER.glob("*.toml")), ids=lambda file: file.stem)
def test_a_file_of_the_ledger_is_sorted_and_repeats_nothing(file):
    tables = tomllib.loads(file.read_text())
    assert list(tables) == sorted(tables)
    for name, table in tables.items():
        script = CASES / "corpus" / f"{name}.py"
        if not script.exists():
            assert table["laws"][0].startswith(f"{file.stem}/"), f"{name} belongs to another area"
            continue
        assert file.stem in (read_script(script).area, "generated"), f"{name} belongs to another area"
        assert "upstream" not in table, f"give the URL of {name} as the source of its script"
        own = [block for block in table.get("also", []) if f"corpus/{name}" in block.get("laws", [])]
        assert own != [{"laws": [f"corpus/{name}"]}], f"{name} implies its script"


def test_no_two_files_of_the_ledger_share_a_name():
    names = Counter(entry.name for entry in read_entries(LEDGER))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_bug_is_not_expected_before_its_first_bad_release():
    clauses = load_ledger().entries["vmap_of_shard_map_psum"].clauses
    assert not any(clause.shows_on("0.8.0") for clause in clauses)
    assert all(clause.shows_on("0.8.1") for clause in clauses)
