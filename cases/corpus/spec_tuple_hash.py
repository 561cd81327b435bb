# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/b52e741ed0113cc76ed5aefda3c4e0ee6bcb5eba"
# ///
"""A PartitionSpec that equals a tuple hashes like it."""

from jax.sharding import PartitionSpec as P

spec, entries = P("a"), ("a",)

assert spec != entries or hash(spec) == hash(entries), "equal but hashed differently"
