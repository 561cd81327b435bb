"""A released import path. Its names now live in `jaxconform.pipeline.setup`."""

from jaxconform.pipeline.setup import MissingBackend, Setup, set_up, start_zygote

__all__ = ["MissingBackend", "Setup", "set_up", "start_zygote"]
