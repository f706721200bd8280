"""What becomes of an exception that nobody planned for."""

import logging

from worldgauge.core.errors import (
    InfrastructureFailure,
    OutOfMemory,
    SetupError,
    Unscored,
    describe,
)

log = logging.getLogger("worldgauge")


def as_outcome(error: Exception) -> Unscored:
    """A crash fails its own records and no others. A `SetupError` still stops the run."""
    if isinstance(error, SetupError):
        raise error
    if isinstance(error, Unscored):
        return error
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return OutOfMemory(f"ran out of memory ({describe(error)[:120]})")
    log.debug("unexpected error", exc_info=error)
    return InfrastructureFailure(f"crashed with {describe(error)} (--verbose shows where)")
