"""NumPy models of the counter-based generators, and of how JAX derives keys and bits from them.

The block functions follow Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011). They take a
key and a counter as sequences of 32-bit words; a word of the counter may be an array. They return the words
of the result along a last axis.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Shape = tuple[int, ...]


def threefry2x32(key: Any, counter: Any) -> Any:
    schedule = [int(key[0]), int(key[1]), int(key[0]) ^ int(key[1]) ^ 0x1BD11BDA]
    a, b = (np.array(c, object) + k for c, k in zip(counter, schedule))
    for r, turn in enumerate(([13, 15, 26, 6, 17, 29, 16, 24] * 3)[:20], 1):
        a, b = (a + b) % 2**32, b % 2**32
        b = a ^ (b << turn | b >> 32 - turn)
        if r % 4 == 0:
            a, b = a + schedule[r // 4 % 3], b + schedule[(r // 4 + 1) % 3] + r // 4
    return np.stack([a % 2**32, b % 2**32], -1).astype(np.uint32)


def threefry4x32(key: Any, counter: Any) -> Any:
    schedule = [*map(int, key), int(np.bitwise_xor.reduce(key)) ^ 0x1BD11BDA]
    x = [np.array(c, object) + k for c, k in zip(counter, schedule)]
    turns = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)] * 3
    for r in range(1, 21):
        for a, b, turn in zip((0, 2), (1, 3) if r % 2 else (3, 1), turns[r - 1]):
            x[a], x[b] = (x[a] + x[b]) % 2**32, x[b] % 2**32
            x[b] = x[a] ^ (x[b] << turn | x[b] >> 32 - turn)
        if r % 4 == 0:
            x = [x[w] + schedule[(r // 4 + w) % 5] + (w == 3) * r // 4 for w in range(4)]
    return np.stack(np.broadcast_arrays(*[w % 2**32 for w in x]), -1).astype(np.uint32)


def philox2x32(key: Any, counter: Any) -> Any:
    a, b = (np.array(c, object) for c in counter)
    for r in range(10):
        high, low = a * 0xD256D193 >> 32, a * 0xD256D193 % 2**32
        a, b = high ^ b ^ (int(key[0]) + r * 0x9E3779B9) % 2**32, low
    return np.stack([a, b], -1).astype(np.uint32)


def philox4x32(key: Any, counter: Any) -> Any:
    a, b, c, d = (np.array(c, object) for c in counter)
    for r in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        k, m = int(key[0]) + r * 0x9E3779B9, int(key[1]) + r * 0xBB67AE85
        a, b, c, d = (w % 2**32 for w in (q >> 32 ^ b ^ k, q, p >> 32 ^ d ^ m, p))
    return np.stack([a, b, c, d], -1).astype(np.uint32)


BLOCKS: dict[str, Callable[[Any, Any], Any]] = {
    "threefry2x32": threefry2x32,
    "threefry4x32": threefry4x32,
    "philox2x32": philox2x32,
    "philox4x32": philox4x32,
}

# Random123's known answers, as key, counter and result.
KNOWN_ANSWERS: dict[str, list[tuple[Sequence[int], Sequence[int], Sequence[int]]]] = {
    "threefry2x32": [
        ([0, 0], [0, 0], [0x6B200159, 0x99BA4EFE]),
        ([2**32 - 1] * 2, [2**32 - 1] * 2, [0x1CB996FC, 0xBB002BE7]),
        ([0x13198A2E, 0x03707344], [0x243F6A88, 0x85A308D3], [0xC4923A9C, 0x483DF7A0]),
    ],
    "threefry4x32": [
        ([0] * 4, [0] * 4, [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]),
        ([2**32 - 1] * 4, [2**32 - 1] * 4, [0x2A881696, 0x57012287, 0xF6C7446E, 0xA16A6732]),
    ],
    "philox2x32": [
        ([0], [0, 0], [0xFF1DAE59, 0x6CD10DF2]),
        ([0x13198A2E], [0x243F6A88, 0x85A308D3], [0xDD7CE038, 0xF62A4C12]),
    ],
    "philox4x32": [
        ([0] * 2, [0] * 4, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([2**32 - 1] * 2, [2**32 - 1] * 4, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    ],
}

# The words of a new key, from the high and low words of its seed.
SEEDED: dict[str, Callable[[int, int], Any]] = {
    "threefry2x32": lambda high, low: [high, low],
    "rbg": lambda high, low: [high, low, high, low],
    "unsafe_rbg": lambda high, low: [high, low, high, low],
    "threefry4x32": lambda high, low: threefry4x32([high, low, 0, 0], [0] * 4),
    "philox2x32": lambda high, low: philox2x32([0], [high, low])[:1],
    "philox4x32": lambda high, low: philox4x32([0, 0], [high, low, 0, 0])[:2],
}

# The words of `fold_in(key, n)`, which are also those of child `n` of a partitionable split.
FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "threefry2x32": lambda key, n: threefry2x32(key, [0, n]),
    "rbg": lambda key, n: np.concatenate([threefry2x32(half, [0, n]) for half in (key[:2], key[2:])], -1),
    "threefry4x32": lambda key, n: threefry4x32(key, [0, 0, 0, n]),
    "philox2x32": lambda key, n: philox2x32(key, [0, n])[..., :1],
    "philox4x32": lambda key, n: philox4x32(key, [0, 0, 0, n])[..., :2],
}

# The block from which element `n` of a partitionable draw is made.
DRAWN: dict[str, Callable[[Any, Any], Any]] = {
    "threefry2x32": lambda key, n: threefry2x32(key, [0, n]),
    "threefry4x32": lambda key, n: threefry4x32(key, [0, n, 0, 0]),
    "philox2x32": lambda key, n: philox2x32(key, [0, n]),
    "philox4x32": lambda key, n: philox4x32(key, [0, n, 0, 0]),
}


def join(high: Any, low: Any) -> Any:
    return high.astype(np.uint64) << np.uint64(32) | low


def block_bits(block: Any, dtype: str) -> Any:
    """`jax.random.bits` of a partitionable generator, from `DRAWN`. For 64 bits, blocks of two words only."""
    if dtype == "uint64":
        return join(block[..., 0], block[..., 1])
    return np.bitwise_xor.reduce(block, -1).astype(dtype)


def positions(shape: Shape) -> Any:
    """Each element's position in row-major order."""
    return np.arange(int(np.prod(shape))).reshape(shape)


def legacy_stream(key: Any, count: int) -> Any:
    """`count` words from Threefry when it is not partitionable: each counter is paired across the halves."""
    counters = np.append(np.arange(count), [0] * (count % 2)).astype(int)
    return threefry2x32(key, counters.reshape(2, -1)).T.ravel()[:count]


def legacy_bits(key: Any, shape: Shape, dtype: str) -> Any:
    """`jax.random.bits` when Threefry is not partitionable."""
    size, width = int(np.prod(shape)), np.dtype(dtype).itemsize
    stream = legacy_stream(key, -(-size * width // 4))
    if width == 8:
        return join(stream[:size], stream[size:]).reshape(shape)
    return stream.view(dtype)[:size].reshape(shape)
