"""The environment variables of the processes that run JAX."""

from collections.abc import Mapping

from jaxconform.flags import Settings
from jaxconform.model import Backend, Stage

CPU_DEVICES = 8
DEVICE_FLAG = "--xla_force_host_platform_device_count"
OWN_VARIABLES = ("JAX_PLATFORMS", "JAX_TRACEBACK_FILTERING")
# The first would remove every assert. A shared cache would let cases answer each other's compilations, and
# the laws about the cache set it up themselves.
_DROPPED = (
    "PYTHONOPTIMIZE",
    "JAX_COMPILATION_CACHE_",
    "JAX_PERSISTENT_CACHE_",
    "JAX_ENABLE_COMPILATION_CACHE",
)


def base_environment(environ: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """The user's environment, with the suite's defaults where it is silent."""
    env = {name: value for name, value in environ.items() if not name.startswith(_DROPPED)}
    if DEVICE_FLAG not in env.get("XLA_FLAGS", ""):
        env["XLA_FLAGS"] = f"{env.get('XLA_FLAGS', '')} {DEVICE_FLAG}={CPU_DEVICES}".strip()
    env.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # NumPy only checks tiny arrays here, and its thread pool spins on every core as it starts.
    env.setdefault("OPENBLAS_NUM_THREADS", "1")
    env["JAX_PLATFORMS"] = "cpu"
    # The ledger pins some bugs to the function of JAX that raises.
    env["JAX_TRACEBACK_FILTERING"] = "off"
    if settings.disable_optimizations is not None:
        env["JAX_DISABLE_MOST_OPTIMIZATIONS"] = str(settings.disable_optimizations).lower()
    if settings.profile_version is not None:
        env["JAX_XLA_PROFILE_VERSION"] = str(settings.profile_version)
    return env


def ignored_variables(environ: Mapping[str, str]) -> list[str]:
    return sorted(name for name in environ if name.startswith(_DROPPED))


def backend_environment(backend: Backend) -> dict[str, str]:
    env = {"JAX_PLATFORMS": backend.platforms}
    if backend.stage is Stage.COMPILED:
        env["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
        env["CUDA_VISIBLE_DEVICES"] = ""  # Its GPUs are only described, on any machine.
    return env


def law_environment(base: Mapping[str, str], declared: Mapping[str, str]) -> dict[str, str]:
    env = dict(declared)
    if "XLA_FLAGS" in env:
        env["XLA_FLAGS"] = f"{base['XLA_FLAGS']} {env['XLA_FLAGS']}"
    return env
