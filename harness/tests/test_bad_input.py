"""Bad input ends a run before any case, with one message that names the cause."""

import shutil

import pytest

from driver import assert_refused, run_suite, write_laws

LAWS = """
    @law(RULE, n=[1, 2])
    def test_marks(n):
        "It shows that it ran."
        open("ran", "w").close()
"""
ENTRY = '[bug]\ntitle = "T"\nsymptom = "S"\nlaws = ["mine/marks"]\n'
REFUSALS = [
    (["--num_generated_cases=many"], {}, "num_generated_cases=many"),
    ([], {"JAX_NUM_GENERATED_CASES": "-1"}, "JAX_NUM_GENERATED_CASES"),
    (["--test_targets=("], {}, "not a regular expression"),
    (["--flagfile=absent.flags"], {}, "absent.flags"),
    (["--known=broken.toml"], {}, "broken.toml is not valid TOML"),
    (["--known=unknown.toml"], {}, "the axis n of mine/marks has no value 3"),
    (["--test_targets=nothing"], {}, "matches nothing"),
    (["-k", "nothing"], {}, "matches nothing"),
    (["--report_dir=broken.toml/reports"], {}, "cannot write to the folder"),
    (["--case=mine/mark[cpu-n:1]"], {}, "Did you mean mine/marks?"),
    (["--jax_test_dut=abacus"], {}, "the backend abacus is required"),
    ([], {"XLA_FLAGS": "--xla_no_such_flag"}, "xla_no_such_flag"),
]


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
@pytest.mark.parametrize("arguments, env, cause", REFUSALS)
def test_bad_input_is_refused(tmp_path, workers, arguments, env, cause):
    (tmp_path / "broken.toml").write_text("[bug")
    (tmp_path / "unknown.toml").write_text(ENTRY + "where = { n = [3] }")
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), workers, *arguments, **env)
    assert_refused(run.code, run.output, cause)
    assert run.output.count(cause) == 1
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
@pytest.mark.parametrize(
    "arguments, env, name", [(["--jax_test_dut=gpu"], {}, "gpu"), ([], {"JAX_PLATFORMS": "cuda,cpu"}, "cuda")]
)
def test_a_missing_gpu_fails_the_run_and_its_reports(tmp_path, arguments, env, name):
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), *arguments, **env)
    assert_refused(run.code, run.output, f"the backend {name} is required")
    assert run.junit.get("errors") == "1" and not run.results["complete"]


def test_a_run_in_which_nothing_executes_fails(tmp_path):
    laws = write_laws(tmp_path, '@law(RULE, devices=[99])\ndef test_large(devices):\n    "It needs more."')
    run = run_suite(tmp_path, laws)
    assert_refused(run.code, run.output, "No case executed")
    assert run.junit.get("errors") == "1"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("@law(RULE)\ndef test_a(:", "SyntaxError"),
        ('@law(RULE)\ndef test_a():\n    "A."\n    yield', "would check nothing"),
        ('@law(RULE)\ndef test_a():\n    "A."\ndef test_b(): pass', "test_b has no @law decorator"),
        ('@law(RULE, stage=["a"])\ndef test_a(stage):\n    "A."', "stage is a setting of @law, not an axis"),
    ],
)
def test_a_law_that_would_not_run_is_refused(tmp_path, text, cause):
    run = run_suite(tmp_path, write_laws(tmp_path, text))
    assert_refused(run.code, run.output, cause)
