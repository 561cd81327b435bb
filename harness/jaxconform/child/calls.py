"""A child's main loop: it makes the calls that its parent sends, until the parent hangs up."""

import faulthandler
import os
import resource
import signal
import sys
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import NoReturn

from jaxconform.errors import InputError
from jaxconform.locations import PACKAGE

SHOW_STACKS = signal.SIGUSR2
_parents: dict[int, Connection] = {}
"""By process id, so that a fork of a child has no parent to talk to."""


@dataclass(frozen=True)
class Report:
    """What a call tells its parent before it answers."""

    value: object


def report(value: object) -> None:
    if parent := _parents.get(os.getpid()):
        parent.send(Report(value))


def boot_command(module: str, descriptor: int) -> list[str]:
    return [sys.executable, "-P", str(PACKAGE / "child" / "boot.py"), module, str(descriptor)]


def serve(descriptor: int) -> NoReturn:
    os.set_inheritable(descriptor, False)
    parent = Connection(descriptor)
    pid = os.getpid()
    _parents[pid] = parent
    # Known crashes run on every job, and each would leave a core file of JAX's size.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable()
    faulthandler.register(SHOW_STACKS)
    while True:
        try:
            function, arguments = parent.recv()
        except EOFError:
            os._exit(0)
        answer: tuple[object, Exception | None]
        try:
            answer = function(*arguments), None
        except InputError as error:
            answer = None, error
        except Exception:
            answer = None, RuntimeError(traceback.format_exc())
        if os.getpid() != pid:
            # A law forked, and the copy ran on to here. Only the original may answer.
            os._exit(0)
        parent.send(answer)
