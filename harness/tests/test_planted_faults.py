"""The planted faults apply and cover every law, and `repro` makes a script that shows one."""

import importlib.metadata
import shutil
import subprocess
import sys
import tomllib

import pytest

from driver import CHECKOUT, environment, jaxconform, run_suite
from jaxconform.declare.catalog import load_catalog

FAULTS = CHECKOUT / "benchmarks" / "faults"
AIMED = CHECKOUT / "benchmarks" / "aimed"
ON_THEIR_RELEASE = pytest.mark.skipif(
    importlib.metadata.version("jax") != "0.10.2", reason="the faults are edits of JAX 0.10.2"
)


def faults_in(folder):
    for file in sorted(folder.glob("*/*.toml")):
        for name, table in tomllib.loads(file.read_text()).items():
            yield file, name, table


def check_aims(folder, *arguments):
    command = [sys.executable, folder / "check.py", *arguments]
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


def test_every_law_is_named_by_a_real_bug_or_an_aimed_fault():
    done = check_aims(AIMED, "--coverage")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_law_that_nothing_breaks_fails_the_check(tmp_path):
    copy = shutil.copytree(CHECKOUT / "benchmarks", tmp_path / "benchmarks")
    shutil.rmtree(copy / "aimed" / "prng")
    done = check_aims(copy / "aimed", "--coverage")
    assert done.returncode == 1
    assert "prng/fold_in_matches_its_model" in done.stdout, done.stderr


@ON_THEIR_RELEASE
def test_a_fault_that_misses_its_law_fails_the_check(tmp_path):
    aims = tmp_path / "aims.toml"
    law = "sharding/a_mesh_whose_parts_disagree_is_refused"
    aims.write_text(f'[miss]\nfault = "index_groups_are_sorted"\nlaws = ["{law}"]')
    done = check_aims(AIMED, aims)
    assert done.returncode == 1
    assert "DID NOT FAIL (passed)" in done.stdout, done.stderr


def test_each_scored_fault_has_its_own_name_and_a_catcher_that_exists():
    names = [name for _, name, _ in faults_in(FAULTS)]
    assert len(set(names)) == len(names)
    catchers = {table["caught_by"] for _, _, table in faults_in(FAULTS) if "caught_by" in table}
    assert catchers - set(load_catalog()) == set()


@ON_THEIR_RELEASE
def test_every_edit_finds_its_place_in_jax():
    packages = importlib.metadata.distribution("jax").locate_file("")
    for _, name, table in [*faults_in(FAULTS), *faults_in(AIMED)]:
        if "needs" in table:
            continue
        sources = {}
        for edit in table.get("edits", []):
            path = packages / edit["module"].replace(".", "/")
            path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
            source = sources.get(path) or path.read_text()
            assert source.count(edit["find"]) == 1, name
            sources[path] = source.replace(edit["find"], edit["replace"])


@ON_THEIR_RELEASE
@pytest.mark.parametrize(
    "fault, law",
    [
        ("vmap_drops_compiler_options", "compile_options/a_transformed_top_level_jit_keeps_its_options"),
        ("key_omits_option_values", "cache_keys/compiler_options_are_in_the_key"),
        ("reshard_inverts_device_permutation", "sharding/device_put_changes_the_device_order"),
        ("index_groups_are_sorted", "prng/groups_split_an_axis"),
    ],
)
def test_the_script_fails_with_the_fault_and_passes_without(tmp_path, fault, law):
    [file] = [file for file, name, _ in faults_in(FAULTS) if name == fault]
    planted = {"PYTHONPATH": FAULTS / "site", "JAXCONFORM_FAULT": f"{file}::{fault}"}
    run = run_suite(tmp_path, f"--test_targets=^{law}", "-x", "--no_confirm", **planted)
    [case] = [case_id for case_id, outcome in run.outcomes.items() if outcome == "failed"]
    made = jaxconform("repro", case, "--out", tmp_path, **planted)
    assert made.returncode == 0, made.stderr

    script = [sys.executable, tmp_path / "repro.py"]
    codes = [
        subprocess.run(script, env=environment(**env), capture_output=True).returncode
        for env in (planted, {})
    ]
    assert codes == [1, 0]
