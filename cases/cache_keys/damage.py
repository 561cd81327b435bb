"""Damaged entries and failed writes in the persistent cache."""

import resource
import shutil
import warnings
import zlib

import jax
import numpy as np

from jaxconform import invariant, law, observed, stated
from jaxconform.kit.cache import EMBED_CONSTANTS, KEEP_EVERYTHING, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.events import cache_events

OPTIONS = "https://docs.jax.dev/en/latest/config_options.html"


def run():
    """Compiles a new function, so that nothing in memory can answer for the disk."""
    assert int(jax.jit(lambda x: x)(7)) == 7, "the result is wrong"


def warnings_of(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return [str(warning.message) for warning in caught if "cache" in str(warning.message)]


def replace_by_folder(entry):
    entry.unlink()
    entry.mkdir()


def replace_folder_by_link(entry):
    """A read finds nothing behind this link, and not even root can write through it."""
    shutil.rmtree(entry.parent)
    entry.parent.symlink_to("missing/folder")


DAMAGE = {
    "empty": lambda entry: entry.write_bytes(b""),
    "truncated": lambda entry: entry.write_bytes(entry.read_bytes()[:-100]),
    "no_executable": lambda entry: entry.write_bytes(zlib.compress(bytes(100))),
    "unreadable": replace_by_folder,
    "unwritable": replace_folder_by_link,
}


@law(
    stated(OPTIONS),
    damage=list(DAMAGE),
    raises=[False, True],
    config=lambda raises: {**KEEP_EVERYTHING, "jax_raise_persistent_cache_errors": raises},
    full=[("damage", "raises")],
)
def test_damage_is_reported(damage, raises):
    """A failed read or write gives a warning and the right result, or an error if errors are asked for."""
    with persistent_cache() as folder:
        with control("an entry is written"):
            run()
            (entry,) = entries(folder)
        DAMAGE[damage](entry)

        if raises:
            assert result_or_error(run), "no error is raised"
        else:
            assert warnings_of(run), "no warning is given"


@law(
    observed("Nothing says that a damaged entry is replaced."),
    config=KEEP_EVERYTHING,
    env={"PYTHONWARNINGS": None},
)
def test_a_damaged_entry_is_replaced():
    """The compilation that follows a failed read repairs the entry."""
    with persistent_cache() as folder:
        with control("an entry is written"):
            run()
            (entry,) = entries(folder)
        entry.write_bytes(b"")
        run()
        assert "cache_hits" in cache_events(run), "the entry stays damaged"


@law(
    invariant("Readers take any file with an entry's name for a whole entry."),
    config=KEEP_EVERYTHING | EMBED_CONSTANTS,
    isolation="fresh",
)
def test_a_partial_entry_is_never_exposed():
    """A write that stops halfway, as on a full disk, leaves nothing under the entry's name."""
    f = jax.jit(lambda: np.random.default_rng(0).integers(0, 256, 600000, "uint8"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (500000, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))

    with persistent_cache() as folder, control("the write fails"):
        assert warnings_of(f), "it does not"

    assert not entries(folder), "half of an entry is left for readers"
