"""A process's ROCTx markers, and the ranges around its dispatches."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text
from rocprofpy.capture._streams import Stream
from rocprofpy.results._schemas import DEEPEST_PATH, RANGE_SEPARATOR


class Markers:
    def __init__(self, stream: Stream, strings: bytes) -> None:
        texts, message_of = np.unique(stream.column("message").view(np.uint64), return_inverse=True)
        spans = texts.view(np.uint32).reshape(-1, 2).tolist()
        # Id 0, which is no marker, has no message and nothing around it.
        self._messages = pl.Series(
            [None, *(as_text(strings[at : at + size]) for at, size in spans)], dtype=pl.String
        )
        self._message_of = np.concatenate([[0], message_of + 1]).astype(np.uint32)
        self._enclosing = np.concatenate([[0], stream.column("enclosing_id")]).astype(np.uint32)

    def messages(self, ids: NDArray[np.integer]) -> pl.Series:
        return self._messages.gather(self._message_of[self._known(ids)])

    def ranges(self, ids: NDArray[np.integer]) -> dict[str, pl.Series]:
        """The columns that name the ranges which end in these ids. A path keeps its innermost levels."""
        distinct, position = np.unique(self._known(ids), return_inverse=True)
        levels = [distinct]
        while len(levels) < DEEPEST_PATH and (outer := self._known(self._enclosing[levels[-1]])).any():
            levels.append(outer)
        names = [self.messages(level) for level in levels]
        path = pl.concat_str(names[::-1], separator=RANGE_SEPARATOR, ignore_nulls=True)
        table = pl.select(range_name=names[0], range_path=pl.when(names[0].is_not_null()).then(path))
        return {column.name: column.cast(pl.Categorical).gather(position) for column in table}

    def _known(self, ids: NDArray[np.integer]) -> NDArray[np.integer]:
        return np.where(ids < len(self._message_of), ids, 0)
