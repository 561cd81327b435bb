"""What a failure shows beside its message: the values that were wrong, and where it was raised."""

import traceback
import zlib
from pathlib import PurePath

_MOST_SHOWN = 16


def wrong_values(error: BaseException) -> str:
    """What a failed `numpy.testing` comparison was given first. Many values are given as a checksum."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        in_numpy = frame.f_globals.get("__name__", "").startswith("numpy.testing")
        if in_numpy and code.co_name.startswith("assert_") and code.co_argcount >= 2:
            return _describe(frame.f_locals.get(code.co_varnames[0]))
    return ""


def _describe(actual: object) -> str:
    import numpy as np

    try:
        array = np.asarray(actual)
    except Exception:  # Such as a deleted array. The message says so.
        return ""
    if array.dtype == object:
        return ""
    text = str(array.tolist())
    return text if array.size <= _MOST_SHOWN else f"crc32 {zlib.crc32(text.encode()):08x}"


def place_in_jax(error: BaseException) -> str:
    """The two innermost functions of JAX that an exception passed through, the inner one first."""
    places = [
        f"{PurePath(frame.f_code.co_filename).name}:{frame.f_code.co_name}"
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("jax.")
    ]
    return " < ".join(places[:-3:-1])
