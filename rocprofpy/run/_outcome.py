"""How a run ended."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rocprofpy.run._plan import Plan


class Outcome(NamedTuple):
    plan: Plan
    capture: Path
    prefix: Path
    exit_status: int
    warnings_given: Sequence[str]
    failed: bool  # something that was asked for could not be collected
