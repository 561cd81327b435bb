"""Records the lines of JAX that each case runs. It needs Python 3.12.

Put this folder on PYTHONPATH and set JAXCONFORM_LINES to a folder. Each process appends to a file there, with
one line of JSON for each case: its id, and a number for each line of JAX.
"""

import json
import os
import sys
import zlib
from types import CodeType, ModuleType

TOOL = sys.monitoring.COVERAGE_ID
seen: set[int] = set()


def on_line(code: CodeType, line: int) -> object:
    _, inside, file = code.co_filename.rpartition("/jax/")
    # A line that runs on import says nothing of the case that happened to import it.
    if inside and code.co_name != "<module>":
        seen.add(zlib.crc32(file.encode()) << 16 | line)
    return sys.monitoring.DISABLE


def watch(runner: ModuleType) -> None:
    plain = runner._run

    def recorded(source, case):
        seen.clear()
        sys.monitoring.restart_events()
        sys.monitoring.set_events(TOOL, sys.monitoring.events.LINE)
        try:
            return plain(source, case)
        finally:
            with open(os.path.join(os.environ["JAXCONFORM_LINES"], str(os.getpid())), "a") as file:
                print(json.dumps([case.id, list(seen)]), file=file)

    runner._run = recorded


def on_return(code: CodeType, offset: int, value: object) -> object:
    """Waits for the harness's runner to be imported."""
    if code.co_name == "<module>" and code.co_filename.endswith("jaxconform/child/runner.py"):
        watch(sys.modules["jaxconform.child.runner"])
    return sys.monitoring.DISABLE


sys.monitoring.use_tool_id(TOOL, "jaxconform")
sys.monitoring.register_callback(TOOL, sys.monitoring.events.LINE, on_line)
sys.monitoring.register_callback(TOOL, sys.monitoring.events.PY_RETURN, on_return)
sys.monitoring.set_events(TOOL, sys.monitoring.events.PY_RETURN)
