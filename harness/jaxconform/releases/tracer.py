"""Lists the lines of jax that a process runs once jax is imported.

It is copied beside a commit's package as `sitecustomize.py`, and so imports nothing of the harness.
"""

import os
import sys
import threading
from types import FrameType
from typing import Any

LINES = "lines"
_FOLDER = os.path.dirname(__file__)
_PACKAGE = os.path.join(_FOLDER, "jax", "")
_seen: set[tuple[str, int]] = set()


def _line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line" and (place := (frame.f_code.co_filename, frame.f_lineno)) not in _seen:
        _seen.add(place)
        # At once, since the process may crash.
        with open(os.path.join(_FOLDER, LINES), "a") as file:
            file.write(f"{place[0].removeprefix(_FOLDER + os.sep)} {place[1]}\n")
    return _line


def _call(frame: FrameType, event: str, argument: object) -> Any:
    if not frame.f_code.co_filename.startswith(_PACKAGE):
        return None
    importing = getattr(getattr(sys.modules.get("jax"), "__spec__", None), "_initializing", False)
    return None if importing else _line


if __name__ == "sitecustomize":
    sys.settrace(_call)
    threading.settrace(_call)
