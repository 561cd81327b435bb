# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/8b5b71750b009fdd979dfd0abeb43a359a60c664"
# ///
"""An operation in an inlined jit keeps its compute_on scope."""

import jax
from jax.experimental.compute_on import compute_on

try:
    scope = compute_on("device_host")
    scope.__enter__  # noqa: B018
except (AttributeError, TypeError):
    print("compute_on is no context manager")
    raise SystemExit(77) from None


def f(x):
    with scope:
        return jax.lax.sin(x)


text = jax.jit(lambda x: jax.jit(f, inline=True)(x)).lower(1.0).as_text()

assert "_xla_compute_type" in text, "the operation lost its scope"
