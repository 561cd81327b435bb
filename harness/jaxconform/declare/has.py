"""What a law needs. Needs are declared here and checked in a child process, where JAX is running."""

import dataclasses
import importlib
import importlib.metadata
import importlib.util
import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from jaxconform.declare.dependent import axes_read, resolve
from jaxconform.ids import label
from jaxconform.model import Backend, Params

_CUDA_13 = {"jax-cuda12-plugin": "jax-cuda13-plugin", "nvidia-cuda-nvcc-cu12": "nvidia-cuda-nvcc"}
"""What serves in place of a package for CUDA 12."""


@dataclass(frozen=True)
class Need:
    lack: Callable[[Params, Backend], str | None]
    """Says what is absent, or returns None."""
    reads: tuple[str, ...] = ()
    devices: int | Callable[..., int] = 1
    only: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def when(self, **axes: object) -> "Need":
        """The same need, for these values of these axes alone."""
        only = {
            axis: tuple(map(label, values if isinstance(values, list) else [values]))
            for axis, values in axes.items()
        }
        return dataclasses.replace(self, only={**self.only, **only})

    def applies(self, params: Params) -> bool:
        return all(label(params[axis]) in labels for axis, labels in self.only.items())


def devices(count: int | Callable[..., int]) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        wanted = resolve(count, params)
        return (
            f"needs {wanted} devices; {backend.name} has {backend.devices}"
            if wanted > backend.devices
            else None
        )

    return Need(lack, axes_read(count), devices=count)


def spare_devices() -> Need:
    """For a law that uses more devices if there are any. Without this, it would be shown only one GPU."""
    return Need(lambda params, backend: None, devices=2)


def two_places() -> Need:
    """For `two_devices()` of the kit."""

    def lack(params: Params, backend: Backend) -> str | None:
        return "needs 2 devices; cpu has 1" if backend.host == "cpu" and backend.devices < 2 else None

    return Need(lack, devices=2)


def _exists(name: str) -> bool:
    path, _, parameter = name.removesuffix(")").partition("(")
    first, *parts = path.split(".")
    # Only a missing name means "absent". A module that fails as it loads must not look like one.
    if importlib.util.find_spec(first) is None:
        return False
    found = importlib.import_module(first)
    for part in parts:
        is_package = inspect.ismodule(found) and hasattr(found, "__path__")
        if hasattr(found, part):
            found = getattr(found, part)
        elif is_package and importlib.util.find_spec(f"{found.__name__}.{part}"):
            found = importlib.import_module(f"{found.__name__}.{part}")
        else:
            return False
    return not parameter or (callable(found) and parameter in inspect.signature(found).parameters)


def api(*names: str) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        with warnings.catch_warnings(action="ignore"):
            return None if any(map(_exists, names)) else f"no {' or '.join(names)} in this release"

    return Need(lack)


def option(name: str | Callable[..., str]) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        import jax

        wanted = resolve(name, params)
        return None if wanted in jax.config.values else f"no option {wanted} in this release"

    return Need(lack, axes_read(name))


def _is_installed(name: str) -> bool:
    try:
        importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return _exists(name)
    return True


def package(name: str) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        present = _is_installed(name) or (name in _CUDA_13 and _is_installed(_CUDA_13[name]))
        return None if present else f"the package {name} is not installed"

    return Need(lack)


def memory_kind(kind: str | Callable[..., str | None]) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        import jax

        wanted = resolve(kind, params)
        if (
            wanted
            and jax.devices()[0].platform != "cpu"
            and not jax.config.values.get("jax_enable_memories", True)
        ):
            return "memory kinds are off in this release"
        if wanted is None or wanted in [memory.kind for memory in jax.devices()[0].addressable_memories()]:
            return None
        return f"{backend.name} has no {wanted} memory"

    return Need(lack, axes_read(kind))


def platform(*names: str) -> Need:
    def lack(params: Params, backend: Backend) -> str | None:
        return None if {backend.platform, backend.name} & set(names) else f"is for {' or '.join(names)} only"

    return Need(lack)


def feature(reason: str, present: Callable[..., object]) -> Need:
    return Need(lambda params, backend: None if resolve(present, params) else reason, axes_read(present))


def first_lack(needs: Sequence[Need], params: Params, backend: Backend) -> str | None:
    """Needs are checked in order, so a later one may rely on the earlier ones."""
    lacks = (need.lack(params, backend) for need in needs if need.applies(params))
    return next(filter(None, lacks), None)
