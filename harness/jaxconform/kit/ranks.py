"""Two real processes under `jax.distributed`, on loopback, with one CPU device each."""

import functools
import multiprocessing.connection
import socket
import sys
from collections.abc import Callable
from typing import Any

import jax

# The settings of a law that calls `on_two_ranks`. Two devices in each process deadlock on old releases.
TWO_RANKS = {"backends": ["cpu"], "env": {"XLA_FLAGS": "--xla_force_host_platform_device_count=1"}}


def serve_rank(function: Callable[[int], Any], rank: int, address: str, parent: Any) -> None:
    """Gloo is kept off the host name's address, and `initialize` gets every argument: JAX would ask cloud
    metadata hosts for a missing one. The rank then waits, since the other may still need it."""
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    xla = sys.modules["jaxlib.xla_client"]._xla
    xla.make_gloo_tcp_collectives = functools.partial(xla.make_gloo_tcp_collectives, hostname="127.0.0.1")
    try:
        jax.distributed.initialize(address, 2, rank, local_device_ids=[0], coordinator_bind_address=address)
        parent.send([function(rank)])
    except Exception as error:
        parent.send(f"rank {rank} raised {type(error).__name__}: {error}")
    parent.poll(600)


def on_two_ranks(function: Callable[[int], Any], seconds: float = 20) -> list[Any]:
    """The results of `function(rank)`. The first rank to raise, die or hang ends both, and is named."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    fork = multiprocessing.get_context("fork")
    ours, theirs = zip(fork.Pipe(), fork.Pipe())
    ranks = [fork.Process(target=serve_rank, args=(function, n, address, theirs[n])) for n in (0, 1)]
    for rank in ranks:
        rank.start()
    results: dict[int, Any] = {}
    try:
        while len(results) < 2:
            ready = multiprocessing.connection.wait([*(rank.sentinel for rank in ranks), *ours], seconds)
            waiting = {0, 1} - results.keys()
            assert ready, f"ranks {waiting} hang"
            for n in (0, 1):
                assert ranks[n].sentinel not in ready, f"rank {n} died"
            n = 0 if ours[0] in ready else 1
            answer = ours[n].recv()
            assert isinstance(answer, list), answer
            results[n] = answer[0]
    finally:
        for rank in reversed(ranks):
            rank.kill()
    return [results[0], results[1]]


def rank_name(numbered: tuple[int, Any]) -> str:
    """Names the subcases of a loop over `enumerate(on_two_ranks(...))`."""
    return f"rank {numbered[0]}"
