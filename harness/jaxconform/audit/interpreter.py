"""Running a traced program again, with a say in each operation. The user's Python does not run."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
from jax import lax

_CALLS = {
    "pjit": "jaxpr",
    "jit": "jaxpr",
    "remat2": "jaxpr",
    "checkpoint": "jaxpr",
    "closed_call": "call_jaxpr",
    "core_call": "call_jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
    "custom_vjp_call_jaxpr": "fun_jaxpr",
}
_PRINTS = ("debug_callback", "debug_print", "inspect_sharding")


def _open(jaxpr: Any) -> Any:
    return getattr(jaxpr, "jaxpr", jaxpr)


def is_literal(atom: Any) -> bool:
    return hasattr(atom, "val")


def inner_programs(equation: Any) -> Iterator[Any]:
    for value in equation.params.values():
        yield from (
            each for each in (value if isinstance(value, tuple | list) else [value]) if hasattr(each, "eqns")
        )


def equations(jaxpr: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """Those of nested programs too, each program once."""
    seen = set() if seen is None else seen
    for equation in _open(jaxpr).eqns:
        yield equation
        for inner in inner_programs(equation):
            if id(inner) not in seen:
                seen.add(id(inner))
                yield from equations(inner, seen)


def bind(equation: Any, operands: Sequence[Any], params: dict[str, Any]) -> list[Any]:
    bound = equation.primitive.get_bind_params(params)
    # Before JAX 0.9, the functions that a primitive calls came apart from its other parameters.
    functions, params = bound if isinstance(bound, tuple) else ((), bound)
    results = equation.primitive.bind(*functions, *operands, **params)
    return list(results) if equation.primitive.multiple_results else [results]


class Interpreter:
    """It enters calls and control flow, leaves out printing, and hands all else to `operate`."""

    def operate(self, equation: Any, operands: list[Any]) -> list[Any]:
        raise NotImplementedError

    def run(self, jaxpr: Any, arguments: Sequence[Any]) -> list[Any]:
        program = _open(jaxpr)
        values = dict(zip(program.constvars, getattr(jaxpr, "consts", ()), strict=True))
        values.update(zip(program.invars, arguments, strict=True))

        def read(atoms: Sequence[Any]) -> list[Any]:
            return [atom.val if is_literal(atom) else values[atom] for atom in atoms]

        for equation in program.eqns:
            values.update(zip(equation.outvars, self._step(equation, read(equation.invars))))
        return read(program.outvars)

    def _step(self, equation: Any, operands: list[Any]) -> list[Any]:
        name, params = equation.primitive.name, equation.params
        if name in _PRINTS:
            return []
        if name in _CALLS:
            return self.run(params[_CALLS[name]], operands)
        if name == "scan":
            return self._scan(params, operands)
        if name == "while":
            return self._while(params, operands)
        if name == "cond":
            return self._cond(params, operands)
        partitionable = getattr(equation.ctx, "threefry_partitionable", None)
        if name.startswith("random_") and partitionable is not None:
            with jax.threefry_partitionable(partitionable):
                return self.operate(equation, operands)
        return self.operate(equation, operands)

    def _cond(self, params: dict[str, Any], operands: list[Any]) -> list[Any]:
        branches = [lambda *given, each=each: self.run(each, given) for each in params["branches"]]
        return list(lax.switch(operands[0], branches, *operands[1:]))

    def _scan(self, params: dict[str, Any], operands: list[Any]) -> list[Any]:
        if "ft_in" in params:
            constants, carry, scanned = map(list, params["ft_in"].update(operands).unpack())
        else:
            first, second = params["num_consts"], params["num_consts"] + params["num_carry"]
            constants, carry, scanned = operands[:first], operands[first:second], operands[second:]

        def body(state: list[Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
            results = self.run(params["jaxpr"], [*constants, *state, *items])
            return results[: len(carry)], results[len(carry) :]

        last, stacked = lax.scan(body, carry, scanned, params["length"], params["reverse"])
        return [*last, *stacked]

    def _while(self, params: dict[str, Any], operands: list[Any]) -> list[Any]:
        first, second = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]

        def going(state: list[Any]) -> Any:
            return self.run(params["cond_jaxpr"], [*operands[:first], *state])[0]

        def body(state: list[Any]) -> list[Any]:
            after = self.run(params["body_jaxpr"], [*operands[first:second], *state])
            # Under vmap, each member of the batch has a condition of its own.
            if not (active := going(state)).ndim:
                return after
            masks = (lax.broadcast_in_dim(active, each.shape, range(active.ndim)) for each in after)
            return list(map(lax.select, masks, after, state))

        return list(lax.while_loop(lambda state: going(state).any(), body, operands[second:]))
