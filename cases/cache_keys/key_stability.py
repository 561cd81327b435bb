"""The key of the persistent cache does not depend on where, when or after what a program is compiled."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, observed, stated
from jaxconform.kit.cache import KEEP_EVERYTHING, added_entries, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.processes import in_new_interpreter
from jaxconform.kit.settings import configured

GUIDE = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html"
XLA_CACHES = "jax_persistent_cache_enable_xla_caches"
POINTERS = "jax_remove_custom_partitioning_ptr_from_cache_key"


def hashing(metadata, without_pointers):
    options = {**KEEP_EVERYTHING, "jax_compilation_cache_include_metadata_in_key": metadata}
    return {**options, POINTERS: True} if without_pointers else options


SOURCE = "def f(x):\n    with jax.named_scope('first'):\n        return x * 1"
EDITS = {
    "line": lambda: ("\n\n" + SOURCE, "model.py"),
    "file": lambda: (SOURCE, "moved.py"),
    "scope_name": lambda: (SOURCE.replace("first", "second"), "model.py"),
}
WRAPPERS = {
    "jit": lambda f: jax.jit(f),
    "nested_jit": lambda f: jax.jit(lambda x: jax.jit(f)(x)),
    "loop": lambda f: jax.jit(lambda x: jax.lax.map(f, x)),
    "pmap": lambda f: jax.pmap(f),
    "shard_map": lambda f: jax.jit(shard_map(f, Mesh(jax.devices()[:2], "a"), P(), P())),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/3bb73861497371ee3a4fa8faf61ffe4a65ae99c3"),
    edit=list(EDITS),
    wrapper=list(WRAPPERS),
    metadata=[False, True],
    without_pointers=[False, True],
    needs=[has.devices(2).when(wrapper=["shard_map"]), has.option(POINTERS).when(without_pointers=[True])],
    config=hashing,
    full=[("wrapper", "metadata"), ("edit", "metadata"), ("metadata", "without_pointers")],
)
def test_source_locations_are_in_the_key_only_if_asked(edit, wrapper, metadata, without_pointers):
    """Moving or relabelling source keeps the entry, unless metadata is asked to be in the key."""
    counts = []
    with persistent_cache() as folder:
        # All are built from one line, because the caller's location is metadata too.
        for source, file in [(SOURCE, "model.py"), (SOURCE, "model.py"), EDITS[edit]()]:
            names = {"jax": jax}
            exec(compile(source, file, "exec"), names)
            WRAPPERS[wrapper](names["f"]).lower(np.ones(1)).compile()
            counts.append(len(entries(folder)))

    with control("the first version leaves an entry"):
        assert counts[0] == 1, counts
    assert counts == [1, 1, 1 + metadata], f"a repeat and an edit leave {counts[1:]} entries"


@law(
    stated("https://github.com/jax-ml/jax/commit/72c291877192b704431889d296b11157781a5101"),
    xla_caches=["default", "none", "xla_gpu_kernel_cache_file", "all"],
    needs=[has.option(XLA_CACHES).when(xla_caches=["none", "xla_gpu_kernel_cache_file", "all"])],
    config=lambda xla_caches: KEEP_EVERYTHING | ({} if xla_caches == "default" else {XLA_CACHES: xla_caches}),
)
def test_a_copied_cache_still_hits(xla_caches):
    """The key does not depend on where the cache folder is."""
    f = jax.jit(lambda x: x)
    with persistent_cache() as folder, control("a call leaves an entry"):
        assert added_entries(folder, f, 1.0), "it does not"

    with persistent_cache() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        assert not added_entries(copy, f, 1.0), "the cache's own path is in the key"


def entries_after_run(folder):
    import os

    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    mesh = Mesh([[[jax.devices()[0]]]], ("data", "model", "stage"))
    sharding = NamedSharding(mesh, PartitionSpec(mesh.axis_names))
    state = {name: jax.ShapeDtypeStruct((2,), "float32", sharding=sharding) for name in {"ab", "cd", "ef"}}
    total = lambda x: jax.lax.psum(x, mesh.axis_names)
    if hasattr(jax, "shard_map"):
        total = jax.shard_map(total, mesh=mesh, in_specs=sharding.spec, out_specs=PartitionSpec())
    else:
        from jax.experimental.shard_map import shard_map

        total = shard_map(total, mesh, sharding.spec, PartitionSpec())
    names = "embed_ir_in_executable allow_excess_precision cpu_enable_fast_min_max gpu_enable_fast_min_max"
    options = {f"xla_{name}": True for name in names.split()}
    jax.jit(lambda state: jax.vjp(total, state)[1](state), donate_argnums=0).lower(state).compile(options)
    return sum(name.endswith("-cache") for name in os.listdir(folder))


@law(stated(GUIDE), slow=True)
def test_the_key_is_the_same_in_every_process():
    """A new process, with another hash seed and other addresses, reads the entry that this one wrote."""
    folder = tempfile.mkdtemp()
    flags = os.environ.get("XLA_FLAGS", "") + " --xla_cpu_enable_fast_math=false --xla_gpu_autotune_level=0"
    env = {"JAX_COMPILATION_CACHE_DIR": folder, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}

    def run(seed):
        return in_new_interpreter(entries_after_run, folder, PYTHONHASHSEED=seed, XLA_FLAGS=flags, **env)

    first = run("1")
    with control("the first process leaves an entry"):
        assert first, "it does not"
    assert run("2") == first, "each process gets a key of its own"


SURROUNDINGS = {
    "argv": lambda: mock.patch.object(sys, "argv", ["other.py", "--learning_rate=3", "xla"]),
    "environment": lambda: mock.patch.dict(os.environ, {"JOB_NAME": "other"}),
    "working_folder": lambda: contextlib.chdir(tempfile.mkdtemp()),
    "clock": lambda: mock.patch("time.time", lambda: 1e9),
    "log_compiles": lambda: jax.log_compiles(),
    "tracebacks": lambda: configured(jax_include_full_tracebacks_in_locations=False),
    "thresholds": lambda: configured(jax_persistent_cache_min_entry_size_bytes=1),
}


@law(stated(f"{GUIDE}#how-it-works"), change=list(SURROUNDINGS), config=KEEP_EVERYTHING, full=["change"])
def test_surroundings_are_not_in_the_key(change):
    """What the compiler never sees does not change the key."""
    f = jax.jit(lambda x: x * 1)
    with persistent_cache() as folder:
        with control("a call leaves an entry"):
            assert added_entries(folder, f, np.float32(1)), "it does not"
        with SURROUNDINGS[change]():
            assert not added_entries(folder, f, np.float32(1)), f"{change} is in the key"


@law(
    observed("A key that depended on earlier traces would only cost hits."),
    earlier=["other_shape", "part", "gradient"],
    config=KEEP_EVERYTHING,
    slow=True,
)
def test_earlier_traces_are_not_in_the_key(earlier):
    """A program gets the same key whatever was traced before it."""
    part = jax.jit(lambda x: jnp.where(x > 0, x, 0).sum())
    f = jax.jit(lambda x: part(x) + part(-x) + jax.grad(part)(x))
    x = np.ones(2, "float32")
    before = {
        "other_shape": lambda: f.lower(x[:1]),
        "part": lambda: part.lower(x),
        "gradient": lambda: jax.jit(jax.grad(part)).lower(x),
    }

    with persistent_cache() as folder:
        with control("a call leaves an entry"):
            assert added_entries(folder, f, x), "it does not"

        def call_later():
            before[earlier]()
            f(x)

        assert not added_entries(folder, call_later), "earlier traces change the key"


def partitioned(sharding):
    f = custom_partitioning(lambda x: x)
    rule = {"sharding_rule": "i -> i"} if hasattr(jax.sharding, "AxisType") else {}
    f.def_partition(lambda mesh, *_: (mesh, lambda x: x, sharding, (sharding,)), lambda *_: sharding, **rule)
    return jax.jit(lambda x: f(x), in_shardings=sharding).lower(np.ones(2))


@law(
    invariant("A key that holds an address can never be met again by another process."),
    without_pointers=[False, True],
    metadata=[False, True],
    needs=[has.devices(2), has.option(POINTERS).when(without_pointers=[True])],
    config=hashing,
)
def test_addresses_are_not_in_the_key(without_pointers, metadata):
    """A program with `custom_partitioning` keeps its entry when its callbacks live at other addresses."""
    # Both are kept alive, so the second cannot take the first one's addresses.
    programs = [partitioned(NamedSharding(Mesh(jax.devices()[:2], "a"), P("a"))) for _ in range(2)]
    with persistent_cache() as folder:
        counts = []
        for program in programs:
            program.compile()
            counts.append(len(entries(folder)))

    with control("the first program leaves an entry"):
        assert counts[0] == 1, counts
    assert counts[1] == 1, "an address is in the key"


# Each transforms a mapped function of a shared argument and a split one.
MAPPED = {
    "value": lambda f: f,
    "shared_gradient": lambda f: jax.grad(lambda w, x: f(w, x).sum()),
    "split_gradient": lambda f: jax.grad(lambda w, x: f(w, x).sum(), 1),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/d8bf7ecce20c8b75fbf42254f033173181442839"),
    program=list(MAPPED),
    needs=[has.devices(8)],
)
def test_the_hashes_of_axis_names_are_not_in_the_program(program):
    """Renaming a mesh's axes changes only their names, so the order of a set cannot reach the key."""

    def text(suffix):
        names = tuple(f"{name}_axis{suffix}" for name in "abc")
        x = np.ones(8, "float32")
        f = shard_map(lambda w, x: w * x, auto_mesh([2, 2, 2], names), (P(), P(names)), P(names))
        return re.sub(r"_axis\d+|_\d+", "", jax.jit(MAPPED[program](f)).lower(x[:1], x).as_text())

    with control("the same names give the same program"):
        assert text(0) == text(0), "they do not"
    # Three names have six orders, so ten sets of them hardly ever share one by chance.
    assert len(set(map(text, range(10)))) == 1, "the program depends on how its axis names hash"
