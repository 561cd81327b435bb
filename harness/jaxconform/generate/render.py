"""From a program to the text of a function and its arguments."""

import re
import textwrap
from collections.abc import Callable, Sequence

from jaxconform.generate.arrays import Argument
from jaxconform.generate.evaluate import Trace, Traced, walk
from jaxconform.generate.operation import Block, Call
from jaxconform.generate.operations.collectives import Collective
from jaxconform.generate.values import Scope, Spec

Has = Callable[[str], bool]
_BODY_NAMES = ("body", "inner", "innermost")


def indented(lines: Sequence[str]) -> list[str]:
    return textwrap.indent("\n".join(lines), "    ").splitlines()


def sets_mesh(trace: Trace, has: Has) -> bool:
    return bool(trace.program.mesh.explicit or (trace.program.current_mesh and has("jax.set_mesh")))


def _mentioned(steps: Sequence[Traced]) -> str:
    operations = [each.step.operation for each in walk(steps)]
    axes = [each.axes for each in operations if isinstance(each, Collective)]
    return "".join(axes) + "".join(each.step.per for each in walk(steps))


class Function:
    """The text of `def NAME(x, ...)`. Its operands are named in the order of their steps."""

    def __init__(self, trace: Trace, has: Has, name: str = "f", one_device: bool = False) -> None:
        self._trace, self._has, self._one_device = trace, has, one_device
        self.arguments: dict[str, tuple[Argument, Spec | None]] = {
            "x": (trace.program.input, trace.program.placed)
        }
        body = self._lines(trace.steps, 0)
        self.lines = [f"def {name}({', '.join(self.arguments)}):", *indented(body)]

    def _sharding(self, spec: Spec, scope: Scope) -> str:
        if sets_mesh(self._trace, self._has) or (scope.manual and self._has("jax.lax.pcast")):
            return str(spec)
        is_typed = scope.manual and self._has("jax.shard_map")
        return f"NamedSharding({'jax.sharding.get_abstract_mesh()' if is_typed else 'mesh'}, {spec})"

    def _operands(self, traced: Traced) -> list[str]:
        names = []
        for at, argument in enumerate(traced.arguments):
            stem = "key" if argument.dtype == "key" else "i" if argument.values else "w"
            count = sum(name.rstrip("0123456789") == stem for name in self.arguments)
            name = f"{stem}{count + 1}" if count else stem
            self.arguments[name] = argument, dict(enumerate(traced.step.placed)).get(at)
            names.append(
                f"jnp.asarray({name})[lax.axis_index({traced.step.per!r})]"
                if traced.step.per and not at
                else name
            )
        return names

    def _lines(self, steps: Sequence[Traced], depth: int) -> list[str]:
        lines: list[str] = []
        for traced in steps:
            step, operands = traced.step, self._operands(traced)
            body = _BODY_NAMES[depth] if depth < len(_BODY_NAMES) else f"level{depth + 1}"
            # A closure must not see a later body, nor a later value of `x`.
            body += str(len(lines)) if any(line.startswith(f"def {body}(") for line in lines) else ""
            passed, known = "x", len(self.arguments)
            if isinstance(step.operation, Block):
                inner = self._lines(traced.inner, depth + 1)
                if step.operation.passes_operands:
                    passed = ", ".join(["x", *list(self.arguments)[known:]])
                lines += [f"def {body}({passed}):", *indented(inner)]
            call = Call(
                x=traced.x,
                result=traced.result,
                scope=traced.scope,
                operands=operands,
                body=body,
                inner=traced.inner[-1].result if traced.inner else traced.x,
                passed=passed,
                mentioned=_mentioned(traced.inner),
                out=f", out_sharding={step.out}" if step.out and not self._one_device else "",
                sharding=lambda spec, scope=traced.scope: self._sharding(spec, scope),  # type: ignore[misc]
                has=self._has,
                one_device=self._one_device,
            )
            *statements, expression = step.operation.text(call).split("\n")
            lines += [*statements, f"x = {expression}"] if expression != "x" else []
        last = re.match(r"x = (.*)", lines[-1]) if lines else None
        return [*lines[:-1], f"return {last[1]}"] if last else ["return x"]
