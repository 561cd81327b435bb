"""Finding the backends that a run can use, and refusing to run without a required one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jaxconform.child import probes
from jaxconform.errors import InputError
from jaxconform.execute.environment import backend_environment
from jaxconform.execute.processes import ChildLost, Zygote
from jaxconform.flags import Settings
from jaxconform.model import Backend, Stage
from jaxconform.text import plural

_GPU_NAMES = ("cuda", "rocm", "oneapi")
_LOWERING_ONLY = {"cuda_lowered": "gpu", "rocm_lowered": "gpu", "tpu_lowered": "tpu"}
CUDA_COMPILER = Backend("cuda_compiled", "gpu", 1, Stage.COMPILED)


@dataclass(frozen=True)
class Discovery:
    versions: dict[str, str]
    backends: list[Backend]
    unavailable: dict[str, str]
    """Why each backend or plugin that is installed did not start."""
    missing: str | None
    """Why the run must not go on."""
    changed: dict[str, str] = field(default_factory=dict)
    """The user's variables that differ from the defaults."""
    gpu_plugins: tuple[str, ...] = ()
    untested: str = ""
    """What this machine has and the run leaves out, though the user did not choose that."""


def discover(zygote: Zygote, settings: Settings) -> Discovery:
    with zygote.spawn({}) as child:
        try:
            found = child.call(probes.installation)
        except ChildLost as lost:
            raise InputError(f"JAX cannot load its plugins: {lost}") from None
    for vendor in ("cuda", "rocm"):
        if len(rivals := [name for name in found.gpu_plugins if vendor in name]) > 1:
            raise InputError(
                f"{' and '.join(rivals)} both register the backend {vendor}, and chance decides which one "
                "a process gets; uninstall one, with its pjrt package"
            )
    backends, unavailable = [], dict(found.plugin_errors)
    for name in found.registered:
        if _may_be_among(name, settings.platforms or settings.duts):
            try:
                backends.append(_start(zygote, name))
            except (InputError, ChildLost) as error:
                unavailable[name] = str(error)
    missing = _missing(settings.platforms, "JAX_PLATFORMS or --jax_platforms", backends, unavailable)
    if not backends and not settings.duts:
        missing = missing or f"no backend starts.{_reasons(unavailable)}"

    cpu = next((each for each in backends if each.name == "cpu"), None)
    if cpu and (settings.duts or not settings.platforms):
        # Their laws build meshes from the CPU's devices.
        backends += [Backend(*each, cpu.devices, Stage.LOWERED) for each in _LOWERING_ONLY.items()]
        backends += [replace(CUDA_COMPILER, devices=cpu.devices)] if found.has_cuda_compiler else []
    missing = missing or _missing(settings.duts, "JAX_TEST_DUT or --jax_test_dut", backends, unavailable)
    wanted = settings.duts or settings.platforms
    chosen = [each for each in backends if not wanted or any(map(each.answers_to, wanted))]
    plugins = found.gpu_plugins or tuple(name for name in found.registered if name in _GPU_NAMES)
    return Discovery(found.versions, chosen, unavailable, missing, gpu_plugins=plugins)


def accounting_for_gpus(discovery: Discovery, count: int) -> Discovery:
    """For a run whose backends the user left open, on a machine with so many GPUs."""
    if not count or any(backend.answers_to("gpu") for backend in discovery.backends):
        return discovery
    has = f"this machine has {plural(count, 'GPU')}"
    if not discovery.gpu_plugins:
        advice = "Install one, as with pip install 'jax[cuda13]'."
        return replace(discovery, untested=f"NO GPU IS TESTED: {has}, but JAX has no GPU plugin. {advice}")
    cause = _reasons(discovery.unavailable) or " JAX passed over it, as it does when it finds no device file."
    return replace(
        discovery,
        missing=f"{has}, but the plugin {', '.join(discovery.gpu_plugins)} does not start.{cause} "
        "Mend that, or test without a GPU by --jax_test_dut=cpu.",
    )


def _may_be_among(name: str, wanted: Sequence[str]) -> bool:
    if name == "cpu":
        return not wanted or not {"cpu", CUDA_COMPILER.name, *_LOWERING_ONLY}.isdisjoint(wanted)
    return not wanted or name in wanted or "gpu" in wanted


def _start(zygote: Zygote, name: str) -> Backend:
    with zygote.spawn(backend_environment(Backend(name, name, 0)), cold=name != "cpu") as child:
        return child.call(probes.start_backend, name)


def _reasons(unavailable: dict[str, str]) -> str:
    return "".join(f" {name} did not start: {reason.rstrip('.')}." for name, reason in unavailable.items())


def _missing(
    required: Sequence[str], origin: str, backends: Sequence[Backend], unavailable: dict[str, str]
) -> str | None:
    for name in required:
        if not any(backend.answers_to(name) for backend in backends):
            if name == CUDA_COMPILER.name:
                cause = " Install the extra jaxconform[cuda13], or jaxconform[cuda12]."
            elif name in (*_GPU_NAMES, "gpu"):
                cause = " JAX has no such plugin installed, finds no GPU, or JAX_PLATFORMS leaves it out."
            else:
                cause = " No plugin registers that name, or JAX_PLATFORMS leaves it out."
            return (
                f"the backend {name} is required by {origin}, but is not available."
                f"{_reasons(unavailable) or cause}"
            )
    return None
