# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["PYTHONWARNINGS"]
# ///
"""The compilation that follows a failed read replaces the damaged entry."""

import pathlib
import tempfile

import jax
import numpy as np

scratch = tempfile.TemporaryDirectory()
folder = pathlib.Path(scratch.name)
jax.config.update("jax_compilation_cache_dir", str(folder))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)

jax.jit(lambda x: x)(np.float32(1))
(entry,) = folder.glob("*-cache")
entry.write_bytes(entry.read_bytes()[:100])
jax.jit(lambda x: x)(np.float32(1))

assert entry.stat().st_size > 100, "the entry stays damaged"
