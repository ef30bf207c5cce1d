"""The array types of the statistics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Labels = NDArray[np.str_]


def kernel_ready(values: Floats) -> Floats:
    """Compiled code is built for one layout: writable, row-major doubles."""
    return np.require(values, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
