"""What must change the key of the persistent cache: each setting of the compiler, alone."""

import hashlib
import os
import re
import sys
import tempfile
import unittest
from unittest import mock

import jax
import numpy as np

from jaxconform import has, law, stated
from jaxconform.kit.cache import (
    KEEP_EVERYTHING,
    added_entries,
    entries,
    entries_after_start_up,
    persistent_cache,
)
from jaxconform.kit.control import control
from jaxconform.kit.processes import in_fork

KEY_PARTS = stated("https://docs.jax.dev/en/latest/persistent_compilation_cache.html#how-it-works")
FLAGS = stated("https://github.com/jax-ml/jax/pull/8090")

# The second value is not the default.
COMPILER_OPTIONS = {
    "xla_backend_optimization_level": [1, 0],
    "xla_allow_excess_precision": [True, False],
    "xla_cpu_enable_fast_math": [False, True],
    "xla_cpu_enable_fast_min_max": [True, False],
    "xla_gpu_enable_fast_min_max": [False, True],
    "xla_gpu_autotune_level": [1, 0],
    "xla_llvm_disable_expensive_passes": [False, True],
    "xla_embed_ir_in_executable": [False, True],
    "xla_disable_hlo_passes": ["algsimp", "cse"],
    "exec_time_optimization_effort": [0.25, 0.5],
    "memory_fitting_effort": [0.25, 0.5],
}


@law(
    KEY_PARTS,
    option=list(COMPILER_OPTIONS),
    route=["compile", "jit"],
    beside=[None, "xla_dump_hlo_as_long_text", "xla_eliminate_hlo_implicit_broadcast"],
    needs=[
        has.api("jax.jit(compiler_options)").when(route=["jit"]),
        has.option("jax_memory_fitting_effort").when(
            option=["exec_time_optimization_effort", "memory_fitting_effort"]
        ),
        # Lists of passes came to `compiler_options` before this API did.
        has.api("jax.shard_map").when(option=["xla_disable_hlo_passes"]),
    ],
    config=KEEP_EVERYTHING,
    full=["option"],
)
def test_compiler_options_are_in_the_key(option, route, beside):
    """Each value of a compiler option gets an entry of its own, whatever other option comes first."""

    def build(value):
        options = {name: v for name, v in [(beside, True), (option, value)] if name and v is not None}
        if route == "jit":
            return jax.jit(lambda x: x, compiler_options=options)(np.float32(1))
        return jax.jit(lambda x: x).lower(np.float32(1)).compile(options)

    first, second = COMPILER_OPTIONS[option]
    with persistent_cache() as folder:
        with control("the first value leaves an entry"):
            assert added_entries(folder, build, first), "it does not"
            build(None)
        assert added_entries(folder, build, second), f"{second} shares the entry of {first} or of the default"


CONFIG_OPTIONS = {
    "jax_disable_most_optimizations": [False, True],
    "jax_xla_profile_version": [0, 1, 2],
    "jax_optimization_level": ["UNKNOWN", "O1", "O2"],
    "jax_memory_fitting_level": ["O1", "O3"],
    "jax_exec_time_optimization_effort": [0.0, 0.5],
    "jax_memory_fitting_effort": [0.0, 0.5],
    "jax_compiler_enable_remat_pass": [True, False],
}


@law(
    KEY_PARTS,
    option=list(CONFIG_OPTIONS),
    needs=[has.option(lambda option: option)],
    config=lambda option: {**KEEP_EVERYTHING, option: CONFIG_OPTIONS[option][0]},
    full=["option"],
)
def test_config_options_that_reach_the_compiler_are_in_the_key(option):
    """Each value of a config option that is passed on to the compiler gets an entry of its own."""

    f = jax.jit(lambda x: x)
    with persistent_cache() as folder:
        with control("the first value leaves an entry"):
            assert added_entries(folder, f, np.float32(1)), "it does not"
        for value in CONFIG_OPTIONS[option][1:]:
            jax.config.update(option, value)
            assert added_entries(folder, f, np.float32(1)), f"{value} shares the entry of another value"


@law(
    FLAGS,
    source=["XLA_FLAGS", "LIBTPU_INIT_ARGS", "argv"],
    flags=[
        ("--xla_x", "--xla_y"),
        ("--xla_x=k=1", "--xla_x=k=2"),
        ("--xla_dump_to=d --xla_x=1", "--xla_dump_to=d --xla_x=2"),
        ("--xla_disable_hlo_passes=a", "--xla_disable_hlo_passes=b"),
    ],
    config=KEEP_EVERYTHING,
    full=[("source", "flags")],
)
def test_flags_from_every_source_are_in_the_key(source, flags):
    """Each XLA flag in the environment or on the command line is in the key, beside other sources' flags."""
    jax.jit(lambda x: x)(1.0)  # XLA reads its flags once, so only the key sees those below.
    with (
        persistent_cache() as folder,
        control("the compilations leave an entry"),
        mock.patch.dict(os.environ),
    ):
        for text in flags:
            given = {"XLA_FLAGS": "--xla_a", "LIBTPU_INIT_ARGS": "--xla_b", "argv": "--xla_c", source: text}
            with mock.patch.object(sys, "argv", ["main.py", *given.pop("argv").split()]):
                os.environ.update(given)
                jax.jit(lambda x: x)(1.0)
        assert entries(folder), "they do not"
    assert len(entries(folder)) == 2, f"{flags} share an entry"


@law(KEY_PARTS, config=KEEP_EVERYTHING, isolation="fresh", slow=True)
def test_the_last_of_a_repeated_flag_decides_the_key():
    """Processes that give two values of one flag in opposite orders do not share an entry."""
    flags = [f"--xla_allow_excess_precision={value}" for value in ("true", "false")]
    folder = tempfile.mkdtemp()
    with control("a process leaves an entry"):
        assert in_fork(entries_after_start_up, folder, flags) == 1, "it does not"
    assert in_fork(entries_after_start_up, folder, flags[::-1]) == 2, "both orders share an entry"


BUILDS = {
    "jaxlib": lambda: [jax.lib.__version__],
    "compression": lambda: ["zlib", "zstandard"],
}


@law(KEY_PARTS, part=list(BUILDS), config=KEEP_EVERYTHING)
def test_the_build_is_in_the_key(part):
    """The jaxlib version and the compression algorithm are among the logged parts that change the key."""
    # No public call changes either, but the debug log gives the digest of each part, and of the key so far.
    digests = [hashlib.sha256(text.encode()).hexdigest() for text in BUILDS[part]()]
    with persistent_cache(), unittest.TestCase().assertLogs("jax", "DEBUG") as log:
        jax.jit(lambda x: x)(1.0)

    with control("the parts of the key are logged"):
        assert "hash of serialized" in str(log.output), log.output
    assert any(digest in str(log.output) for digest in digests), f"no part of the key is the {part}"
    logged = re.findall(r"\b[0-9a-f]{64}\b", str(log.output))
    at = next(n for n, digest in enumerate(logged) if digest in digests)
    assert logged[at - 1] != logged[at + 1], f"the {part} leaves the key as it was"
