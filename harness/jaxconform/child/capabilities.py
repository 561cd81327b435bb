"""Telling "does not support" from "gets wrong" on a plugin's backend.

A failure is excused only if it is a refusal that names an optional feature, and the smallest program that
uses that feature is refused too. A wrong value or a crash is never excused, nor is any failure on one of
JAX's own backends.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from jaxconform.model import Backend

_REFUSAL = re.compile(r"NOT_FOUND|UNIMPLEMENTED|NotImplementedError|not supported on")
_FIRST_PARTY = ("cpu", "cuda", "rocm", "tpu")


def _call_back() -> object:
    import jax

    return jax.jit(lambda x: jax.pure_callback(lambda y: y, x, x))(1.0)


def _factorise() -> object:
    import jax

    return jax.jit(jax.lax.linalg.cholesky)(jax.numpy.eye(2))


def _partition() -> object:
    import jax
    from jax.experimental.custom_partitioning import custom_partitioning

    function = custom_partitioning(lambda x: x)
    whole = jax.sharding.NamedSharding(
        jax.sharding.Mesh(jax.devices()[:2], "i"), jax.sharding.PartitionSpec()
    )
    partition = lambda mesh, *_: (mesh, lambda x: x, whole, (whole,))
    function.def_partition(partition, lambda *_: whole, sharding_rule="i -> i")
    return jax.jit(function, in_shardings=whole)(jax.numpy.ones(2))


def _serialize() -> object:
    import jax
    from jax.experimental import serialize_executable

    return serialize_executable.serialize(jax.jit(lambda: 1).lower().compile())[0]


@dataclass(frozen=True)
class Capability:
    name: str
    mention: str
    """A pattern that a refusal of it holds."""
    probe: Callable[[], object]


_CAPABILITIES = (
    Capability("host callbacks", "callback", _call_back),
    Capability("linear algebra", r"lapack|blas_|cholesky|'(eigh?|lu|qr|svd|geqrf)'", _factorise),
    Capability("custom partitioning", "CustomSPMDPartitioning", _partition),
    Capability("serialization of executables", "serializ", _serialize),
)


def suspected(backend: Backend, message: str) -> Capability | None:
    """The feature whose absence could explain an exception with this message."""
    if backend.host in _FIRST_PARTY or not _REFUSAL.search(message):
        return None
    return next((each for each in _CAPABILITIES if re.search(each.mention, message, re.IGNORECASE)), None)


def is_refused(capability: Capability) -> bool:
    import jax

    try:
        jax.block_until_ready(capability.probe())
    except Exception as error:
        return bool(_REFUSAL.search(f"{type(error).__name__}: {error}"))
    return False
