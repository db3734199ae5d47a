"""Looks up what a key stood for at some time. Ring slots and addresses are both used again."""

import numpy as np
from numpy.typing import NDArray

from rocprofpy.capture._process_files import NOWHERE

Times = NDArray[np.int64]
FOR_EVER = 2**62


class History:
    """Spans of time, each of which belongs to a key. Of two that overlap, the later holds."""

    def __init__(self, keys: NDArray[np.uint64], since: Times, until: Times) -> None:
        self._order = np.lexsort((since, keys))
        self._since, self._until = since[self._order], until[self._order]
        self._keys, self._firsts, self._counts = np.unique(
            keys[self._order], return_index=True, return_counts=True
        )

    def find(self, keys: NDArray[np.uint64], times: Times) -> NDArray[np.intp]:
        """The position of each key's span at that time, or NOWHERE."""
        if not len(self._keys):
            return np.full(len(keys), NOWHERE)
        nearest = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        found, left = self._firsts[nearest], self._counts[nearest]
        while (step := left // 2).any():  # a binary search within each key's spans, for all at once
            found += step * (self._since[found + step] <= times)
            left -= step
        holds = (self._keys[nearest] == keys) & (self._since[found] <= times) & (times <= self._until[found])
        return np.where(holds, self._order[found], NOWHERE)
