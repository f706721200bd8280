"""Names for the arrays that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Frame: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, RGB. Frames are shared between signals, so never write to one."""
