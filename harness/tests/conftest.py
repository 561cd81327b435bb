"""Hypothesis draws fresh examples by default, and the same ones with HYPOTHESIS_PROFILE=ci."""

import os

from hypothesis import HealthCheck, settings

# A busy machine must not fail a test.
settings.register_profile("dev", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("ci", settings.get_profile("dev"), derandomize=True, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "dev"))
