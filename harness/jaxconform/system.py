"""The systems that the harness runs on."""

import sys


def unsupported_system() -> str | None:
    if sys.platform.startswith("linux"):
        return None
    return (
        f"jaxconform needs Linux to supervise its child processes, and this system is {sys.platform}. "
        "Run it in a Linux container, or in WSL."
    )
