"""Compiling a law's multi-device programs for described GPUs too, while it runs on the CPU's devices.

A described GPU holds no array, so a law cannot run on it. Nothing public tells which programs JAX compiles,
so this module wraps two private functions.
"""

import contextlib
import enum
import functools
import weakref
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

PROGRAM_LIMIT = 8
"""For each run of a case. A law may loop over hundreds of shardings, and each costs 0.1 s or more."""


class Compiling(enum.Enum):
    """Reported to the parent, which can then tell whose compiler crashed or hung."""

    BEGAN = enum.auto()
    ENDED = enum.auto()


class CudaCompilerError(BaseException):
    """It is no `Exception`, so that a law which expects an error does not take it for that one."""


def lack() -> str | None:
    from jax._src import compiler

    if not hasattr(compiler, "backend_compile_and_load"):
        return "this release cannot compile a CPU's program for a described GPU"
    try:
        _gpus()
    except Exception:
        return "this CUDA plugin cannot describe a GPU"
    return None


@functools.cache
def _gpus() -> Any:
    from jaxconform.kit.cuda import described_gpus

    return described_gpus(8)


def _compile_for_described_gpus(module: Any, devices: Any, options: Any) -> None:
    from jax._src import compiler
    from jaxlib import xla_client

    gpus = tuple(_gpus()[device.id] for device in devices.flat)
    compiler.backend_compile_and_load(gpus[0].client, module, xla_client.DeviceList(gpus), options, [])


class Shadow:
    def __init__(self, report: Callable[[Compiling], object]) -> None:
        self._report = report
        self._compiled = 0
        self._twins: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        """For each of the CPU's modules, the one for CUDA, or why there is none."""

    @contextlib.contextmanager
    def cast(self) -> Iterator[None]:
        import jax
        from jax._src import compiler
        from jax._src.interpreters import pxla

        # What a case compiles must not depend on the cases before it.
        jax.clear_caches()
        lower = functools.partial(self._lower, pxla.lower_sharding_computation)
        compile_ = functools.partial(self._compile, compiler.compile_or_get_cached)
        with (
            mock.patch.object(pxla, "lower_sharding_computation", lower),
            mock.patch.object(compiler, "compile_or_get_cached", compile_),
        ):
            yield

    def _lower(self, real: Any, *arguments: Any, **named: Any) -> Any:
        lowered = real(*arguments, **named)
        facts = lowered.compile_args
        # A callback can be lowered only for a backend that has started.
        wanted = facts["num_devices"] > 1 and not facts["host_callbacks"] and not named["lowering_platforms"]
        if wanted and self._compiled < PROGRAM_LIMIT:
            try:
                twin = real(*arguments, **named | {"lowering_platforms": ("cuda",)}).stablehlo()
            except Exception as error:
                twin = None if "was exported for platforms" in str(error) else error
            self._twins[lowered.stablehlo()] = twin
        return lowered

    def _compile(self, real: Any, backend: Any, module: Any, devices: Any, options: Any, *more: Any) -> Any:
        twin = self._twins.pop(module, None)
        if twin is None or self._compiled >= PROGRAM_LIMIT:
            return real(backend, module, devices, options, *more)
        self._compiled += 1
        refusal = twin if isinstance(twin, Exception) else None
        self._report(Compiling.BEGAN)
        # The GPU goes first, in case the CPU's compiler ends the process.
        if refusal is None:
            try:
                _compile_for_described_gpus(twin, devices, options)
            except Exception as error:
                error.add_note(f"The program:\n{twin}")
                refusal = error
        self._report(Compiling.ENDED)
        # A program that the CPU refuses too may well be invalid on purpose.
        executable = real(backend, module, devices, options, *more)
        if refusal is not None:
            raise CudaCompilerError(f"{type(refusal).__name__}: {refusal}") from refusal
        return executable
