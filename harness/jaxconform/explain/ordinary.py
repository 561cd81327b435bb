"""What Python, NumPy and JAX also say when the program itself is at fault.

Some bugs make JAX say one of these to a correct program. The words alone then point to no bug.
"""

import builtins
import re

_PHRASES = (
    # Python and NumPy
    *(rf"\b{name}\b" for name in dir(builtins) if name.endswith(("Error", "Exception"))),
    r"'[a-z][\w.]*' object has no attribute '\w+'|'NoneType' object has no attribute '\w+'",
    r"object has no attribute",
    r"got multiple values for argument",
    r"(?:got an )?unexpected keyword argument",
    r"\w+ index out of range|axis \S+ is out of bounds",
    r"cannot reshape array|reshape total size must be unchanged.*",
    r"'NoneType' object is not iterable|unhashable type: '\w+'|maximum recursion depth exceeded",
    r"Python integer \d+ out of bounds for \w+|only integers, slices.*",
    r"can only concatenate \w+",
    r"generator raised StopIteration",
    r"assignment destination is read-only",
    r"'utf-8' codec",
    r"incompatible function arguments",
    r"(?:Arrays|Items) are not (?:almost )?equal|Not equal to tolerance|Mismatched elements|wrong values",
    r"Crash: killed by \w+|pxla\.py|Timeout",
    # JAX's refusals
    r"\b(?:(?:Xla|Jax)Runtime|KeyReuse|UnexpectedTracer|DuplicateSpec|Indivisible|ShardingType|MLIR)Error\b",
    r"is already consumed",
    r"(?:Array )?has been deleted",
    r"Received incompatible devices(?: for jitted computation)?",
    r"carry input and carry output must have equal types.*",
    r"(?:For primitive \w+, )?context mesh .*|mesh should be the same across the entire program",
    r"Mapped away dimension of inputs passed to vmap should be sharded the same",
    r"Memory kinds passed to .*|memory_space of all inputs",
    r"select cases must have the same shapes|\w+ does not accept dtype \w+",
    r"Symbolic dimension '\w+' used in a context that requires a constant",
    r"was exported for \d+ devices and is called in a context with \d+ devices",
    r"only implemented for the threefry2x32 RNG|Error dispatching computation",
    r"`compiler_options` can only be passed to top-level",
    r"(?:to )?provide output PartitionSpec for the gather",
    r"\w+ requires ndarray or scalar arguments",
    r"\w+ parameter shapes must be broadcast-compatible",
    r"Resource axis: \w+ of .*? is not found in mesh",
    r"does not evenly divide the dimension size",
    r"array axis \d+ is partitioned \d+ times, but the dimension size is",
    r"Length of sharding\.spec .*?must be equal to aval",
    r"select `which` must be scalar(?: or have the same sharding)?|select cases must have the same shardings",
    r"\w+ requires varying manual axes to match|requires argument replication types to match",
    r"while_loop body function carry .*",
    r"\w+_specs argument must refer to an axis marked as manual",
    r"Sharding passed to p?jit does not match.*",
    r"Custom JVP rule must produce primal and tangent outputs with equal shapes",
    r"was exported for platforms .*? but it is used on",
    r"re-tracing function .*? 'no_tracing' is set",
    r"jax_num_cpu_devices config should be updated before",
    r"Length of device assignment \d+ is not equal to the size of the mesh",
    r"it must match the dtype of the addressable shards",
    r"must be a Device or a Sharding which represents addressable devices",
    r"[Ee]xpected cotangent type.*",
    r"Permutation doesn't match the axis size",
    r"Please open a feature request",
    r"No PTX compilation provider",
    r"Operation creation failed",
    r"Cannot lower jaxpr with verifier errors",
)
ORDINARY = re.compile("|".join(f"(?:{phrase})" for phrase in _PHRASES), re.DOTALL)
