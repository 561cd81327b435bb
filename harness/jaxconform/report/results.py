"""A released import path. Its names now live in `jaxconform.model`."""

from jaxconform.model import NOT_RUN, NOTHING_EXECUTED, Result, Run

__all__ = ["NOTHING_EXECUTED", "NOT_RUN", "Result", "Run"]
