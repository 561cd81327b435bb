"""What the persistent cache tells its user, through logs and monitoring events."""

import logging
import unittest

import jax

from jaxconform import law, stated
from jaxconform.kit.cache import KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.events import cache_events

GUIDE = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html"


def warnings_of_a_compilation():
    with unittest.TestCase().assertLogs("jax", "WARNING") as logs:
        logging.getLogger("jax").warning("start")
        jax.jit(lambda x: x)(1.0)
    return " ".join(logs.output).lower()


@law(
    stated(f"{GUIDE}#logging-cache-activity"),
    option=[None, "jax_log_compiles", "jax_explain_cache_misses"],
    config=lambda option: KEEP_EVERYTHING | ({option: True} if option else {}),
)
def test_hits_and_misses_are_logged_when_asked_for(option):
    """A miss is a warning just under `jax_explain_cache_misses`, and a hit just under `jax_log_compiles`."""
    with persistent_cache() as folder:
        miss, hit = warnings_of_a_compilation(), warnings_of_a_compilation()

    with control("the two compilations share an entry"):
        assert len(entries(folder)) == 1, entries(folder)
    got = [[f"compilation cache {word}" in text for word in ("miss", "hit")] for text in (miss, hit)]
    want = [[option == "jax_explain_cache_misses", False], [False, option == "jax_log_compiles"]]
    assert got == want, f"whether a miss and a hit are logged as such: {got}"


@law(
    stated("https://github.com/jax-ml/jax/blob/jax-v0.10.2/jax/_src/compilation_cache.py"),
    enabled=[True, False],
    config=lambda enabled: {**KEEP_EVERYTHING, "jax_enable_compilation_cache": enabled},
)
def test_a_process_says_once_whether_it_uses_the_cache(enabled):
    """The first compilation reports that the cache is used or disabled, and later ones do not repeat it."""
    with persistent_cache() as folder:
        events = [cache_events(jax.jit(lambda x: x), 1.0) for _ in range(2)]

    with control("the switch decides whether entries are written"):
        assert bool(entries(folder)) == enabled, entries(folder)
    got = [[name for name in seen if name.startswith("task")] for seen in events]
    assert got == [["tasks_using_cache" if enabled else "task_disabled_cache"], []], f"the events are {got}"
