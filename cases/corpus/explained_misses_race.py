# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/0e352deb4839a7c4235333ab60331c8e2de76bee"
# ///
"""Cache misses can be explained in several threads at once."""

import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

jax.config.update("jax_explain_cache_misses", True)
logging.disable(logging.WARNING)
sys.setswitchinterval(1e-6)
f = jax.jit(lambda x: x)
with ThreadPoolExecutor(8) as pool:
    list(pool.map(lambda size: f.trace(np.zeros(size)), range(200)))
