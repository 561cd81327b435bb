# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.export.export(platforms)"]
# ///
"""An export whose platform check is disabled can be called in an export for two platforms."""

import jax
import numpy as np
from jax import export

x = np.float32([1, 2])
unchecked = [export.DisabledSafetyCheck.platform()]
inner = export.export(jax.jit(lambda x: -x), platforms=["cpu"], disabled_checks=unchecked)(x)

outer = export.export(jax.jit(inner.call), platforms=["cpu", "cuda"])(x)

np.testing.assert_array_equal(outer.call(x), -x, err_msg="wrong values")
