"""Programs with several arguments and results, in which the compiler has to decide what shares a buffer.

Each is drawn from a seed. Its values are used more than once, and may be returned twice or not at all.
"""

import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import invariant, law
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases


def rolling(a, b):
    return lax.scan(lambda c, _: ((c[1], c[0] + c[1]), None), (a, b), length=3)[0]


def swapping(a, b):
    return lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, c[2], c[1]), (0, a, b))[1:]


def writing(a, b):
    return lax.fori_loop(0, 4, lambda i, c: (c[0].at[i + 1].set(c[0][i] + c[1][i]), c[0]), (a, b))


def written(a, b):
    for i in range(4):
        a, b = np.concatenate([a[: i + 1], [a[i] + b[i]], a[i + 2 :]]), a
    return a, b


# Each makes new values of two earlier ones, in JAX and then in NumPy.
STEPS = [
    (lambda a, b: [a + b], lambda a, b: [a + b]),
    (lambda a, b: [a - a], lambda a, b: [a * 0]),
    (lambda a, b: [a[::-1]], lambda a, b: [a[::-1]]),
    (lambda a, b: [a.T + b], lambda a, b: [a.T + b]),
    (lambda a, b: [jnp.ones_like(a)], lambda a, b: [np.ones_like(a)]),
    (lambda a, b: [a.at[1:].set(a[:-1] + 1)], lambda a, b: [np.concatenate([a[:1], a[:-1] + 1])]),
    (lambda a, b: [a.at[:4].set(b[4:])], lambda a, b: [np.concatenate([b[4:], a[4:]])]),
    (lambda a, b: [a.at[np.arange(8)[::-1]].add(b)], lambda a, b: [a + b[::-1]]),
    (
        lambda a, b: [a.at[0].set(b[7]), b.at[7].set(a[0])],
        lambda a, b: [np.r_[b[7:], a[1:]], np.r_[b[:7], a[:1]]],
    ),
    (lambda a, b: lax.sort([a, b], 0, num_keys=2)[:1], lambda a, b: [np.sort(a, 0)]),
    (
        lambda a, b: lax.cond(a.sum() > b.sum(), lambda: (a, b), lambda: (b, -a)),
        lambda a, b: (a, b) if a.sum() > b.sum() else (b, -a),
    ),
    (rolling, lambda a, b: (a + 2 * b, 2 * a + 3 * b)),
    (swapping, lambda a, b: (b, a)),
    (writing, written),
]


def program(seed, side, place):
    """A function of three matrices, by one side of the table. The seed alone decides its wiring."""

    def f(*values):
        dice, values = random.Random(seed), list(values)
        for _ in range(dice.randint(1, 5)):
            made = dice.choice(STEPS)[side](dice.choice(values), dice.choice(values))
            specs = [dice.choice([None, None, (), ("x",), (None, "x")]) for _ in made]
            values += [value if spec is None else place(value, spec) for value, spec in zip(made, specs)]
        return [values[-1], *dice.choices(values, k=dice.randint(1, 5))][:: dice.choice([1, -1])]

    return f


@law(
    invariant("Which values share a buffer is the compiler's choice, and must not show in any of them."),
    devices=[1, 2, 4],
    donated=[(), (0,), (1, 2), (0, 1, 2)],
    batch=list(range(8)),
    full=[("devices", "donated")],
    share=0.1,
    env={"PYTHONWARNINGS": None},  # JAX warns of a donation that it cannot use.
    slow=True,
)
def test_several_results_agree_with_numpy_whatever_is_donated(devices, donated, batch):
    """Every result is right, and every argument that was not donated is left as it was."""
    mesh = auto_mesh([devices], "x")
    constrain = lambda value, spec: lax.with_sharding_constraint(value, on(mesh, *spec))
    inputs = shuffled(3, 8, 8) - 1

    for number in subcases(range(6)):
        seed = f"{devices}{donated}{batch}{number}"
        specs = random.Random(seed).choices([(), ("x",), (None, "x")], k=3)
        arguments = [jax.device_put(x.copy(), on(mesh, *spec)) for x, spec in zip(inputs, specs)]

        got = jax.jit(program(seed, 0, constrain), donate_argnums=donated)(*arguments)

        want = program(seed, 1, lambda value, _: value)(*inputs)
        np.testing.assert_array_equal(got, want, err_msg="wrong values")
        for at in {0, 1, 2} - set(donated):
            np.testing.assert_array_equal(arguments[at], inputs[at], err_msg="an argument has changed")
