"""What the caches tell their user, through logs and monitoring events."""

import itertools
import logging
import logging.handlers
import os
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import jax
import jax.extend.backend
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.cache import KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.events import cache_events
from jaxconform.kit.settings import configured
from jaxconform.kit.subcases import subcase, subcases

GUIDE = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html"


def warnings_of_a_compilation():
    with unittest.TestCase().assertLogs("jax", "WARNING") as logs:
        logging.getLogger("jax").warning("start")
        jax.jit(lambda x: x)(1.0)
    return " ".join(logs.output).lower()


@law(
    stated(
        "https://docs.jax.dev/en/latest/persistent_compilation_cache.html#examining-cache-misses",
        "https://docs.jax.dev/en/latest/config_options.html",
    ),
    option=[None, "jax_log_compiles", "jax_explain_cache_misses"],
    config=lambda option: KEEP_EVERYTHING | ({option: True} if option else {}),
)
def test_hits_and_misses_are_logged_when_asked_for(option):
    """A miss is a warning just under `jax_explain_cache_misses`, and a hit just under `jax_log_compiles`."""
    with persistent_cache() as folder:
        miss = warnings_of_a_compilation()
        hit = warnings_of_a_compilation()

    with control("the two compilations share an entry"):
        assert len(entries(folder)) == 1, entries(folder)
    logged = lambda text: [word for word in ("miss", "hit") if f"compilation cache {word}" in text]
    with subcase("miss"):
        want = ["miss"] if option == "jax_explain_cache_misses" else []
        assert logged(miss) == want, f"a miss is logged as {logged(miss)}"
    with subcase("hit"):
        want = ["hit"] if option == "jax_log_compiles" else []
        assert logged(hit) == want, f"a hit is logged as {logged(hit)}"


@law(
    stated(
        "https://github.com/jax-ml/jax/blob/990e6a0b84138346e6a38785412f36356e0e5dc3/jax/_src/compilation_cache.py"
    ),
    enabled=[True, False],
    config=lambda enabled: {**KEEP_EVERYTHING, "jax_enable_compilation_cache": enabled},
)
def test_a_process_says_once_whether_it_uses_the_cache(enabled):
    """The first compilation reports that the cache is used or disabled, and later ones do not repeat it."""
    with persistent_cache() as folder:
        events = [cache_events(jax.jit(lambda x: x), 1.0) for _ in range(2)]

    with control("the switch decides whether entries are written"):
        assert bool(entries(folder)) == enabled, entries(folder)
    first, second = ([name for name in seen if name.startswith("task")] for seen in events)
    with subcase("first"):
        assert first == ["tasks_using_cache" if enabled else "task_disabled_cache"], f"the events are {first}"
    with subcase("second"):
        assert not second, f"a later compilation repeats {second}"


@law(
    stated("https://github.com/jax-ml/jax/commit/0c4c0207161c59784123f07532ac8d25c314e49e"),
    # The last three take one, two and three bytes to store.
    seconds=[0.25, 3.25, 300.25, 70000.25],
    config=KEEP_EVERYTHING,
    full=["seconds"],
)
def test_a_hit_reports_the_compile_time(seconds):
    """An entry keeps the whole seconds that compiling took, and a hit reports them less its own time."""
    # Each look at the clock moves it on, so whatever JAX times takes exactly one step.
    clock = lambda step: mock.patch("time.monotonic", side_effect=itertools.count(1000, step))
    times = {}
    with persistent_cache() as folder:
        with control("the compilation is timed and kept"), clock(seconds) as looks:
            jax.jit(lambda x: x)(1.0)
            assert looks.called and entries(folder), "it is not"
        jax.monitoring.register_event_duration_secs_listener(lambda name, t, **_: times.update({name: t}))
        with clock(0.125):
            jax.jit(lambda x: x)(1.0)

    wanted = {"compile_time_saved": int(seconds) - 0.125, "cache_retrieval_time": 0.125}
    for name, want in subcases(wanted.items()):
        got = times.get(f"/jax/compilation_cache/{name}_sec")
        assert got == want, f"{name} is {got}, not {want}"


@law(invariant("Monitoring events are how users measure their cache."), config=KEEP_EVERYTHING)
def test_each_request_is_counted_once():
    """A miss and a hit are each reported once, a hit leaves its entry alone, and a warm call is silent."""
    f = jax.jit(lambda x: x)
    with persistent_cache() as folder:
        events = [cache_events(f, 1.0), cache_events(f, 1.0)]
        with control("the first call leaves an entry"):
            (entry,) = entries(folder)
        os.utime(entry, (0, 0))
        jax.clear_caches()
        events.append(cache_events(f, 1.0))
    names = ["compile_requests_use_cache", "cache_misses", "cache_hits"]
    miss, warm, hit = ([seen.count(name) for name in names] for seen in events)
    with subcase("miss"):
        assert miss == [1, 1, 0], f"a miss counts {miss} of {names}"
    with subcase("warm call"):
        assert warm == [0, 0, 0], f"a warm call counts {warm} of {names}"
    with subcase("hit"):
        assert hit == [1, 0, 1], f"a hit counts {hit} of {names}"
    with subcase("entry"):
        assert entry.stat().st_mtime == 0, "a hit writes its entry again"


SECOND_CALLS = {
    "shape": lambda f: f(np.ones(3, "float32"), s=1),
    "weak_type": lambda f: f(1.0, s=1),
    "structure": lambda f: f([np.float32(1), np.float32(1)], s=1),
    "static": lambda f: f(np.float32(1), s=2),
    "keyword": lambda f: f(x=np.float32(1), s=1),
    "option": lambda f: jax.default_matmul_precision("highest")(lambda: f(np.float32(1), s=1))(),
}


@law(
    stated("https://docs.jax.dev/en/latest/persistent_compilation_cache.html#examining-cache-misses"),
    change=list(SECOND_CALLS),
    needs=[has.option("jax_explain_cache_misses")],
)
def test_cache_misses_are_explained(change):
    """With `jax_explain_cache_misses` on, a call that is traced again says so, and a warm one does not."""
    f = jax.jit(lambda x, s: x, static_argnames="s")
    log = logging.handlers.BufferingHandler(1000)
    misses = lambda: sum("TRACING CACHE MISS" in record.getMessage() for record in log.buffer)
    f(np.float32(1), s=1)

    logging.getLogger("jax").addHandler(log)
    try:
        with configured(jax_explain_cache_misses=True):
            f(np.float32(1), s=1)
            with subcase("warm call"):
                assert not misses(), "a warm call is reported as a miss"
            SECOND_CALLS[change](f)
            with subcase("miss"):
                assert misses(), "a miss is not explained"
    finally:
        logging.getLogger("jax").removeHandler(log)


@law(
    invariant("An option that only reports must not make a sound program fail."),
    option=["jax_explain_cache_misses", "jax_log_compiles"],
    config=lambda option: {option: True},
    isolation="fresh",
)
def test_reports_can_be_made_from_many_threads(option):
    """Threads that miss the same function's caches at once each get their own trace."""
    logging.disable(logging.WARNING)
    sys.setswitchinterval(1e-6)
    f = jax.jit(lambda x: x)

    with ThreadPoolExecutor(8) as pool:
        shapes = list(pool.map(lambda size: f.trace(np.zeros(size)).jaxpr.in_avals[0].shape, range(100)))

    assert shapes == [(size,) for size in range(100)], "a thread got another's trace"
