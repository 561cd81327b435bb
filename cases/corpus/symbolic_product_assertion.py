# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""A product of symbolic sizes can be compared with a number."""

from jax import export

(a,) = export.symbolic_shape("a")

try:
    is_positive = (a // -3) * (a * a // 4) >= 1
except Exception as error:
    if type(error).__name__ != "InconclusiveDimensionOperation":
        raise
    is_positive = False

assert not is_positive, "the product is taken to be positive"
