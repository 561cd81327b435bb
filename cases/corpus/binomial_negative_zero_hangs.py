# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# platforms = ["cpu"]
# unset = ["JAX_ENABLE_X64"]
# ///
"""binomial with a probability of -0.0 returns 0."""

import signal

import jax
import numpy as np

key = jax.random.key(0)
trials = np.float32(5)
draw = jax.jit(jax.random.binomial).lower(key, trials, np.float32(0)).compile()
np.testing.assert_array_equal(draw(key, trials, np.float32(0)), 0, err_msg="the control is wrong")

signal.setitimer(signal.ITIMER_PROF, 1)  # Ends the process after that many seconds of CPU time.
got = np.asarray(draw(key, trials, np.float32(-0.0)))
signal.setitimer(signal.ITIMER_PROF, 0)

np.testing.assert_array_equal(got, 0, err_msg="wrong values")
