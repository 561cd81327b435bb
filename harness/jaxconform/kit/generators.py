"""Former name of `prng_models`, kept for laws that import from it."""

# ruff: noqa: F401
from jaxconform.kit.prng_models import (
    BLOCKS,
    DRAWN,
    FOLDED,
    KNOWN_ANSWERS,
    SEEDED,
    Shape,
    block_bits,
    join,
    legacy_bits,
    legacy_stream,
    philox2x32,
    philox4x32,
    positions,
    threefry2x32,
    threefry4x32,
)
