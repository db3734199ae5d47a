"""What the controller is told to collect, and whom it tells about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._packet_builder import BlockEvent
from rocprofpy.hsa.shim._sample_layout import SlotLayout

Intervals = Sequence[tuple[int, int | None]]


class Period(NamedTuple):
    delay_ns: int
    length_ns: int
    repeats: int


@dataclass(frozen=True)
class Settings:
    """The settings that hold for the whole life of each process, or for one session."""

    traces: int = 0
    start_paused: bool = False
    periods: Sequence[Period] = ()
    in_sessions: bool = False
    selects_ranges: Callable[[Sequence[str]], bool] | None = None  # by their messages, outermost first


class SamplingConfig(NamedTuple):
    """How PC samples are taken, and on which GPUs."""

    method: str
    unit: str
    interval: int
    agent_ids: Sequence[int]
    refusals: Mapping[int, str]  # why each of the others is left out


@dataclass(frozen=True)
class PassConfig:
    """What to count in one pass."""

    # By agent id. With several groups, each kernel's dispatches take them in turn.
    groups: Mapping[int, Sequence[Sequence[BlockEvent]]] = field(default_factory=dict)
    launches_per_group: int = 1
    replay_budget: int = 0  # in bytes; with one, a dispatch is run again for each further group
    serialize: bool = True
    sampling: SamplingConfig | None = None
    by_line: bool = False
    launch_stacks: bool = False
    gpus_are_shared: bool = False  # whether other processes can use the same GPUs
    selects_kernel: Callable[[str], bool] | None = None  # those that choose alike have one hash
    iterations: Intervals = ()
    dispatches: Intervals = ()
    poll_interval_ns: int | None = None  # makes the counting device-wide; zero polls only when asked


@dataclass(frozen=True)
class GroupSetup:
    """One of a pass's groups of counters, as it was set up in a process."""

    number: int
    gpu: Node
    turn: int
    builder: str
    layouts: list[SlotLayout]
    words: int
    device_wide: bool


class Recorder(Protocol):
    """A recorder keeps what is needed to read the probe's records, and hears of trouble."""

    def add_process(self, pid: int) -> Path:
        """Make the folder for this process's records."""

    def add_runtime(self, folder: Path, runtime: Path, products: Mapping[int, tuple[str, int]]) -> None:
        """With the name and family of each agent that the process sees."""

    def add_group(self, folder: Path, group: GroupSetup) -> None: ...

    def add_sampling(self, folder: Path, config: SamplingConfig) -> None: ...

    def read_code(self, folder: Path, number: int) -> bytes:
        """The code object with this id, which the process of this folder has loaded."""

    def warn(self, message: str) -> None: ...

    def fail(self, message: str) -> None: ...
