"""A released import path. Its names now live in `jaxconform.pipeline.trial`."""

from jaxconform.pipeline.trial import try_case

__all__ = ["try_case"]
