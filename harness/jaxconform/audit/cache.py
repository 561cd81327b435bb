"""Sending JAX's persistent cache to a folder of the audit's own, whatever the program asks for."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import jax
from jax._src import compilation_cache

from jaxconform.audit.records import Observations

_FOLDER = "jax_compilation_cache_dir"


@contextlib.contextmanager
def redirected(folder: Path, seen: Observations) -> Iterator[None]:
    """Every compilation is kept, however quick or small, so that each can be seen to hit or miss."""
    forced = {
        _FOLDER: str(folder),
        "jax_persistent_cache_min_compile_time_secs": 0.0,
        "jax_persistent_cache_min_entry_size_bytes": -1,
    }
    update, open_cache = jax.config.update, compilation_cache.get_file_cache
    before = {name: jax.config.values[name] for name in forced}
    seen.uses_cache = bool(before[_FOLDER])

    def updating(name: str, value: Any) -> None:
        if name == _FOLDER:
            seen.uses_cache = bool(value)
        update(name, forced.get(name, value))

    for name, value in forced.items():
        update(name, value)
    compilation_cache.reset_cache()
    try:
        with (
            mock.patch.object(jax.config, "update", updating),
            # A scope or a flag can name the folder without going through `update`.
            mock.patch.object(compilation_cache, "get_file_cache", lambda _: open_cache(str(folder))),
        ):
            yield
    finally:
        for name, value in before.items():
            update(name, value)
        compilation_cache.reset_cache()
