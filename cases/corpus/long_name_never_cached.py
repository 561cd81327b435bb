# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["PYTHONWARNINGS"]
# ///
"""A function with a long name is read from the persistent cache the second time."""

import tempfile

import jax

jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
events = []
jax.monitoring.register_event_listener(lambda name, **_: events.append(name.split("/")[-1]))
f = lambda x: x
f.__name__ = "f" * 200

for _ in range(2):
    jax.clear_caches()
    jax.jit(f)(1.0)

assert "cache_hits" in events, "a function of this name is never cached"
