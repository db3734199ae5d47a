"""Puts right the impossible times that some GPUs give, as rocprofiler-sdk does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def correct_times(records: NDArray[Any], launched_at: NDArray[np.uint64]) -> int:
    """Swaps a start and end that are reversed, and delays both to the launch. Returns how many it changed."""
    start, end = records["start"], records["end"]
    is_wrong = (start > 0) & (end > 0) & ((end < start) | (start < launched_at))
    wrong = np.flatnonzero(is_wrong)
    earlier, later = np.minimum(start[wrong], end[wrong]), np.maximum(start[wrong], end[wrong])
    start[wrong] = np.maximum(earlier, launched_at[wrong])
    end[wrong] = start[wrong] + (later - earlier)
    return len(wrong)
