"""Which failures speak of a GPU's compiler, and which of them XLA has disclaimed."""

import dataclasses
import re

from jaxconform.child import shadow
from jaxconform.generate.refusals import GPU_LACKS
from jaxconform.model import Attempt, Case, Status

ORDER_LAWS = (
    "sharding/a_constraint_places_its_value",
    "sharding/device_put_changes_the_device_order",
    "sharding/pmap_uses_its_devices_in_their_order",
    "prng/gathering_axis_index_counts_up",
)
"""These alone hold a GPU to a device order that XLA disclaims."""
DISCLAIMED = (
    "XLA:GPU logged that it does not support this order of devices, and the case does not fail in this way "
    "without it."
)
_DISCLAIMER = "only supports IOTA device assignment"


def may_be_disclaimed(case: Case) -> bool:
    return case.backend.answers_to("gpu") and case.devices > 1 and case.law not in ORDER_LAWS


def is_disclaimed(failure: Attempt) -> bool:
    return _DISCLAIMER in failure.message + failure.details


def of_the_gpu_compiler(attempt: Attempt) -> Attempt:
    """For a shadowed case. What its law finds on the CPU is left to its case on `cpu`."""
    if attempt.status is Status.UNSUPPORTED:
        return attempt
    kept = [each for each in attempt.failures if _is_the_gpus(each)]
    if not kept and not attempt.shadowed:
        return Attempt(Status.UNSUPPORTED, "it gives the GPU's compiler no program for several devices")
    first, *others = kept or [Attempt(Status.HELD)]
    return dataclasses.replace(
        first, others=tuple(others), held=attempt.held, cpu_seconds=attempt.cpu_seconds
    )


def _is_the_gpus(failure: Attempt) -> bool:
    if failure.kind is None:  # The harness's own, unless it is a control.
        return not failure.message.startswith("Control failed")
    if failure.kind.ends_process:
        return failure.in_shadow
    name, _, refusal = failure.message.partition(": ")
    return name == shadow.CudaCompilerError.__name__ and not re.search(GPU_LACKS, refusal)
