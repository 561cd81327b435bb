"""Sending all the cases that take every GPU to one of xdist's workers."""

from collections.abc import Collection, Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScopeScheduling

from jaxconform.execute.gpu_policy import takes_every_gpu
from jaxconform.model import Case


class _Scheduler(LoadScopeScheduling):  # type: ignore[misc]
    def __init__(self, together: Collection[str], config: pytest.Config, log: Any) -> None:
        super().__init__(config, log)
        self._together = together

    def _split_scope(self, nodeid: str) -> str:
        return "every GPU" if nodeid in self._together else nodeid


def scheduler_for(cases: Sequence[Case], config: pytest.Config, log: Any) -> object:
    """None leaves the choice to xdist, as does a `--dist` of the user's own. The lock then still holds."""
    together = {case.id for case in cases if takes_every_gpu(case)}
    return _Scheduler(together, config, log) if together and config.getvalue("dist") == "load" else None
