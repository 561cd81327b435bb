"""Hypothesis draws fresh examples by default, and the same ones with HYPOTHESIS_PROFILE=ci."""

import os
import signal

from hypothesis import HealthCheck, settings

# A job in the background ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A busy machine must not fail a test.
settings.register_profile("dev", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("ci", settings.get_profile("dev"), derandomize=True, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "dev"))
