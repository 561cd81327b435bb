"""Which of JAX's options the user's environment changes, and whether the built-in laws can run so."""

import os
from collections.abc import Mapping

from jaxconform.child import probes
from jaxconform.errors import InputError
from jaxconform.execute.environment import CPU_DEVICES, DEVICE_FLAG, OWN_VARIABLES
from jaxconform.execute.processes import ChildLost, Zygote
from jaxconform.model import Backend
from jaxconform.privacy import jax_variables, redact

SOUND = (
    "JAX_ENABLE_X64",
    "JAX_DEFAULT_PRNG_IMPL",
    "JAX_NUMPY_RANK_PROMOTION",
    "JAX_DISABLE_MOST_OPTIMIZATIONS",
    "JAX_XLA_PROFILE_VERSION",
    # These choose the devices or set up a backend, which is what a run tests.
    "JAX_CUDA_VISIBLE_DEVICES",
    "JAX_ROCM_VISIBLE_DEVICES",
    "JAX_ONEAPI_VISIBLE_DEVICES",
    "JAX_PJRT_CLIENT_CREATE_OPTIONS",
    "JAX_BACKEND_TARGET",
    "JAX_XLA_BACKEND",
)
"""Under any other option, a built-in law could fail for a reason that is no defect."""
_SOUND_VALUES = {"JAX_DEFAULT_PRNG_IMPL": ("rbg", "unsafe_rbg")}
_OTHER_SPELLINGS = {"JAX_EXPORT_IGNORE_FORWARD_COMPATIBILIY": "jax_export_ignore_forward_compatibility"}
"""The variables that JAX reads beside each option's own name."""
_NOT_OPTIONS = ("XLA_FLAGS", "PYTHONWARNINGS")


def changed_options(zygote: Zygote) -> list[str]:
    """The variables that give an option another value than its default. Only JAX knows the defaults."""
    try:
        with zygote.spawn({}) as child:
            values = child.call(probes.option_values)
        options = {option.upper(): option for option in values} | _OTHER_SPELLINGS
        given = [name for name in options if name in zygote.env and name not in OWN_VARIABLES]
        if not given:
            return []
        with zygote.spawn(dict.fromkeys(given), cold=True) as child:
            defaults = child.call(probes.option_values)
    except ChildLost as lost:
        raise InputError(f"JAX's options cannot be read: {lost}") from None
    return sorted(name for name in given if values.get(options[name]) != defaults.get(options[name]))


def describe_changes(options: list[str], environ: Mapping[str, str]) -> dict[str, str]:
    """What a rerun has to set, less secrets."""
    names = [*options, *(name for name in _NOT_OPTIONS if environ.get(name))]
    safe = jax_variables(environ)
    return {name: safe.get(name) or redact(environ[name], environ) for name in names if name in environ}


def _is_sound(name: str) -> bool:
    return name in SOUND and (name not in _SOUND_VALUES or os.environ.get(name) in _SOUND_VALUES[name])


def refuse_unsound(options: list[str], allowed: tuple[str, ...]) -> None:
    if unsound := [name for name in options if not _is_sound(name) and name not in map(str.upper, allowed)]:
        raise InputError(
            f"the built-in laws assume JAX's default for {', '.join(unsound)}, and could fail for no defect. "
            "Unset it, or name it in --allow_option to run all the same"
        )


def device_notes(backends: list[Backend], environ: Mapping[str, str]) -> list[str]:
    cpu = next((each for each in backends if each.name == "cpu"), None)
    if cpu is None or cpu.devices >= CPU_DEVICES:
        return []
    cause = "JAX_NUM_CPU_DEVICES" if "JAX_NUM_CPU_DEVICES" in environ else f"{DEVICE_FLAG} in XLA_FLAGS"
    return [
        f"{cause} leaves the CPU {cpu.devices} of the {CPU_DEVICES} devices that the suite would give it, "
        "so the cases that need more are unsupported. Take it out to run them."
    ]
