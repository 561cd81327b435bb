"""The persistent compilation cache."""

import contextlib
import os
import pathlib
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import jax
from jax.experimental.compilation_cache import compilation_cache

# These are here only for laws that import them from this module.
from jaxconform.kit.settings import configured as configured


def use_persistent_cache() -> pathlib.Path:
    """Makes JAX keep every executable in a new folder. The law is `fresh`, and has not compiled yet."""
    folder = tempfile.mkdtemp()
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
    return pathlib.Path(folder)


# The `config` of a law that uses `persistent_cache`: no executable is too quick or too small to keep.
KEEP_EVERYTHING = {
    "jax_persistent_cache_min_compile_time_secs": 0.0,
    "jax_persistent_cache_min_entry_size_bytes": -1,
}


# Newer releases pass large constants as arguments. This keeps them in the program, and so in its entry.
EMBED_CONSTANTS = dict.fromkeys({"jax_embedded_constants_max_bytes"} & jax.config.values.keys(), 10**7)


@contextlib.contextmanager
def persistent_cache(folder: pathlib.Path | None = None) -> Iterator[pathlib.Path]:
    """Opens the cache in `folder`, or in a new one, for the block alone, so the law can stay warm."""
    folder = folder or pathlib.Path(tempfile.mkdtemp())
    compilation_cache.set_cache_dir(str(folder))
    compilation_cache.reset_cache()
    try:
        yield folder
    finally:
        compilation_cache.set_cache_dir(None)
        compilation_cache.reset_cache()


def entries(folder: pathlib.Path, name: str = "") -> list[pathlib.Path]:
    """The entries in a cache folder, or only those of functions with `name` in their names."""
    return sorted(folder.glob(f"*{name}*-cache" if name else "*-cache"))


def added_entries(folder: pathlib.Path, call: Callable[..., Any], *args: Any) -> list[pathlib.Path]:
    """The entries that a call adds when nothing is cached in memory."""
    before = entries(folder)
    jax.clear_caches()
    call(*args)
    return [entry for entry in entries(folder) if entry not in before]


def entries_after_start_up(folder: str, xla_flags: list[str]) -> int:
    """Starts XLA with these extra flags, makes one small call, and counts the entries in the folder."""
    os.environ["XLA_FLAGS"] = " ".join([os.environ.get("XLA_FLAGS", ""), *xla_flags])
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.jit(lambda x: x)(1.0)
    return sum(name.endswith("-cache") for name in os.listdir(folder))
