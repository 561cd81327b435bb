"""A known bug excuses itself, and no other defect at the same point."""

from driver import run_suite
from jaxconform.ledger.files import load_ledger

# Each is planted where the ledger expects a bug with the same message.
PLANTS = """
import ctypes, jax
from jax.experimental import serialize_executable

ppermute, psum_scatter = jax.lax.ppermute, jax.lax.psum_scatter

def garbage(x, names, perm):
    return ppermute(x, names, perm) * 0 - 777

def zeros(x, name, **options):
    return psum_scatter(x, name, **options) * (getattr(x, "batch_dim", None) not in (0, 1))

def refuse(*arguments):
    raise ValueError("Operation creation failed")

jax.lax.ppermute, jax.lax.psum_scatter, jax.lax.pad = garbage, zeros, refuse
jax.lax.dynamic_update_slice = lambda operand, update, start: jax.random.key_data(operand)
serialize_executable.deserialize_and_load = lambda *_, **__: ctypes.string_at(0)
"""
SWAP = "prng/ppermute_over_a_tuple_is_right_or_refused[cpu-nesting:vmap_vmap-names:(i,j)]"
SCATTER = "prng/an_unrelated_vmap_passes_through_collectives[cpu-collective:psum_scatter-mapper:vmap]"
NOTES = {
    SWAP: "with other values than [[[-777.0",
    SCATTER: "psum_scatter_vmap_dimension here, but",
    "corpus/psum_scatter_vmap_dimension[cpu]": "with other values than crc32",
    "corpus/key_pad[cpu]": "from another place",
    "corpus/key_kinds_mixed[cpu]": "with another symptom",
    "corpus/deserialize_lapack_segfault[cpu]": "deserialize_lapack_segfault here, but",
}


def test_another_defect_at_a_known_point_fails(tmp_path):
    assert set(run_suite(tmp_path, *NOTES).outcomes.values()) == {"known"}

    (tmp_path / "sitecustomize.py").write_text(
        f"import sys\nif 'zygote' in sys.orig_argv:\n    exec({PLANTS!r})"
    )
    run = run_suite(tmp_path, *NOTES, "--no_confirm", PYTHONPATH=tmp_path)
    assert run.outcomes == dict.fromkeys(NOTES, "failed"), run.output
    for case, note in NOTES.items():
        assert note in run.cases[case]["note"], case
    outcomes = {each["name"]: each["outcome"] for each in run.cases[SCATTER]["subcases"]}
    assert (outcomes["0"], outcomes["2"]) == ("failed", "known")


MANY_PROGRAMS = {
    "generated/programs",
    "sharding/an_operation_gives_one_result_under_every_sharding",
    "sharding/moving_data_across_shards_gives_what_one_device_gives",
    "compile_options/integer_arithmetic_wraps_alike_under_jit",
}
# These read or write memory that is not theirs, so they have no values or place of their own.
MEMORY_ERRORS = {
    "folded_narrow_bitcast",
    "large_strided_window_overruns",
    "packed_callback_garbled",
    "packed_transpose_overruns",
    "reshape_split_lower_rank",
    "two_bit_collective_overruns",
}


def test_no_built_in_entry_takes_a_generic_failure_unpinned():
    generic = [
        "AssertionError: ",
        "AssertionError: \nArrays are not equal\nwrong values\nMismatched elements: 1 / 2 (50%)",
        "AssertionError: ValueError not raised",
        "AssertionError: Exception not raised",
        "ValueError: Operation creation failed",
        'Crash: killed by SIGSEGV\nCurrent thread 0x1:\n  File "/jax/_src/pxla.py", line 1 in compile',
        "Crash: killed by SIGABRT\nFatal Python error: Aborted",
    ]
    loose = {
        clause.bug
        for entry in load_ledger().entries.values()
        for clause in entry.clauses
        if any(map(clause.search, generic))
        and not (clause.values or clause.places)
        # These stand for many programs, each with wrong values of its own. docs/ledger.md states the limit.
        and not (clause.intermittent and (set(clause.laws) <= MANY_PROGRAMS or clause.bug in MEMORY_ERRORS))
    }
    assert loose == set()
