# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""An executable from the persistent cache leaves a donated NumPy argument as it was."""

import tempfile

import jax
import numpy as np

jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
memory = np.zeros(256, "float32")
x = memory[-memory.ctypes.data % 64 // 4 :][:128]  # Aligned, so that a CPU could use it in place.

for _ in range(2):
    jax.jit(lambda x: x + 1, donate_argnums=0)(x).block_until_ready()

assert not x.any(), "the caller's array was overwritten"
