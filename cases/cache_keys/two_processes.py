"""One persistent cache under two processes."""

import os
import tempfile

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxconform import law, stated
from jaxconform.kit.cache import KEEP_EVERYTHING
from jaxconform.kit.control import control
from jaxconform.kit.key_log import keys_looked_up
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks
from jaxconform.kit.subcases import subcase

CACHE_DOCS = "https://docs.jax.dev/en/latest/persistent_compilation_cache.html#caching-on-multiple-nodes"


@law(stated(CACHE_DOCS), **TWO_RANKS)
def test_every_rank_computes_the_same_key():
    """All ranks look one global program up under one key, so that all can read what rank 0 wrote."""
    jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())
    first, second = on_two_ranks(lambda _: keys_looked_up(multihost_utils.process_allgather, 1))
    with control("JAX logs the key"):
        assert first and second, "no key was logged"
    assert first == second, "the ranks use different keys"


@law(stated(CACHE_DOCS), config=KEEP_EVERYTHING, **TWO_RANKS)
def test_only_rank_zero_writes_the_cache():
    """Of several processes, rank 0 writes to the persistent cache and no other does."""
    folders = [tempfile.mkdtemp(), tempfile.mkdtemp()]

    def written(rank):
        jax.config.update("jax_compilation_cache_dir", folders[rank])
        total = jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")(np.ones(1))
        return np.asarray(total).item(), os.listdir(folders[rank])

    (total, first), (_, second) = on_two_ranks(written)
    with control("the program runs on both ranks"):
        assert total == 2, f"the sum is {total}"
    with subcase("rank 0"):
        assert first, "rank 0 wrote nothing"
    with subcase("rank 1"):
        assert not second, "rank 1 wrote an entry"
