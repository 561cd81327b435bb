# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["PYTHONWARNINGS"]
# ///
"""A write that stops halfway, as on a full disk, leaves nothing under the entry's name."""

import pathlib
import resource
import tempfile

import jax
import numpy as np

scratch = tempfile.TemporaryDirectory()
folder = pathlib.Path(scratch.name)
jax.config.update("jax_compilation_cache_dir", str(folder))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
noise = np.random.default_rng(0).integers(0, 256, 600000, "uint8")
if "jax_embedded_constants_max_bytes" in jax.config.values:
    jax.config.update("jax_embedded_constants_max_bytes", noise.size)

# Files cannot grow past this size.
resource.setrlimit(resource.RLIMIT_FSIZE, (500000, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
jax.jit(lambda: noise)()

assert not list(folder.glob("*-cache")), "half of an entry is left for readers"
