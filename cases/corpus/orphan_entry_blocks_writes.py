# /// script
# dependencies = ["jax", "numpy", "filelock"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/39880"
# unset = ["PYTHONWARNINGS"]
# ///
"""A capped cache takes new entries although an old one has lost its access time."""

import pathlib
import tempfile

import jax
import numpy as np

scratch = tempfile.TemporaryDirectory()
folder = pathlib.Path(scratch.name)
jax.config.update("jax_compilation_cache_dir", str(folder))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
jax.config.update("jax_compilation_cache_max_size", 10**9)

jax.jit(lambda x: x)(np.float32(1))
next(folder.glob("*-atime")).unlink()
jax.jit(lambda x: x)(np.int32(1))

assert len(list(folder.glob("*-cache"))) == 2, "the new entry is not written"
