"""Options with a known effect, through every entry point."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import invariant, law
from jaxconform.kit.control import control
from jaxconform.kit.errors import result_or_error
from jaxconform.kit.history import STAGERS, assert_same_when_warm, assert_told_apart, cold_results, jaxpr_text
from jaxconform.kit.settings import configured

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")

VALUES = {
    "enable_x64": [False, True],
    "numpy_rank_promotion": ["allow", "raise"],
    "numpy_dtype_promotion": ["standard", "strict"],
    "random_seed_offset": [0, 1, 2],
    "default_prng_impl": ["threefry2x32", "rbg"],
    "threefry_partitionable": [False, True],
    "default_matmul_precision": [None, "tensorfloat32", "highest"],
    "softmax_custom_jvp": [False, True],
}
AFFECTED = {
    "enable_x64": lambda x: (jnp.asarray(1), jnp.result_type(np.int8, 1.0).itemsize, x.astype(float)),
    "numpy_rank_promotion": lambda x: x + x[None],
    "numpy_dtype_promotion": lambda x: x + np.int32(1),
    "random_seed_offset": lambda x: jax.random.PRNGKey(0),
    "default_prng_impl": lambda x: jax.random.PRNGKey(0),
    "threefry_partitionable": lambda x: jax.random.split(np.zeros(2, "uint32")),
    "default_matmul_precision": lambda x: jnp.dot(x, x),
    "softmax_custom_jvp": lambda x: jax.nn.softmax(x),
}


@law(
    NO_HISTORY,
    option=list(VALUES)[:6],
    entry=["jit", "eager", "pmap"],
    switch=["update", "context"],
    # Only `update` is public for two of them.
    valid=lambda option, switch: switch == "update" or option not in ("enable_x64", "random_seed_offset"),
    full=["option", "entry", "switch"],
    share=0.6,
    slow=True,
    env={"JAX_DEFAULT_PRNG_IMPL": None},
)
def test_results_follow_the_current_options(option, entry, switch):
    """Under each value of an option, a warm function returns or raises what a cold one does."""
    f = AFFECTED[option]
    if entry == "jit":
        f = jax.jit(f)
    elif entry == "pmap":
        f = jax.pmap(f)

    def call(value):
        with configured(**{f"jax_{option}": value}) if switch == "update" else getattr(jax, option)(value):
            return result_or_error(f, jax.device_put(np.ones((1, 2), "float32")))

    cold = cold_results(call, VALUES[option])
    with control("the option changes the result"):
        assert_told_apart(cold)
    assert_same_when_warm(call, VALUES[option], cold)


@law(
    NO_HISTORY,
    stager=list(STAGERS),
    option=[name for name in VALUES if name not in ("threefry_partitionable", "default_prng_impl")],
    config=lambda option: {f"jax_{option}": VALUES[option][0]},
    full=[("stager", "option")],
    slow=True,
)
def test_staged_functions_follow_the_current_options(stager, option):
    """Every API that keeps traces gives, under each value of an option, the trace that it gives cold."""
    f = STAGERS[stager](AFFECTED[option])

    def call(value):
        jax.config.update(f"jax_{option}", value)
        return result_or_error(jaxpr_text, f, np.ones(2, "float32"))

    with control("the option changes the trace"):
        cold = []
        for value in VALUES[option]:
            jax.clear_caches()
            cold.append(call(value))
        assert_told_apart(cold)
    assert [call(value) for value in VALUES[option]] == cold, f"a trace outlives a change of {option}"
