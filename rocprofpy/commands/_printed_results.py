"""What a run has to show at its end."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rocprofpy.analysis._report import Report


class PrintedResults(NamedTuple):
    """What is left to print. It holds nothing of polars, which the process that prints it does without."""

    report: Report | None = None
    written: Sequence[Path] = ()
    warnings: Sequence[str] = ()
    failures: Sequence[str] = ()
    is_empty: bool = False
