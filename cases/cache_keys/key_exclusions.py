"""Options that must not change the key of the persistent cache."""

import os
import sys
import tempfile
from unittest import mock

import jax

from jaxconform import has, invariant, law, stated
from jaxconform.kit.cache import KEEP_EVERYTHING, entries, entries_after_start_up, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.processes import in_fork

EXCLUDED = "https://github.com/jax-ml/jax/blob/990e6a0b84138346e6a38785412f36356e0e5dc3/jax/_src/cache_key.py"

# None of these changes the executable. Their names start with `xla_dump_`.
DUMP_VALUES = {"hlo_module_re": "x", "hlo_pass_re": "x", "hlo_pipeline_re": "x", "max_hlo_modules": 5}
DUMP_FORMATS = ["hlo_as_text", "hlo_as_long_text", "hlo_as_proto", "hlo_as_dot", "hlo_as_html"]
DUMP_SWITCHES = ["compress_protos", "module_metadata", "disable_metadata", "hlo_snapshots"]
DUMP_SWITCHES += ["fusion_visualization"]


@law(
    stated(EXCLUDED),
    option=[*DUMP_VALUES, *DUMP_FORMATS, *DUMP_SWITCHES],
    route=["compile", "jit"],
    needs=[has.api("jax.jit(compiler_options)").when(route=["jit"])],
    config=KEEP_EVERYTHING,
    full=["option", "route"],
)
def test_dump_options_are_not_in_the_key(option, route):
    """Asking one compilation for a dump, in any form and any folder, keeps the entry."""
    options = {"xla_dump_to": tempfile.mkdtemp(), f"xla_dump_{option}": DUMP_VALUES.get(option, True)}
    with persistent_cache() as folder:
        jax.jit(lambda x: x)(1.0)
        with control("a compilation leaves an entry"):
            assert len(entries(folder)) == 1, entries(folder)
        if route == "jit":
            jax.jit(lambda x: x, compiler_options=options)(1.0)
        else:
            jax.jit(lambda x: x).lower(1.0).compile(options)

    assert len(entries(folder)) == 1, "dump options change the key"


@law(
    stated(EXCLUDED),
    flags=[tuple(f"{n}={v}" for n, v in DUMP_VALUES.items()), tuple(DUMP_FORMATS), tuple(DUMP_SWITCHES)],
    config=KEEP_EVERYTHING,
    isolation="fresh",
    slow=True,
)
def test_dump_flags_are_not_in_the_key(flags):
    """A process that is started with dump flags shares its entries with one that is not."""
    folder = tempfile.mkdtemp()
    with control("a process leaves an entry"):
        assert in_fork(entries_after_start_up, folder, []) == 1, "it does not"

    given = [f"--xla_dump_{flag}" for flag in [f"to={tempfile.mkdtemp()}", *flags]]
    sys.argv += given
    assert entries_after_start_up(folder, given) == 1, "dump flags change the key"


MACHINE = {"xla_gpu_cuda_data_dir": ["first", "second"], "xla_force_host_platform_device_count": [1, 2]}


@law(
    stated(EXCLUDED),
    option=list(MACHINE),
    route=["compile", "XLA_FLAGS"],
    config=KEEP_EVERYTHING,
    backends=["cpu"],
)
def test_options_that_describe_the_machine_are_not_in_the_key(option, route):
    """Where CUDA is installed, and how many host devices are idle, does not change the key."""
    jax.jit(lambda x: x)(1.0)  # XLA reads its flags once, and must not keep those below.
    with persistent_cache() as folder:
        for value in MACHINE[option]:
            if route == "compile":
                jax.jit(lambda x: x).lower(1.0).compile({option: value})
            else:
                with mock.patch.dict(os.environ, XLA_FLAGS=f"--{option}={value}"):
                    jax.jit(lambda x: x)(1.0)

    with control("a compilation leaves an entry"):
        assert entries(folder), "it does not"
    assert len(entries(folder)) == 1, f"{option} changes the key"


@law(
    invariant("Options are a set, so their order cannot change the executable."),
    route=["compile", "XLA_FLAGS"],
    config=KEEP_EVERYTHING,
)
def test_the_order_of_options_is_not_in_the_key(route):
    """The same options in another order keep the entry."""
    jax.jit(lambda x: x)(1.0)  # XLA reads its flags once, and must not keep those below.
    names = ["xla_embed_ir_in_executable", "xla_allow_excess_precision", "xla_cpu_enable_fast_min_max"]

    with persistent_cache() as folder:
        for order in (names, names[::-1], names[1:] + names[:1]):
            if route == "compile":
                jax.jit(lambda x: x).lower(1.0).compile(dict.fromkeys(order, True))
            else:
                with mock.patch.dict(os.environ, XLA_FLAGS=" ".join(f"--{name}=true" for name in order)):
                    jax.jit(lambda x: x)(1.0)

    with control("a compilation leaves an entry"):
        assert entries(folder), "it does not"
    assert len(entries(folder)) == 1, "the order of options changes the key"
