# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.jit(compiler_options)"]
# ///
"""make_jaxpr shows a jit that has compiler options."""

import jax

f = jax.jit(lambda x: -x, compiler_options={"xla_embed_ir_in_executable": True})

jaxpr = jax.make_jaxpr(f)(1.0)

assert "neg" in str(jaxpr), "the jaxpr lacks the negation"
