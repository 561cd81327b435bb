"""What JAX refuses on purpose. A program that meets one of these is counted, and proves nothing.

A pattern is searched in the error's type and message, which end with `[in FUNCTION]`.
"""

import re

BACKWARD = "backward_"
"""Starts FUNCTION in a backward pass. The forward pass was accepted, and no user can edit its transpose."""
_FORWARD = rf".*\[in (?!{BACKWARD})\w+\]$"
GPU_LACKS = (
    r"^\w+RuntimeError: (UNIMPLEMENTED:\s+Can't lower one or more integer convolutions"
    r"|ABORTED: element type \w+ not supported by NCCL)"
)
"""What the GPU's compiler is known to refuse of that which the CPU's accepts."""

REFUSALS: dict[str, tuple[str, ...]] = {
    "The release lacks the API.": (
        r"^AttributeError: module 'jax[\w.]*' has no attribute '\w+'[^\n]* \[in (script|getattr)\]$",
        r"^TypeError: [\w.]+\(\) got an unexpected keyword argument .*\[in script\]$",
        r"^ImportError: cannot import name '\w+' from 'jax\.",
        r"^ValueError: Got unexpected `to` value",
        r"^ModuleNotFoundError: .*flatbuffers",
    ),
    "JAX says that this is not implemented.": (
        r"^NotImplementedError",
        GPU_LACKS,
        r"^ShardingTypeError: \w+ on sharded dims .* is not implemented",
        r"^ValueError: Eager shard_map cannot return a `jax.Ref`",
    ),
    "The rules of Explicit axes forbid it.": (
        rf"^(ShardingTypeError|DuplicateSpecError){_FORWARD}",
        r"^(ShardingTypeError|ValueError).*_(unreduced|reduced|ur)_rule\]$",
        r"^ValueError: in_specs passed to shard_map: .* does not match the specs of the input" + _FORWARD,
        r"^ValueError: Mapped away dimension of inputs passed to vmap should be sharded the same" + _FORWARD,
        r"^ValueError: jax.shard_map requires axis_names=.* to be a subset of mesh.axis_names" + _FORWARD,
        r"^ValueError: Sharding spec .* does not evenly divide .*Explicit" + _FORWARD,
        r"^ValueError: Invalid spec: P\(.*\[in _manual_spec\]$",
        r"^ValueError: 0th dimension of (all xs|leaf passed to `jax.lax.map`) should be replicated"
        + _FORWARD,
        r"^ValueError: sharded ref .* can only be sliced along unsharded axes" + _FORWARD,
        r"^ValueError: Incompatible types for broadcasting: input type=\S+@" + _FORWARD,
        r"^ValueError: partitions cannot overlap with (un)?reduced axes" + _FORWARD,
    ),
    "An unreduced array cannot be read, and a reduced one is no cotangent.": (
        r"Fetching value for `jax.Array` that is unreduced",
        r"unexpected JAX type .* for argument to VJP function: got \S+\{[UR]:",
    ),
    "A reduction's input must vary along all of its mesh axes or along none.": (
        r"can only accept axis_name which corresponds to one of .* axes: \(('[abc]',? ?)+\)",
    ),
    "A callback cannot be lowered for a platform that is absent.": (
        r"^ValueError: the platform for the specified backend \w+ is different from the lowering platform",
    ),
    "An executable that holds a Python callback cannot be serialized.": (
        r"^AttributeError: Can't \w+ local object 'emit_python_callback",
    ),
    "An export takes only the custom calls that JAX keeps compatible.": (
        r"^ValueError: Cannot serialize code with custom calls whose targets have no compatibility",
    ),
    "A symbolic dimension is too vague for the operation.": (
        r"^InconclusiveDimensionOperation",
        r"^TypeError: '_DimExpr' object cannot be interpreted as an integer \[in debug_batching_rule\]$",
    ),
    "A TPU takes only groups of one size.": (
        r"^ValueError: axis_index_groups must all be the same size for TPU",
    ),
    "vmap cannot tell whose cotangent a custom rule's shared result has.": (
        r"^ValueError: under vmap, the custom_vjp function .* has a primal output that is shared",
    ),
    "ppermute wants its axes in the order of the mesh.": (
        r"axis_name passed to jax.lax.ppermute is in the same order",
    ),
}
_COMPILED = {reason: re.compile("|".join(patterns), re.DOTALL) for reason, patterns in REFUSALS.items()}


def reason_for(message: str) -> str | None:
    return next((reason for reason, pattern in _COMPILED.items() if pattern.search(message)), None)
