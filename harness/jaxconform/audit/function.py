"""The audit of one function, for a user's own tests."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxconform.audit.findings import Audit, conclude
from jaxconform.audit.records import Observations
from jaxconform.ledger.files import load_ledger

_SETTINGS = ("static_argnums", "static_argnames", "donate_argnums", "donate_argnames")


def _settings_of(jitted: Any) -> dict[str, Any]:
    """JAX hands them out only for pickling."""
    state = jitted.__getstate__()
    settings = {name: state[name] for name in _SETTINGS[:2] if name in state}
    donated = getattr(getattr(jitted, "_jit_info", None), "donate_argnums", None) or state.get(
        "donate_argnums"
    )
    return {**settings, "donate_argnums": donated}


def audit_function(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Audit:
    """Calls it on copies of these arguments, and checks it as `jaxconform audit` would.

    A plain function is jitted first. JAX's caches in memory are cleared, to stand for a second process.
    """
    # The command imports this package, and must not import JAX.
    import jax

    from jaxconform.audit.cache import redirected
    from jaxconform.audit.hooks import Hooks

    is_jitted = type(function).__name__ == "PjitFunction"
    jitted = function if is_jitted else jax.jit(function)
    runs = [Observations(jax.__version__), Observations(jax.__version__)]

    def copied(tree: Any) -> Any:
        def copy(leaf: Any) -> Any:
            return leaf.copy() if isinstance(leaf, jax.Array) else leaf

        holds_arrays = any(isinstance(leaf, jax.Array) for leaf in jax.tree_util.tree_leaves(tree))
        return jax.tree_util.tree_map(copy, tree) if holds_arrays else tree

    with tempfile.TemporaryDirectory(prefix="jaxconform-") as folder:
        for seen, calls in zip(runs, (2, 1)):
            jax.clear_caches()
            with redirected(Path(folder), seen):
                hooks = Hooks(seen, lambda: None, check=seen is runs[0], calls=None)
                watched = hooks.watch(jitted, function, _settings_of(jitted))
                for _ in range(calls):
                    named = {name: copied(value) for name, value in kwargs.items()}
                    jax.block_until_ready(watched(*map(copied, args), **named))
    return conclude(runs[0], runs[1], load_ledger())
