"""The shape and dtype of a draw whose parameters have others."""

import contextlib
import functools

import jax
import numpy as np
from jax import random

from jaxconform import law, stated
from jaxconform.kit.keys import make_keys
from jaxconform.kit.subcases import subcase

# Each draws with parameters of the shape of `p`, whose values lie between 0 and 1.
WITH_PARAMETERS = {
    "uniform": lambda key, p, **kw: random.uniform(key, minval=p, maxval=p[..., :1], **kw),
    "randint": lambda key, p, shape: random.randint(key, shape, 0, p.astype("int8")),
    "bernoulli": lambda key, p, shape: random.bernoulli(key, p, shape),
    "geometric": lambda key, p, shape: random.geometric(key, p, shape),
    "poisson": lambda key, p, shape: random.poisson(key, p, shape),
    "truncated_normal": lambda key, p, **kw: random.truncated_normal(key, p, 9.0, **kw),
    "lognormal": lambda key, p, **kw: random.lognormal(key, p, **kw),
    "pareto": lambda key, p, **kw: random.pareto(key, p, **kw),
    "rayleigh": lambda key, p, **kw: random.rayleigh(key, p, **kw),
    "wald": lambda key, p, **kw: random.wald(key, p, **kw),
    "triangular": lambda key, p, **kw: random.triangular(key, 0.0, p, 1.0, **kw),
    "weibull_min": lambda key, p, **kw: random.weibull_min(key, p, p, **kw),
    "gamma": lambda key, p, **kw: random.gamma(key, p, **kw),
    "chisquare": lambda key, p, **kw: random.chisquare(key, p, **kw),
    "beta": lambda key, p, **kw: random.beta(key, p, 2.0, **kw),
    "t": lambda key, p, **kw: random.t(key, p, **kw),
    "f": lambda key, p, **kw: random.f(key, 2.0, p, **kw),
    "generalized_normal": lambda key, p, **kw: random.generalized_normal(key, p, **kw),
    "binomial": lambda key, p, **kw: random.binomial(key, 5.0, p, **kw),
}
WHOLE = ["randint", "bernoulli", "geometric", "poisson"]


@law(
    stated("https://docs.jax.dev/en/latest/jax.random.html"),
    sampler=WITH_PARAMETERS,
    full=["sampler"],
    config={"jax_numpy_rank_promotion": "allow"},
)
def test_parameters_change_neither_the_shape_nor_the_dtype_of_a_draw(sampler):
    """A draw has the shape and dtype asked for, whatever its parameters have, so long as they broadcast."""
    parameters = {
        "row": ((3,), "float32", (2, 3), "float32"),
        "narrower": ((3,), "float16", (3,), "float32"),
        "wider": ((3,), "float32", (3,), "float16"),
    }
    for name, (given_shape, given_dtype, shape, dtype) in parameters.items():
        typed = {} if sampler in WHOLE else {"dtype": dtype}
        draw = functools.partial(WITH_PARAMETERS[sampler], shape=shape, **typed)
        # Newer releases refuse to round a parameter to the dtype of the draw.
        refusal = [ValueError] if name == "wider" else []
        with subcase(name), contextlib.suppress(*refusal):
            got = jax.eval_shape(draw, make_keys([]), np.ones(given_shape, given_dtype))
            assert got.shape == shape, f"the draw has the shape {got.shape}, not {shape}"
            assert not typed or got.dtype == dtype, f"the draw has the dtype {got.dtype}, not {dtype}"
