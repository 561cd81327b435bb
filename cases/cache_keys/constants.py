"""Constants of one program that compare or hash as equal, and must not be merged."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import invariant, law
from jaxconform.kit.subcases import subcases

MEMORY = np.arange(4, dtype="float32").reshape(2, 2)


def differing_in_the_middle():
    """Arrays that print alike, since NumPy leaves out the middle of a long one."""
    return [np.where(np.arange(2000) == 1000, k, 0).astype("float32") for k in (1, 2)]


TWINS = {
    "signed_zeros": lambda: [np.float32(0), np.float32(-0.0)],
    "python_zeros": lambda: [0.0, -0.0],
    "complex_zeros": lambda: [np.complex64(0), np.complex64(complex(0, -0.0))],
    "arrays_of_zeros": lambda: [np.float32([0, 0]), np.float32([0, -0.0])],
    "equal_hashes": lambda: [-1, -2],
    "equal_values": lambda: [np.int32(1), np.float32(1), np.bool_(True), np.uint32(1)],
    "equal_bytes": lambda: [MEMORY, MEMORY.view("int32"), MEMORY.ravel()],
    "shared_memory": lambda: [MEMORY, MEMORY.T, MEMORY[::-1], np.broadcast_to(MEMORY[0], (2, 2))],
    "equal_text": differing_in_the_middle,
}
# Each puts a constant into a program, and gives it back. `yes` is a traced True.
USES = {
    "operand": lambda yes, c: lax.select(yes, c, jnp.ones_like(c)),
    "inner_jit": lambda yes, c: jax.jit(lambda: c)(),
    "branch": lambda yes, c: lax.cond(yes, lambda: c, lambda: jnp.ones_like(c)),
}


@law(invariant("Merging equal constants may save space, but not change one"), twins=TWINS, full=["twins"])
def test_look_alike_constants_of_one_program_keep_their_own_bits(twins):
    """Constants that are equal, hash alike or share memory each keep their shape, kind and sign."""
    constants = TWINS[twins]()
    exactly = lambda c: (np.asarray(c).dtype.kind, repr(np.asarray(c).tolist()))

    got = jax.jit(lambda yes: {name: [use(yes, c) for c in constants] for name, use in USES.items()})(True)

    for use in subcases(USES):
        wrong = [k for k, c in enumerate(constants) if exactly(got[use][k]) != exactly(c)]
        assert not wrong, f"the constants {wrong} have changed"
