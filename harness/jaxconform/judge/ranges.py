"""A released import path. Its names now live in `jaxconform.ledger.ranges`."""

from jaxconform.ledger.ranges import Range

__all__ = ["Range"]
