# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/CHANGELOG.md"
# ///
"""A persistent cache with no size cap writes no access times."""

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

assert list(folder.glob("*-cache")), "no entry is written"
assert not list(folder.glob("*-atime")), "access times are written with no cap"
