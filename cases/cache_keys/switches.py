"""Turning the persistent cache on and off, and its thresholds."""

import itertools
import pathlib
import tempfile
import warnings
from unittest import mock

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache

from jaxconform import has, law, stated
from jaxconform.kit.cache import KEEP_EVERYTHING, added_entries, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.events import cache_events
from jaxconform.kit.settings import configured

GUIDE = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html"
OPTIONS = "https://docs.jax.dev/en/latest/config_options.html"
MIN_TIME = "jax_persistent_cache_min_compile_time_secs"
MIN_SIZE = "jax_persistent_cache_min_entry_size_bytes"


def run(size=1):
    """Compiles a new function, so that nothing in memory can answer for the disk."""
    return jax.jit(lambda x: x)(np.ones(size, "float32"))


@law(
    stated(
        f"{GUIDE}#setting-cache-directory",
        "https://github.com/jax-ml/jax/commit/f87c94db75c3074c7ef9a66a5045ce91564a78db",
    ),
    route=["update", "set_cache_dir"],
    after=["nothing", "devices", "a_call"],
    config={**KEEP_EVERYTHING, "jax_compilation_cache_dir": None},
    isolation="fresh",
    full=["route", "after"],
    share=0.3,
    slow=True,
)
def test_setting_a_folder_turns_the_cache_on(route, after):
    """Once a folder is set it is created and used, whatever the process did before."""
    folder = pathlib.Path(tempfile.mkdtemp(), "not yet", "made")
    if after == "devices":
        jax.devices()
    elif after == "a_call":
        run(2)

    if route == "update":
        jax.config.update("jax_compilation_cache_dir", str(folder))
    else:
        compilation_cache.set_cache_dir(str(folder))
    run()

    assert entries(folder), "the folder is ignored"
    assert "cache_hits" in cache_events(run), "the entry is not read back"


@law(
    stated("https://docs.jax.dev/en/latest/jax.experimental.compilation_cache.html"),
    before=["other_folder", "no_folder", "disabled"],
    config=KEEP_EVERYTHING,
)
def test_reset_cache_starts_afresh(before):
    """After `reset_cache()` the current options decide where entries go, whatever they were before."""
    earlier = {
        "other_folder": {"jax_compilation_cache_dir": tempfile.mkdtemp()},
        "no_folder": {"jax_compilation_cache_dir": None},
        "disabled": {"jax_enable_compilation_cache": False},
    }
    with persistent_cache() as folder:
        with configured(**earlier[before]):
            run()
        compilation_cache.reset_cache()
        run()

    assert len(entries(folder)) == 1, "the earlier options outlive reset_cache"


@law(
    stated(OPTIONS, "https://docs.jax.dev/en/latest/_autosummary/jax.clear_caches.html"),
    switch=[("jax_enable_compilation_cache", False), ("jax_compilation_cache_max_size", 0)],
    needs=[has.package("filelock")],
    config=lambda switch: {**KEEP_EVERYTHING, switch[0]: jax.config.values[switch[0]]},
)
def test_a_cache_that_is_off_is_not_written(switch):
    """With the off switch, or a size cap of 0, a compilation adds no entry."""
    with persistent_cache() as folder, control("the cache is written while it is on"):
        assert added_entries(folder, run), "it is not"

    jax.config.update(*switch)
    with persistent_cache(folder), warnings.catch_warnings(action="ignore"):
        assert not added_entries(folder, run, 2), "an entry is written"


@law(
    stated(OPTIONS, "https://docs.jax.dev/en/latest/_autosummary/jax.clear_caches.html"),
    when=["before_use", "after_use"],
    config={**KEEP_EVERYTHING, "jax_enable_compilation_cache": True},
)
def test_a_cache_that_is_off_is_not_used(when):
    """With `jax_enable_compilation_cache` off, the folder is neither read nor written."""
    with persistent_cache():
        with control("the cache is written while it is on"):
            assert "cache_misses" in cache_events(run), "it is not"
        if when == "before_use":
            compilation_cache.reset_cache()
        jax.config.update("jax_enable_compilation_cache", False)
        assert not {"cache_hits", "cache_misses"} & set(cache_events(run)), (
            "the cache is used while it is off"
        )


@law(
    stated(f"{GUIDE}#caching-thresholds"),
    threshold=[0.5, 1.0, 2.5],
    margin=[-0.25, 0.25],
    min_size=[-1, 0, 1],
    config=lambda threshold, min_size: {MIN_TIME: threshold, MIN_SIZE: min_size},
    full=[("threshold", "margin"), ("margin", "min_size")],
    share=0.6,
)
def test_quick_compilations_are_not_kept(threshold, margin, min_size):
    """An entry is written if compiling took longer than the threshold, and not if it took less."""
    # Each look at the clock moves it on, so whatever JAX times takes exactly one step.
    clock = mock.patch("time.monotonic", side_effect=itertools.count(1000, threshold + margin))
    with persistent_cache() as folder, clock as looks:
        jax.jit(lambda x: x)(np.float32(1))

    with control("the compilation is timed"):
        assert looks.called, "it is not"
    assert len(entries(folder)) == (margin > 0), (
        f"{threshold + margin} s leaves {len(entries(folder))} entries"
    )


@law(stated(f"{GUIDE}#caching-thresholds"), ratio=[0.9, 1.1], config=KEEP_EVERYTHING)
def test_small_entries_are_not_kept(ratio):
    """An entry is written if its size on disk is above the threshold, and not if it is below."""
    with persistent_cache() as folder, control("with no threshold, an entry is written"):
        (entry,) = added_entries(folder, run)

    jax.config.update("jax_persistent_cache_min_entry_size_bytes", int(entry.stat().st_size * ratio))
    with persistent_cache() as folder:
        run()

    assert bool(entries(folder)) == (ratio < 1), f"a threshold of {ratio} times the size is not obeyed"


@law(stated(f"{GUIDE}#caching-thresholds"), limit=[MIN_TIME, MIN_SIZE], config=KEEP_EVERYTHING)
def test_thresholds_do_not_stop_reads(limit):
    """An entry that is on disk is read, even if today's thresholds would not have written it."""
    with persistent_cache() as folder, control("with no threshold, an entry is written"):
        assert "cache_misses" in cache_events(run), "none is"

    jax.config.update(limit, 10**9)
    with persistent_cache(folder):
        assert "cache_hits" in cache_events(run), "a threshold stops a read"


@law(
    stated(
        "https://docs.jax.dev/en/latest/changelog.html",
        "https://github.com/jax-ml/jax/commit/cdafedaa039decb029f81c96de5c54649e78d98c",
    ),
    planted=["nothing", "other_program"],
    needs=[has.option("jax_compilation_cache_check_contents")],
    config={**KEEP_EVERYTHING, "jax_compilation_cache_check_contents": True},
)
def test_checking_contents_compiles_and_compares(planted):
    """With `jax_compilation_cache_check_contents`, a checked entry is read back, and a wrong one raises."""
    with persistent_cache() as folder:
        with control("a program leaves an entry"):
            run()
            (entry,) = entries(folder)
        if planted == "nothing":
            assert "cache_hits" in cache_events(run), "a checked entry is not read back"
        else:
            run(2)
            next(other for other in entries(folder) if other != entry).replace(entry)
            compilation_cache.reset_cache()
            assert str(result_or_error(run)) == "CacheVerificationError", "a wrong entry does not raise"
