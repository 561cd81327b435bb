"""One sharded value with two users. The partitioner remembers what it has made of it for the first."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases


def pooled(x, start, combine):
    return lax.reduce_window(x, start, combine, (3, 1), (1, 1), "SAME")


# Each takes a matrix, and the number 7, which is traced. Some differ only in what they fill with.
USERS = {
    "prefix": lambda x, i: x[:-1],
    "suffix": lambda x, i: x[1:],
    "first_row": lambda x, i: x[:1],
    "traced_row": lambda x, i: lax.dynamic_slice_in_dim(x, i, 1),
    "reverse": lambda x, i: x[::-1],
    "pad": lambda x, i: jnp.pad(x, [(2, 2), (0, 0)], constant_values=-1),
    "other_pad": lambda x, i: jnp.pad(x, [(2, 2), (0, 0)], constant_values=-7),
    "max_pool": lambda x, i: pooled(x, -np.inf, lax.max),
    "sum_pool": lambda x, i: pooled(x, 0.0, lax.add),
    "product": lambda x, i: x @ x.T,
}
# Each has the specs of the two results.
RESULTS = [(("a",), ("a",)), ((), ("a",)), ((), ()), ((None, "a"), ())]


@law(
    invariant("What one user of a value needs of it changes nothing for another."),
    first=list(USERS)[:-1],
    needs=[has.devices(4)],
    config={"jax_default_matmul_precision": "highest"},
    full=["first"],
    slow=True,
)
def test_two_users_of_a_sharded_value_each_get_their_own_result(first):
    """Two operations on one evenly split matrix give what each gives alone, however their results lie."""
    mesh, x = auto_mesh([4], "a"), shuffled(8, 4)
    alone = {name: USERS[name](x, 7) for name in USERS}

    for second in subcases(itertools.islice(USERS, list(USERS).index(first) + 1, None)):

        def pairs(xs, i, second=second):
            place = lambda y, spec: lax.with_sharding_constraint(y, on(mesh, *spec))
            return [
                [place(USERS[name](x, i), spec) for name, spec in zip((first, second), specs)]
                for x, specs in zip(xs, RESULTS)
            ]

        xs = [jax.device_put(x, on(mesh, "a"))] * len(RESULTS)
        got = compile_quickly(jax.jit(pairs).lower(xs, 7))(xs, 7)
        want = alone[first], alone[second]
        wrong = [k for k, pair in enumerate(got) if not all(map(np.array_equal, pair, want))]
        np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")
