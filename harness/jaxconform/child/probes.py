"""Questions about the installed JAX and its backends, answered in a child process."""

import importlib.metadata
import importlib.util
import logging
import os
import platform
import re
from dataclasses import dataclass

from jaxconform.child.placement import misplacement
from jaxconform.errors import InputError
from jaxconform.model import Backend

_GPU_PLUGIN = re.compile(r"jax.(cuda|rocm)\d*.plugin")


@dataclass(frozen=True)
class Installation:
    versions: dict[str, str]
    registered: list[str]
    plugin_errors: dict[str, str]
    has_cuda_compiler: bool
    gpu_plugins: tuple[str, ...] = ()
    """The names of their packages."""


class _PluginErrors(logging.Handler):
    """JAX only logs that a plugin failed to load."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.errors: dict[str, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if "plugin configuration error" in (text := record.getMessage()):
            module = str(record.args[0]) if isinstance(record.args, tuple) and record.args else "plugin"
            error = record.exc_info[1] if record.exc_info else None
            self.errors[module] = f"{type(error).__name__}: {error}" if error else text


def installation() -> Installation:
    """Loads the plugins, and starts no backend."""
    import jax
    import jaxlib.version
    import numpy
    from jax._src import xla_bridge

    built_in = dict(xla_bridge._backend_factories)
    logging.getLogger(xla_bridge.__name__).addHandler(handler := _PluginErrors())
    try:
        xla_bridge._discover_and_register_pjrt_plugins()
    except Exception as error:
        raise InputError(f"JAX cannot load its plugins: {type(error).__name__}: {error}") from None
    registered = xla_bridge._backend_factories
    # JAX always registers a few that need more software, and trying the TPU may wait on a metadata host.
    usable = {
        "cpu": True,
        "tpu": importlib.util.find_spec("libtpu") or os.environ.get("TPU_LIBRARY_PATH"),
        "proxy": os.environ.get("JAX_BACKEND_TARGET"),
        **{name: registered.get(name) is not built_in.get(name) for name in ("cuda", "rocm")},
    }
    packages = [each.name or "" for each in importlib.metadata.distributions()]
    return Installation(
        versions={
            "jax": jax.__version__,
            "jaxlib": jaxlib.version.__version__,
            "numpy": numpy.__version__,
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
        },
        registered=[name for name in registered if usable.get(name, True)],
        plugin_errors=handler.errors,
        has_cuda_compiler=any(re.fullmatch(r"jax.cuda\d+.plugin", name) for name in packages),
        gpu_plugins=tuple(
            sorted({re.sub("[_.]", "-", name) for name in packages if _GPU_PLUGIN.fullmatch(name)})
        ),
    )


def start_backend(name: str) -> Backend:
    import jax

    try:
        problem = misplacement(name)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
    if problem:
        raise InputError(problem)
    device = jax.devices()[0]
    version = " ".join(device.client.platform_version.split())
    return Backend(
        name, device.platform, jax.local_device_count(), device_kind=device.device_kind, version=version
    )


def option_values() -> dict[str, str]:
    import jax

    return {name: repr(value) for name, value in jax.config.values.items()}


def system_information() -> str:
    import jax

    return str(jax.print_environment_info(return_string=True))
