"""The size cap of the persistent cache, and the lock that goes with it."""

import concurrent.futures
import fcntl
import warnings

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.cache import EMBED_CONSTANTS, KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.subcases import subcase

OPTIONS = "https://docs.jax.dev/en/latest/config_options.html"
EVICTION = [has.package("filelock")]


def capped(size):
    return {**KEEP_EVERYTHING, **EMBED_CONSTANTS, "jax_compilation_cache_max_size": size}


def run(name, noise=0):
    """Compiles a new function of that name, whose entry holds about `noise` more bytes."""
    f = lambda: np.random.default_rng(0).integers(0, 256, 2 + noise, "uint8")
    f.__name__ = name
    np.testing.assert_array_equal(jax.jit(f)(), f(), "the result is wrong")


def warnings_of(call, *args):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*args)
    return [str(warning.message) for warning in caught if "cache" in str(warning.message)]


def names_in(folder):
    return "".join(sorted(entry.name.partition("-")[0][-1] for entry in folder.glob("*-cache")))


@law(
    stated(OPTIONS),
    # Each is the calls made and the entries left. The cap has room for three, a capital letter takes the
    # room of two, and a space reopens the cache.
    history=[
        ("abcd", "bcd"),
        ("cbad", "abd"),
        ("abcad", "acd"),
        ("abcb ad", "abd"),
        ("abcdae", "ade"),
        ("abcaD", "Da"),
        ("bAcd", "cd"),
    ],
    needs=EVICTION,
    config=capped(10**9),
    full=["history"],
    slow=True,
)
def test_the_least_recently_used_entries_are_evicted(history):
    """A capped cache drops the entries that were read or written longest ago, and no more than it must."""
    calls, want = history
    with persistent_cache() as folder, control("the first entry gives the unit of size"):
        run(calls[0], 55000)
        jax.config.update("jax_compilation_cache_max_size", int(3.4 * entries(folder)[0].stat().st_size))

    for session in calls[1:].split():
        with persistent_cache(folder):
            for name in session:
                run(name, 55000 * (1 + name.isupper()))

    with subcase("entries"):
        assert names_in(folder) == want, f"{names_in(folder)} is kept, not {want}"
    with subcase("files"):
        assert len(list(folder.glob("jit*"))) <= 2 * len(want), "evicted entries leave files behind"


@law(
    invariant("A cap is a bound: what fits under it stays, and what does not goes."),
    spare=[0, -1],
    needs=EVICTION,
    config=capped(10**9),
)
def test_the_size_cap_is_exact(spare):
    """Entries that fill the cap to the byte are all kept, and one byte more evicts the oldest."""
    with persistent_cache() as folder, control("two entries are written"):
        run("a")
        run("b")
        first, second = entries(folder)
    size = first.stat().st_size
    cap = first.stat().st_size + second.stat().st_size + spare
    second.unlink()

    jax.config.update("jax_compilation_cache_max_size", cap)
    with persistent_cache(folder):
        run("b")

    # An executable need not serialize to the same size twice.
    assert first.exists() == (size + second.stat().st_size <= cap), "the cap is off by a byte or more"


@law(
    stated(
        "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/lru_cache.py"
    ),
    needs=EVICTION,
    config=capped(50000),
)
def test_an_entry_larger_than_the_cap_evicts_nothing():
    """An executable that cannot fit is run but not kept, and leaves the other entries alone."""
    with persistent_cache() as folder:
        run("a")
        with control("a small entry is kept"):
            assert names_in(folder) == "a", names_in(folder)
        warned = warnings_of(run, "b", 60000)

    with subcase("entries"):
        assert names_in(folder) == "a", f"the cache keeps {names_in(folder)!r}"
    with subcase("warning"):
        assert warned, "the entry is dropped in silence"


@law(
    stated(OPTIONS, "https://github.com/jax-ml/jax/issues/39880"),
    earlier=["larger_cap", "no_cap", "lost_timestamps"],
    needs=EVICTION,
    config=lambda earlier: capped(-1 if earlier == "no_cap" else 10**9),
)
def test_a_cap_applies_to_entries_from_earlier_runs(earlier):
    """A cap set on a folder that is too full makes room for new entries, however the old ones came."""
    with persistent_cache() as folder, control("two entries are written"):
        run("a")
        run("b")
        assert names_in(folder) == "ab", names_in(folder)
    if earlier == "lost_timestamps":
        for file in folder.glob("*-atime"):
            file.unlink()

    jax.config.update("jax_compilation_cache_max_size", int(1.5 * entries(folder)[0].stat().st_size))
    with persistent_cache(folder):
        run("c")

    assert names_in(folder) == "c", f"the cache keeps {names_in(folder)}, not c"


@law(stated("https://docs.jax.dev/en/latest/changelog.html"), config=capped(-1))
def test_an_uncapped_cache_keeps_no_access_times():
    """Without a size cap neither a write nor a hit records its time, so many readers can share a folder."""
    with persistent_cache() as folder:
        run("a")
        run("a")
    with control("an entry is written"):
        assert entries(folder), "none is"
    assert not list(folder.glob("*-atime")), "access times are written with no cap"


TAKE_TURNS = invariant("Writers that evict from one folder, threads or processes, must take turns.")


@law(TAKE_TURNS, needs=EVICTION, config=capped(50000), env={"PYTHONWARNINGS": None})
def test_a_capped_cache_is_unlocked_after_use():
    """The folder's lock is free after a miss, after a hit and after an entry that is too large."""
    with persistent_cache() as folder:
        for name, noise in [("a", 0), ("a", 0), ("b", 60000)]:
            run(name, noise)
            with control("an entry is written"):
                assert entries(folder), "none is"
            with open(folder / ".lockfile", "a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@law(TAKE_TURNS, needs=EVICTION, config=capped(50000))
def test_a_capped_cache_waits_for_its_lock():
    """No entry is read while another process holds the folder's lock."""
    with persistent_cache() as folder, concurrent.futures.ThreadPoolExecutor(1) as pool:
        run("a")
        with control("an entry is written"):
            assert entries(folder), "none is"
        with open(folder / ".lockfile", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            done, _ = concurrent.futures.wait([pool.submit(run, "a")], timeout=0.5)

    assert not done, "the lock is ignored"


@law(TAKE_TURNS, needs=EVICTION, config={**capped(200000), "jax_raise_persistent_cache_errors": True})
def test_concurrent_writers_keep_a_capped_cache_whole():
    """Threads that write and evict at once get right results, see no damage, and keep within the cap."""
    with persistent_cache() as folder, concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(run, "aabbccddaa", [55000] * 10))

    with control("entries are written"):
        assert entries(folder), "none is"
    assert sum(entry.stat().st_size for entry in entries(folder)) <= 200000, "the cap is exceeded"
