"""What becomes of an exception that nobody planned for."""

import logging
import re

from worldgauge.core.errors import (
    InfrastructureFailure,
    OutOfMemory,
    SetupError,
    Unscored,
    describe,
)

log = logging.getLogger("worldgauge")

# Only torch's own CUDA allocator has a class for it. cuBLAS, the driver and the CPU use words.
_NO_MEMORY = re.compile(
    r"MemoryError|out of memory|ALLOC_FAILED|can(no|')t allocate memory", re.IGNORECASE
)


def is_out_of_memory(described: str) -> bool:
    """`described` is an error's class name and message."""
    return bool(_NO_MEMORY.search(described))


def out_of_memory(error: Exception) -> OutOfMemory:
    return OutOfMemory(f"ran out of memory ({describe(error)[:120]})")


def as_outcome(error: Exception) -> Unscored:
    """A crash fails its own records and no others. A `SetupError` still stops the run."""
    if isinstance(error, SetupError):
        raise error
    if isinstance(error, Unscored):
        return error
    if isinstance(error, MemoryError) or is_out_of_memory(describe(error)):
        return out_of_memory(error)
    log.debug("unexpected error", exc_info=error)
    return InfrastructureFailure(f"crashed with {describe(error)} (--verbose shows where)")
