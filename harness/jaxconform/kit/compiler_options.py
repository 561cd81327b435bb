"""Ways to pass a compiler option, and to see whether it arrived and what it did."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import jax
import numpy as np

Function = Callable[..., Any]

INEXACT = np.full((1, 4), 1 + 2**-7 + 2**-12, np.float32)
"""Neither this value nor the root of its rounding fits in bfloat16. One row, so that pmap takes it."""

STRICT = {"xla_allow_excess_precision": False}

ROUTES: dict[str, Function] = {
    "compile": lambda f, x, options: jax.jit(f).lower(x).compile(options),
    "jit": lambda f, x, options: jax.jit(f, compiler_options=options),
    "jit_lowered": lambda f, x, options: jax.jit(f, compiler_options=options).lower(x).compile(),
    "pmap": lambda f, x, options: jax.pmap(f).lower(x).compile(options),
}
"""Each makes a callable of `f` for arguments like `x`. Those that start with `jit` need 0.4.36 or later."""


def new_probe() -> Function:
    """A function, in no cache yet, whose result on `INEXACT` depends on `xla_allow_excess_precision`.

    Releases differ in which roundings they skip, so compare its results with those under the default.
    A product would not do: recent GPUs multiply in bfloat16, so they have no excess precision to keep.
    """

    def probe(x: Any) -> Any:
        return jax.lax.sqrt(x.astype(jax.numpy.bfloat16)).astype(np.float32)

    return probe


def new_copy() -> Function:
    """A function, in no cache yet, for laws that need any program. XLA generates no code for it."""
    return lambda x: x * 1


def first(result: Any) -> float:
    """The first number of a result."""
    return float(np.asarray(result).flat[0])


@functools.cache
def usual_result() -> float:
    """What a probe gives with no option. Only warm laws that leave the config alone may share it."""
    return first(jax.jit(new_probe())(INEXACT))


@contextlib.contextmanager
def compiler_requests(name: str = "") -> Iterator[list[Any]]:
    """Yields the `CompileOptions` that the client is given for modules that mention `name`."""
    client = type(jax.devices()[0].client)
    seen: list[Any] = []
    method = "compile_and_load" if hasattr(client, "compile_and_load") else "compile"

    real = getattr(client, method)

    def spy(self: Any, module: Any, *args: Any, **kwargs: Any) -> Any:
        if name in str(module):
            seen.append(kwargs["compile_options"])
        return real(self, module, *args, **kwargs)

    with mock.patch.object(client, method, spy):
        yield seen


def get_compile_options(*args: Any, **kwargs: Any) -> Any:
    """JAX's function of this name, from the module where this release keeps it."""
    import jax.extend.backend

    if hasattr(jax.extend.backend, "get_compile_options"):
        return jax.extend.backend.get_compile_options(*args, **kwargs)
    else:
        return jax.lib.xla_bridge.get_compile_options(*args, **kwargs)  # type: ignore[attr-defined]


def fields(options: Any) -> dict[str, Any]:
    """The scalar fields of a `CompileOptions` and its parts, less those that this release cannot read."""
    found = {}
    build = options.executable_build_options
    for part in (options, build, build.debug_options):
        for name in dir(part):
            with contextlib.suppress(TypeError):
                found[name] = getattr(part, name)
    return {k: v for k, v in found.items() if k[0] != "_" and isinstance(v, int | float | str | bytes)}


def compile_quickly(lowered: Any) -> Any:
    """Spends little on machine code, which takes most of the time. The partitioner works as always."""
    options = {"xla_backend_optimization_level": 0}
    try:
        return lowered.compile({**options, "xla_cpu_use_fusion_emitters": False})
    except Exception as error:
        if "No such compile option" not in str(error):
            raise
    return lowered.compile(options)
