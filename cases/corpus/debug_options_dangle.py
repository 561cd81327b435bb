# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""Debug options keep their values after the CompileOptions that they came from is dropped."""

import jax
import jax.extend.backend

backend = jax.extend.backend if hasattr(jax.extend.backend, "get_compile_options") else jax.lib.xla_bridge

kept = backend.get_compile_options(1, 1).executable_build_options.debug_options
others = [backend.get_compile_options(1, 1) for _ in range(20)]
for other in others:
    other.executable_build_options.debug_options.xla_backend_optimization_level = 77

assert kept.xla_backend_optimization_level != 77, "the debug options were freed and reused"
