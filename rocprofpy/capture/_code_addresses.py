"""Turns the addresses of instructions into code objects and offsets."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture._history import FOR_EVER, History, Times
from rocprofpy.capture._process_files import NOWHERE


class CodeAddresses:
    """Where and when a process had its code objects loaded."""

    def __init__(self, code_objects: pl.DataFrame) -> None:
        bases = code_objects["load_base"].to_numpy()
        ends = bases + code_objects["load_size"].to_numpy()
        # Memory is cut at both ends of every object, so that each piece is wholly in or out of each.
        self._cuts = np.unique(np.concatenate([bases, ends]))
        first, end = (np.searchsorted(self._cuts, own) + 1 for own in (bases, ends))
        counts = np.maximum(end - first, 0)
        pieces = code_objects[np.repeat(np.arange(len(counts)), counts)]
        numbers = np.repeat(end - np.cumsum(counts), counts) + np.arange(counts.sum())
        self._ids = pieces["code_object_id"].extend_constant(None, 1)
        self._deltas = np.append(pieces["load_delta"].to_numpy(), 0).astype(np.uint64)
        self._history = History(
            numbers.astype(np.uint64),
            pieces["loaded_ns"].fill_null(0).to_numpy(),
            pieces["unloaded_ns"].fill_null(FOR_EVER).to_numpy(),
        )

    def places(self, addresses: NDArray[np.uint64], times: Times) -> pl.DataFrame:
        """The columns code_object_id and offset. An address in no code object stays as it is."""
        pieces = np.searchsorted(self._cuts, addresses, "right").astype(np.uint64)
        rows = self._history.find(pieces, times)
        rows[rows == NOWHERE] = len(self._deltas) - 1
        return pl.DataFrame({"code_object_id": self._ids[rows], "offset": addresses - self._deltas[rows]})
