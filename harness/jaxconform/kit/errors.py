"""Treating what a call raises as a value."""

from collections.abc import Callable
from typing import Any

import jax

Function = Callable[..., Any]


def error_of(function: Function, *args: Any, **kwargs: Any) -> Exception | None:
    """What the call raises, or None."""
    try:
        jax.block_until_ready(function(*args, **kwargs))
    except Exception as error:
        return error
    return None


def is_refusal(error: Exception | None) -> bool:
    """Whether JAX declines with this error. An assertion or a slip of its own is no refusal."""
    is_own = type(error).__name__ in ("ShardingTypeError", "DuplicateSpecError")
    return is_own or isinstance(error, TypeError | ValueError | NotImplementedError)


def result_or_error(call: Function, *args: Any) -> Any:
    """The result of a call, or the name of the exception that it raises."""
    try:
        return call(*args)
    except Exception as error:
        return type(error).__name__
