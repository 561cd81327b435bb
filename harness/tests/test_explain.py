"""`jaxconform explain`, and the same matching on a failed case."""

import subprocess

import pytest

from driver import COMMAND, assert_refused, environment, jaxconform, run_suite, write_laws
from jaxconform.explain.logs import SIZE_LIMIT
from jaxconform.explain.matching import looks_like
from jaxconform.ledger.files import load_ledger
from jaxconform.report.bugs import first_fixed, standing

LEDGER = load_ledger()
ERROR = "TypeError: _psum_invariant_abstract_eval() got an unexpected keyword argument 'axis_index_groups'"
LOG = f"""\
step 10, loss 0.3
Traceback (most recent call last):
  File "train.py", line 9, in <module>
    print(jax.jit(jax.vmap(f))(x).shape)
{ERROR}
--------------------
For simplicity, JAX has removed its internal frames from the traceback of the following exception.
"""


def traceback_of(source, message):
    return (
        f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    {source}\n{message}\n'
    )


@pytest.mark.parametrize(
    "log",
    [
        LOG,
        ERROR,
        ERROR.partition(": ")[2],
        ERROR.replace("keyword argument", "keyword\n  argument"),
        "".join(f"2026-01-02T03:04:05Z [rank 3] {line}\n" for line in LOG.splitlines()),
        LOG.replace("TypeError", "\x1b[0;31mTypeError\x1b[0m"),
        LOG + traceback_of("launch()", "RuntimeError: worker 3 failed"),
    ],
)
def test_a_distinctive_message_is_found_however_it_was_logged(log):
    assert looks_like(log, LEDGER, "0.8.3") == "It looks like vmap_of_shard_map_psum."


@pytest.mark.parametrize(
    "message",
    [
        "AssertionError: \nArrays are not equal\nwrong values\nMismatched elements: 15 / 135 (11.1%)",
        "AssertionError",
        "AssertionError: wrong values",
        "IndexError: tuple index out of range",
        "TypeError: cannot reshape array of shape (4, 3) (size 12) into shape 5",
        "RuntimeError: Array has been deleted with shape=float32[3].",
        "AttributeError: 'int' object has no attribute 'dtype'",
        "ValueError: Received incompatible devices for jitted computation.",
        "jax.errors.KeyReuseError: In random_bits, argument 0 is already consumed.",
        "jax.errors.UnexpectedTracerError: Encountered an unexpected tracer.",
        "Segmentation fault (core dumped)",
        "TypeError: 'NoneType' object is not iterable",
        "TypeError: unhashable type: 'list'",
        "TypeError: add does not accept dtype bool at position 0.",
        "OverflowError: Python integer 300 out of bounds for int8",
        "RecursionError: maximum recursion depth exceeded",
        "TypeError: select cases must have the same shapes, got [(), (2,)].",
    ],
)
@pytest.mark.parametrize("release", ["0.4.38", "0.8.3", "0.12.1"])
def test_nothing_is_guessed_from_a_common_message(message, release):
    assert looks_like(message, LEDGER, release) == ""
    assert looks_like(traceback_of("loss = jax.jit(step)(state)", message), LEDGER, release) == ""


def test_a_common_message_fits_where_the_traceback_names_the_subject():
    log = traceback_of("jax.lax.pad(keys, keys[0], [(1, 0, 0)])", "MLIRError: Operation creation failed:")
    assert looks_like(log, LEDGER, "0.12.1") == "It may be key_pad."


def test_a_native_crash_is_found():
    log = "F0000 00:00:17.1 99 hlo_sharding_util.cc:3008] Check failed: sliced.has_value()\nAborted\n"
    assert looks_like(log, LEDGER, "0.12.1") == "It looks like unequal_axes_reshard_abort."


def test_a_bug_stands_by_its_ranges(tmp_path):
    entry = '[{}]\ntitle = "T"\nlaws = ["a/b"]\nsymptom = "some symptom"\njax = {}\n'
    ranges = {"gone": '">0.5.3,<0.7.2"', "back": '["<0.6.2", ">0.9.2"]'}
    (tmp_path / "known.toml").write_text("".join(entry.format(*each) for each in ranges.items()))
    entries = load_ledger([tmp_path / "known.toml"]).entries
    assert standing(entries["gone"], "0.6.2") == "JAX 0.6.2 has it. First fixed in 0.7.2."
    assert standing(entries["gone"], "0.8.3").startswith("JAX 0.8.3 is not known to have it.")
    assert first_fixed(entries["back"]) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_the_command_gives_the_workaround_and_the_link(tmp_path, encoding):
    (tmp_path / "job.log").write_bytes(f"café\n{LOG}".replace("\n", "\r\n").encode(encoding))
    done = jaxconform("explain", "job.log", "--jax=0.8.3", cwd=tmp_path)
    entry = LEDGER.entries["vmap_of_shard_map_psum"]
    assert done.returncode == 0
    for fact in (entry.title, entry.workaround, entry.upstream, "JAX 0.8.3 has it. First fixed in 0.9"):
        assert fact in done.stdout


def test_a_name_and_standard_input():
    assert LEDGER.entries["key_pad"].title in jaxconform("explain", "key_pad").stdout
    near = jaxconform("explain", "key_padd")
    assert near.returncode == 1 and "Did you mean key_pad?" in near.stdout
    piped = subprocess.run(
        [*COMMAND, "explain", "-"], input=LOG.encode(), env=environment(), capture_output=True
    )
    assert piped.returncode == 0 and b"vmap_of_shard_map_psum" in piped.stdout


@pytest.mark.parametrize(
    "text, cause",
    [
        ("absent.log", "no file absent.log"),
        (" ", "empty"),
        (".", "directory"),
        ("large.log", "limit of 16 MiB"),
    ],
)
def test_bad_input(tmp_path, text, cause):
    with open(tmp_path / "large.log", "wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    done = jaxconform("explain", text, cwd=tmp_path)
    assert done.returncode == 2
    assert_refused(done.returncode, done.stderr, cause)


def test_own_laws_join_the_suite_and_a_failure_says_what_it_looks_like(tmp_path):
    laws = f"""
        @law(RULE, how=["known", "new"])
        def test_rule(how):
            "It holds."
            raise TypeError("a fault that we know of" if how == "known" else {ERROR!r})
    """
    folder = write_laws(tmp_path, laws)
    (folder / "known.toml").write_text(
        '[ours]\ntitle = "T"\nlaws = ["mine/rule"]\nsymptom = "that we know of"\n'
    )
    run = run_suite(tmp_path, "--laws=mine", "--test_targets=^mine/|^corpus/key_nbytes", "--no_confirm")
    assert run.outcomes == {
        "corpus/key_nbytes[cpu]": "passed",
        "mine/rule[cpu-how:known]": "known",
        "mine/rule[cpu-how:new]": "failed",
    }
    assert "It looks like vmap_of_shard_map_psum." in run.output


def test_help_starts_with_the_suites_flags_and_version_names_jax():
    text = jaxconform("run", "--help").stdout
    assert text.index("--jax_test_dut") < text.index("--laws") < text.index("--collect-only")
    assert "--maxfail" not in text and "--maxfail" in jaxconform("run", "--helpfull").stdout
    assert (
        jaxconform("--version").stdout.startswith("jaxconform 0.")
        and ", jax 0." in jaxconform("--version").stdout
    )
