"""Which of the primitives of the JAX under test the programs of this process have used."""

import contextlib
import importlib
from collections.abc import Callable
from typing import Any

_MODULES = ("jax.lax", "jax.lax.linalg", "jax.extend.core.primitives")


def _listed() -> dict[str, Any]:
    found = {}
    for name in _MODULES:
        with contextlib.suppress(ImportError):
            values = vars(importlib.import_module(name)).items()
            found.update(
                {value.name: value for key, value in values if key.endswith("_p") and hasattr(value, "bind")}
            )
    return found


def watch(on_first_use: Callable[[str], object]) -> list[str]:
    """Returns their names. Each primitive is as it was once it has been used."""

    def spy_on(primitive: Any) -> None:
        def bind(*arguments: Any, **params: Any) -> Any:
            if vars(primitive).pop("bind", None):
                on_first_use(primitive.name)
            return primitive.bind(*arguments, **params)

        vars(primitive).setdefault("bind", bind)

    listed = _listed()
    for primitive in listed.values():
        spy_on(primitive)
    return list(listed)
