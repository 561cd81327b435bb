"""Samplers whose draws have several parts, which must have the right joint distribution."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

from jaxconform import has, law, stated
from jaxconform.kit.subcases import subcase
from jaxconform.kit.toy_generators import hashing_key

DOCS = stated("https://docs.jax.dev/en/latest/jax.random.html")
N = 8_000
P = np.float32([0.125, 0.25, 0.625])
COVARIANCE = np.float32([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
SPREAD = np.diag(P) - np.outer(P, P)
# The first and second of three members that are drawn without replacement: the chance of each ordered pair.
PAIRS = np.outer(P / (1 - P), P) * (1 - np.eye(3))


def normal(method):
    return lambda key: random.multivariate_normal(key, P, COVARIANCE, (N,), method=method)


def each(draw):
    return lambda key: jax.vmap(draw)(random.split(key, N))


def table(chances):
    """The mean and covariance of a pair of indices with these joint chances."""
    pairs = np.indices(chances.shape).reshape(2, -1)
    return pairs @ chances.ravel(), np.cov(pairs, aweights=chances.ravel(), bias=True)


SHUFFLED = np.ones(3), np.eye(3) - 1 / 3
# Each draws N vectors, and has their mean and covariance.
VECTORS = {
    "cholesky_normal": (normal("cholesky"), P, COVARIANCE),
    "eigh_normal": (normal("eigh"), P, COVARIANCE),
    "svd_normal": (normal("svd"), P, COVARIANCE),
    "complex_normal": (
        lambda key: random.normal(key, (N, 1), "complex64").view("float32"),
        np.zeros(2),
        np.eye(2) / 2,
    ),
    "dirichlet": (lambda key: random.dirichlet(key, P / 64, (N,)), P, SPREAD * 64 / 65),
    "multinomial": (lambda key: random.multinomial(key, 40.0, np.tile(P, (N, 1))), 40 * P, 40 * SPREAD),
    "ball": (lambda key: random.ball(key, 3, shape=(N,)), np.zeros(3), np.eye(3) / 5),
    "orthogonal": (lambda key: random.orthogonal(key, 2, (N,)).reshape(N, 4), np.zeros(4), np.eye(4) / 2),
    "maxwell": (lambda key: random.maxwell(key, (N, 2)), np.full(2, 1.596), np.eye(2) * (3 - 8 / np.pi)),
    "double_sided_maxwell": (
        lambda key: random.double_sided_maxwell(key, 1.0, 2.0, (N, 2)),
        np.ones(2),
        np.eye(2) * 12,
    ),
    "permutation": (each(lambda key: random.permutation(key, 3)), *SHUFFLED),
    "independent_permutation": (
        lambda key: random.permutation(key, jnp.tile(jnp.arange(3), (N, 1)), 1, independent=True),
        *SHUFFLED,
    ),
    "choice_without_replacement": (each(lambda key: random.choice(key, 3, (2,), False, P)), *table(PAIRS)),
    "categorical_without_replacement": (
        lambda key: random.categorical(key, np.log(np.tile(P, (N, 1))), shape=(2, N), replace=False).T,
        *table(PAIRS),
    ),
    "categorical_along_an_axis": (
        lambda key: random.categorical(key, np.log(np.stack([P, P[::-1]], 1)), 0, (N, 2)),
        *table(np.outer(P, P[::-1])),
    ),
    "choice_along_an_axis": (
        lambda key: random.choice(key, np.int32([[0, 1, 2], [2, 1, 0]]), (N,), p=P, axis=1).T,
        *table(np.diag(P)[:, ::-1]),
    ),
}


@law(
    DOCS,
    sampler=VECTORS,
    needs=[
        has.api("jax.random.multinomial").when(sampler=["multinomial"]),
        has.api("jax.random.categorical(replace)").when(sampler=["categorical_without_replacement"]),
    ],
    config={"jax_enable_x64": False, "jax_numpy_rank_promotion": "allow"},
    full=["sampler"],
    slow=True,
)
def test_drawn_vectors_have_the_mean_and_covariance_of_their_distribution(sampler):
    """The parts of a draw have the right means, and depend on each other just as they should."""
    draw, mean, covariance = VECTORS[sampler]
    scale = np.sqrt(np.diag(covariance))

    x = np.asarray(jax.jit(draw)(hashing_key()), "float64")

    with subcase("mean"):
        np.testing.assert_allclose(x.mean(0) / scale, mean / scale, atol=0.08, err_msg="other means")
    with subcase("covariance"):
        got, want = np.cov((x / scale).T), covariance / np.outer(scale, scale)
        np.testing.assert_allclose(got, want, atol=0.12, err_msg="other covariances")
