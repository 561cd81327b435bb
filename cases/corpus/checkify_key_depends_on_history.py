# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A checkified function is read from the persistent cache the second time."""

import tempfile

import jax
import numpy as np
from jax.experimental import checkify

jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
events = []
jax.monitoring.register_event_listener(lambda name, **_: events.append(name.split("/")[-1]))

for _ in range(2):
    events.clear()
    jax.clear_caches()
    checkify.checkify(jax.jit(jax.lax.log), checkify.nan_checks)(np.float32(1))

assert "cache_misses" not in events, "the second run compiles again"
