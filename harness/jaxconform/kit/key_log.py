"""The persistent cache's keys, read from JAX's log. It shows them where no entry can be written."""

import logging.handlers
import re
from collections.abc import Callable
from typing import Any


def keys_looked_up(call: Callable[..., Any], *args: Any) -> set[str]:
    """The keys under which a call looks for executables. It leaves debug logging on, so the law is fresh."""
    log = logging.handlers.BufferingHandler(10**6)
    logging.getLogger("jax").addHandler(log)
    logging.getLogger("jax").setLevel(logging.DEBUG)
    call(*args)
    return {key for record in log.buffer for key in re.findall(r"key '(\S+)'", record.getMessage())}
