"""What an input file asks for, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rocprofpy.run._filters import Filters
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run._sampling_options import SamplingOptions


@dataclass(frozen=True)
class Job:
    """Groups of counters under one set of filters, with the settings that it gives the whole run."""

    groups: tuple[tuple[str, ...], ...] = ()  # names as typed
    filters: Filters = Filters()
    presets: tuple[str, ...] = ()  # together one more group, once the GPU is known
    rotate_every: int | None = None  # dispatches before the next group; None is a run for each group
    traces: TraceOptions = TraceOptions()
    sampling: SamplingOptions = SamplingOptions()
    output: OutputOptions = OutputOptions()
    directory: str | None = None
    prefix: str | None = None
    extra_counters: tuple[Path, ...] = ()
    group_origins: tuple[str, ...] = field(default=(), compare=False)  # "file:line" of each group
    key_origins: Mapping[str, str] = field(default_factory=dict, compare=False)  # and of each key

    @property
    def counts(self) -> bool:
        return bool(self.groups or self.presets)


class InputFile(NamedTuple):
    jobs: tuple[Job, ...]
    warnings: tuple[str, ...] = ()
