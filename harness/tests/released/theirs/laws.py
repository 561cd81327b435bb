"""A user's laws, written for release 0.1.0. Their imports must stay as they are."""

import os

import jax
import numpy as np

from jaxconform import has, invariant, law, observed
from jaxconform.kit.cache import configured
from jaxconform.kit.control import control
from jaxconform.kit.history import assert_distinct
from jaxconform.kit.mappers import MAPPERS
from jaxconform.kit.placement import numbered


@law(invariant("Mapping the identity changes nothing."), mapper=["vmap", "shard_map"], devices=[2])
def test_identity(mapper, devices):
    """A mapped identity returns its argument."""
    x = numbered(devices, 2)
    with control("the rows differ"):
        assert_distinct([tuple(row) for row in x])
    with configured(jax_enable_checks=True):
        np.testing.assert_array_equal(MAPPERS[mapper](lambda x: x, devices)(x), x)


@law(invariant("It stands for a vendor's defects."), how=["value", "error", "crash", "mended", "new"])
def test_defects(how):
    """Nothing goes wrong."""
    if how == "crash":
        os._exit(3)
    if how == "error":
        raise ValueError("refused")
    for size in (1, 2, 3):
        assert how == "mended" or size < 2, f"off by {size}"


@law(observed("Nothing promises it."), needs=[has.api("jax.jit")])
def test_watched():
    """The default float has 32 bits."""
    return str(jax.numpy.zeros(()).dtype)


@law(invariant("It needs what no release has."), needs=[has.api("jax.no_such_name")])
def test_absent():
    """It never runs."""
