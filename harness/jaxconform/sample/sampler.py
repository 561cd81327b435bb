"""A released import path. Its names now live in `jaxconform.declare.space`."""

from jaxconform.declare.space import POOL_LIMIT, Point, Sample, Space

__all__ = ["POOL_LIMIT", "Point", "Sample", "Space"]
