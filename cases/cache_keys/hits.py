"""An executable read from the persistent cache behaves as a newly compiled one."""

import os
import tempfile

import jax
import numpy as np
from jax.experimental import checkify, io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import aligned_zeros
from jaxconform.kit.cache import KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.events import cache_events
from jaxconform.kit.history import describe
from jaxconform.kit.memory import can_return_to_host, with_layout
from jaxconform.kit.subcases import subcase

GUIDE = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html"


def split(*spec):
    return NamedSharding(Mesh(jax.devices()[1::-1], "a"), P(*spec))


def in_columns(x):
    y = jax.jit(lambda x: x * 1, out_shardings=with_layout((1, 0)))(x)
    return y, y.format


# Each runs one program on a 2 x 2 array on the default device.
PROGRAMS = {
    "tree": lambda x: jax.jit(lambda unused, x: {"a": x, "b": (-x, 1)})(1.0, x),
    "constant": lambda x: jax.jit(lambda x: x[:1, :1] + np.arange(40, dtype="float32")[None])(x),
    "donation": lambda x: (jax.jit(lambda x: x * 1, donate_argnums=0)(x), x.is_deleted()),
    "layout": lambda x: in_columns(x),
    "key": lambda x: jax.jit(lambda x: jax.random.wrap_key_data(x.astype("uint32"), impl="threefry2x32"))(x),
    "analysis": lambda x: jax.jit(lambda x: x * 1).lower(x).compile().memory_analysis().output_size_in_bytes,
    "checkify": lambda x: checkify.checkify(jax.jit(jax.lax.log), checkify.nan_checks)(x)[1],
    "other_device": lambda x: jax.jit(lambda x: x * 1)(jax.device_put(x, jax.devices()[1])),
    "propagated": lambda x: jax.jit(lambda x: x.T)(jax.device_put(np.asarray(x), split("a"))),
    "resharded": lambda x: jax.jit(lambda x: x * 1, out_shardings=split(None, "a"))(np.asarray(x)),
    "host_memory": lambda x: jax.jit(
        lambda x: x * 1, out_shardings=x.sharding.with_memory_kind("pinned_host")
    )(np.asarray(x)),
    "pmap": lambda x: jax.pmap(lambda x: jax.lax.all_gather(x, "i"), "i")(np.asarray(x)),
    "all_reduce": lambda x: jax.jit(jax.numpy.sum, in_shardings=split("a"))(np.asarray(x)),
}


@law(
    stated(GUIDE),
    program=list(PROGRAMS),
    needs=[
        has.devices(2).when(program=["other_device", "propagated", "resharded", "pmap", "all_reduce"]),
        has.api("jax.experimental.layout.Layout(major_to_minor)").when(program=["layout"]),
        has.memory_kind("pinned_host").when(program=["host_memory"]),
        has.feature("jit cannot return host memory", can_return_to_host).when(program=["host_memory"]),
    ],
    config=KEEP_EVERYTHING,
    full=["program"],
    slow=True,
)
def test_a_hit_equals_a_fresh_compilation(program):
    """Once the memory is cleared a program comes from disk, and gives the same values in the same places."""
    results = []
    run = lambda: results.append(describe(PROGRAMS[program](jax.device_put(np.float32([[1, 2], [3, 5]])))))
    with persistent_cache():
        jax.clear_caches()
        first = cache_events(run)
        jax.clear_caches()
        second = cache_events(run)

    with control("the first run writes an entry"):
        assert "cache_misses" in first, first
    with subcase("hit"):
        assert "cache_hits" in second and "cache_misses" not in second, "the second run compiles again"
    with subcase("result"):
        assert results[1] == results[0], f"a hit gives {results[1]}, but a fresh compilation {results[0]}"


@law(
    invariant("A program computes with the constants that it was given."),
    size=[2, 5000],
    config=KEEP_EVERYTHING,
)
def test_programs_that_look_alike_keep_their_own_constants(size):
    """With the cache on, programs that differ in one element of a constant each return their own."""
    constants = [np.insert(np.arange(size, dtype="int32"), size // 2, value) for value in (1, 2)]
    with persistent_cache() as folder:
        got = [jax.jit(lambda constant=constant: constant)() for constant in constants]

    with control("the cache is in use"):
        assert entries(folder), "it is not"
    np.testing.assert_array_equal(got, constants, "one program returns the other's constant")


def through_host(note, x):
    def on_host(x):
        note()
        return x

    return jax.pure_callback(on_host, x, x)


CALLBACKS = {
    "pure_callback": through_host,
    "io_callback": lambda note, x: io_callback(note, None, ordered=True),
    "debug_callback": lambda note, x: jax.debug.callback(note),
}


def run_with_callbacks(kind, seen, names):
    notes = [lambda name=name: seen.append(name) for name in names]
    jax.block_until_ready(jax.jit(lambda x: [CALLBACKS[kind](note, x) for note in notes])(np.float32(1)))
    jax.effects_barrier()


@law(
    invariant("A program runs the functions that it was given."), kind=list(CALLBACKS), config=KEEP_EVERYTHING
)
def test_programs_that_look_alike_run_their_own_callbacks(kind):
    """With the cache on, a program runs its own callbacks after one that differs only in them."""
    first = []
    second = []
    with persistent_cache():
        with control("the first program runs its callbacks"):
            run_with_callbacks(kind, first, "ab")
            assert sorted(first) == ["a", "b"], first
        run_with_callbacks(kind, second, "cd")

    assert sorted(second) == ["c", "d"] and len(first) == 2, f"the callbacks that ran are {first + second}"


@law(
    stated("https://github.com/jax-ml/jax/commit/54156b8cbd10b803e97cc4ac1474a70773f03ac8"),
    kind=list(CALLBACKS),
    config=KEEP_EVERYTHING,
    share=0.1,
)
def test_programs_with_callbacks_are_cached(kind):
    """A program with a host callback is compiled once, and then read from disk."""
    run = lambda: jax.jit(lambda x: CALLBACKS[kind](lambda: None, x))(np.float32(1))
    with persistent_cache():
        with control("the first program asks the cache"):
            assert "compile_requests_use_cache" in cache_events(run), "it does not"
        assert "cache_hits" in cache_events(run), "a program with a callback is compiled again"


@law(
    stated("https://github.com/jax-ml/jax/pull/31328"),
    route=["compile", "jit"],
    needs=[has.api("jax.jit(compiler_options)").when(route=["jit"])],
    config=KEEP_EVERYTHING,
)
def test_a_hit_still_dumps(route):
    """`xla_dump_to` fills its folder whether or not the executable comes from disk."""

    def dumped():
        options = {"xla_dump_to": tempfile.mkdtemp()}
        if route == "jit":
            jax.jit(lambda x: x * 1, compiler_options=options)(np.float32(1))
        else:
            jax.jit(lambda x: x * 1).lower(np.float32(1)).compile(options)
        return os.listdir(options["xla_dump_to"])

    with control("a compilation dumps while the cache is off"):
        assert dumped(), "it does not"
    with persistent_cache():
        assert dumped(), "a miss dumps nothing"
        assert dumped(), "a hit dumps nothing"


@law(
    stated("https://docs.jax.dev/en/latest/config_options.html"),
    config={**KEEP_EVERYTHING, "jax_dump_ir_to": ""},
)
def test_a_hit_still_dumps_its_module():
    """`jax_dump_ir_to` gets the module of a program whose executable comes from disk."""
    with persistent_cache() as folder:
        with control("the program is in the cache"):
            jax.jit(lambda x: x)(1.0)
            assert entries(folder), "it is not"
        dumps = tempfile.mkdtemp()
        jax.config.update("jax_dump_ir_to", dumps)
        jax.jit(lambda x: x)(1.0)

    assert any(name.endswith("compile.mlir") for name in os.listdir(dumps)), "a hit dumps no module"


@law(
    invariant("Donating an argument gives away JAX's copy of it, and not the caller's memory."),
    config=KEEP_EVERYTHING,
)
def test_a_hit_leaves_a_donated_numpy_argument_alone():
    """An executable from disk that donates its argument does not write into a NumPy array."""
    x = aligned_zeros()
    run = lambda: jax.jit(lambda x: x + 1, donate_argnums=0)(x).block_until_ready()
    with persistent_cache(), control("the second run is a hit, and the first one writes nothing"):
        run()
        assert not x.any() and "cache_hits" in cache_events(run), "it is not so"
    assert not x.any(), "the caller's array was overwritten"


NAMES = {"plain": "step", "path": "../a/b", "suffix": "a-cache", "greek": "\u03b1", "long": "f" * 200}


@law(stated(GUIDE), name=list(NAMES), config=KEEP_EVERYTHING, full=["name"], env={"PYTHONWARNINGS": None})
def test_a_function_is_cached_whatever_its_name(name):
    """A function of any name is read from disk the second time that it is compiled."""

    def run():
        f = lambda x: x
        f.__name__ = NAMES[name]
        jax.jit(f)(1.0)

    with persistent_cache():
        with control("the first compilation asks the cache"):
            assert "compile_requests_use_cache" in cache_events(run), "it does not"
        assert "cache_hits" in cache_events(run), "a function of this name is never cached"
