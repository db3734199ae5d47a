"""Gives records ids that are unique in their process, across sessions and across exec."""

import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from rocprofpy.capture._format import SessionFile

_IDS_OF_A_FILE = 1 << 32


class Numbering(NamedTuple):
    """The ids of a process's records. What a call launched has that call's correlation id."""

    dispatch_ids: range
    correlations_before: Mapping[str, int]  # by file

    @classmethod
    def of_process(cls, counts: Mapping[str, int], earlier: "Numbering | None" = None) -> "Numbering":
        """Correlation ids run through the files in the order of `counts`, which ends with dispatches."""
        first = earlier.dispatch_ids.stop if earlier else 1
        used = earlier.correlations_before["dispatches"] + len(earlier.dispatch_ids) if earlier else 0
        before = zip(counts, itertools.accumulate(counts.values(), initial=used), strict=False)
        return cls(range(first, first + counts["dispatches"]), dict(before))

    @classmethod
    def of_session(cls, session: SessionFile, files: Iterable[str]) -> "Numbering":
        """A session's numbering.

        The files grow while their ids are in use, so none's follow another's.
        """
        before = session["dispatches_before"]
        apart = zip(dict.fromkeys(["markers", *files]), itertools.count(_IDS_OF_A_FILE, _IDS_OF_A_FILE))
        return cls(range(before + 1, 2**62), {**dict(apart), "dispatches": before})

    def correlation(self, file: str, number: pl.Expr, *, has_launcher: bool) -> pl.Expr:
        """A record's correlation id. `number` counts the file's records from 1."""
        own = number.cast(pl.UInt64) + self.correlations_before.get(file, 0)
        launcher = pl.col("correlation_id").cast(pl.UInt64)
        launched = launcher + self.correlations_before.get("calls", 0)
        return pl.when(launcher > 0).then(launched).otherwise(own) if has_launcher else own
