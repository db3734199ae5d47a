"""The Report: all that is said about a profile, as plain data. `report --json` is its dump.

Views draw it and compute nothing. None is unknown everywhere.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

Origin = Literal["user", "library", "runtime"]
RoofCause = Literal["memory", "compute"]
Limit = Literal[
    "valu",
    "matrix",
    "salu",
    "lds",
    "l1",
    "l2",
    "memory",
    "cache-path",
    "too-short",
    "too-little-work",
    "latency",
]
# How the second operation of packed instructions is known, or that it is missing from the FLOPs.
PackedOperations = Literal["counted", "estimated", "uncounted"]
SpreadKind = Literal["channels", "engines"]


class Gpu(Struct, frozen=True):
    product_name: str | None
    architecture: str | None
    compute_units: int | None


class AllowedWaves(Struct, frozen=True):
    """A kernel's occupancy, as its resources allow it."""

    waves_per_simd: float
    most_waves_per_simd: int
    limiter: str | None  # the first of the limiters
    limiters: Sequence[str]


class Figures(Struct, frozen=True):
    """A kernel's figures that need no counter's name to be understood. Counts are for one dispatch."""

    instructions_per_wave: float | None
    active_lanes_percent: float | None
    achieved_waves_per_simd: float | None  # on the compute units that had any
    executing_percent: float | None  # this and the next two are shares of the waves' time
    waiting_percent: float | None  # for data or a barrier
    issue_wait_percent: float | None
    l1_lookups_per_access: float | None
    l2_reads: float | None
    l2_writes: float | None
    l2_hit_percent: float | None
    lds_traffic_bytes: float | None
    l1_bytes: float | None
    l2_bytes: float | None
    read_bytes: float | None
    written_bytes: float | None
    memory_bytes: float | None
    memory_gb_per_s: float | None
    lds_conflict_percent: float | None
    lds_unaligned_percent: float | None
    flops: float | None
    flops_per_byte: float | None
    gflops: float | None
    roof_percent: float | None


class InstructionMix(Struct, frozen=True):
    total: float  # for one dispatch
    is_per_wave: bool  # whether `by_kind` is, or is for a dispatch since the waves were not counted
    by_kind: Mapping[str, float]


class Spread(Struct, frozen=True):
    """A counter's mean on each L2 channel or shader engine."""

    counter: str
    per_instance: Sequence[float]
    imbalance: float  # the busiest instance's count over the mean


class Roof(Struct, frozen=True):
    """The most that a kernel could reach at its intensity, with the kind of operation that it does most."""

    gflops: float
    cause: RoofCause
    kind: str
    reached_percent: float | None


class Verdict(Struct, frozen=True):
    """What limits a row. Shares are of the whole GPU's peak, over its time or else over its floor."""

    limit: Limit | None
    share_percent: float | None  # of the limit, if that is a unit; for `cache-path`, of the address unit
    next_limit: Limit | None  # the busiest unit besides the limit
    next_share_percent: float | None
    shares: Mapping[str, float]  # of each unit that was counted
    evidence: str | None
    advice: str | None
    missing: Sequence[str]  # the counters and the facts about the GPU that the results lack


class FindingLine(Struct, frozen=True):
    """A line that a finding is about. Without line tables it is an instruction, and `text` is that's."""

    file: str | None
    line: int | None
    text: str | None
    percent: float | None  # of what the finding's `lines_have` names, where that was counted
    repository_path: str | None = None  # the file's, from the top of its repository
    offset: int | None = None  # of an instruction, in its function


class Finding(Struct, frozen=True):
    """Something to change. Gains are upper bounds: of the time, or without real times of the floor."""

    id: str
    title: str
    evidence: str
    numbers: Mapping[str, float]  # those of the evidence, by name
    advice: str
    gain_ns: float | None  # over all its calls
    gain_percent: float | None  # of the whole program's
    speedup: float | None  # of its kernel
    is_serious: bool  # it makes a kernel of the user's notably slower
    is_minor: bool  # it could save too little of the program's time to matter
    row: int | None = None  # its kernel's, counted from 1
    origin: Origin = "user"
    lines: Sequence[FindingLine] = ()
    lines_have: str | None = None  # such as "conflict cycles"; None where the line is the kernel's first


class HotLine(Struct, frozen=True):
    """Counts by line and instruction are sums over all launches. Instructions without a line share one."""

    file: str | None
    line: int | None
    text: str | None
    percent: float  # of the kernel's `line_counter`
    counts: Mapping[str, float]
    instruction: str | None  # its hottest
    stall: str | None  # the commonest reason for which its samples waited, if the GPU tells


class HotInstruction(Struct, frozen=True):
    function: str | None
    offset: int | None  # in its function
    text: str | None
    file: str | None
    line: int | None
    percent: float
    counts: Mapping[str, float]
    stall: str | None


class ListedLine(Struct, frozen=True):
    file: str
    line: int
    text: str | None
    counts: Mapping[str, float]


class ListedInstruction(Struct, frozen=True):
    offset: int | None
    text: str | None
    file: str | None
    line: int | None
    is_inferred: bool  # the compiler gave it no line of its own
    counts: Mapping[str, float]


class ListedFunction(Struct, frozen=True):
    name: str | None
    instructions: Sequence[ListedInstruction]


class Source(Struct, frozen=True):
    """All the lines and instructions of a kernel and of the functions that it ran, in their order."""

    lines: Sequence[ListedLine]
    functions: Sequence[ListedFunction]


class KernelDetails(Struct, frozen=True):
    """What is said of a row that is one kernel. Sizes and resources are those of its costliest shape."""

    code_mark: str | None  # digits that tell it from other kernels of its name, if there are any
    origin: Origin
    shape_count: int
    grid: Sequence[int | None]
    workgroup: Sequence[int | None]
    work_items: int | None
    workgroup_items: int | None
    workgroups: int | None
    vgpr_count: int | None
    agpr_count: int | None
    sgpr_count: int | None
    lds_bytes: int | None
    scratch_bytes: int | None
    occupancy: AllowedWaves | None
    figures: Figures
    instruction_mix: InstructionMix | None
    spreads: Mapping[SpreadKind, Spread]
    roof: Roof | None
    packed_operations: PackedOperations | None  # None without operations that could be packed
    findings: Sequence[Finding]
    line_counter: str | None = None  # which ranks its lines; None without counts by instruction
    line_totals: Mapping[str, float] = {}
    hot_lines: Sequence[HotLine] = ()  # all that have a count, the hottest first
    hot_instructions: Sequence[HotInstruction] = ()  # the ten hottest
    source: Source | None = None  # only for the page


class Row(Struct, frozen=True):
    """A group of dispatches: a kernel, a range, a launch stack, a GPU or a rank."""

    keys: Mapping[str, str | int | Sequence[str] | None]
    calls: int
    time_ns: float | None  # of the dispatches that finished
    time_percent: float | None  # None without real times
    floor_ns: float | None  # for one dispatch
    floor_by_unit: Mapping[str, float]  # the same for each unit that was counted
    cost_percent: float | None  # its share of the time, or without real times of the floor
    verdict: Verdict
    means: Mapping[str, float | None]  # for one dispatch; a ratio is that of the sums
    totals: Mapping[str, float | None]  # of the metrics that add up
    estimated_from: Mapping[str, int]  # the metrics that only some of the calls have, and how many do
    plain_means: Sequence[str]  # the metrics that neither add up nor have a known divisor, and are averaged
    kernel: KernelDetails | None


class Peaks(Struct, frozen=True):
    memory_gb_per_s: float | None
    gflops: Mapping[str, float]  # by the kind of operation
    source: str


class RooflinePoint(Struct, frozen=True):
    row: int  # counted from 1
    kind: str  # of most of its operations
    flops_per_byte: float
    gflops: float  # without real times, that of its roof


class Roofline(Struct, frozen=True):
    """The kernels of one kind of GPU under its peaks."""

    peaks: Peaks | None
    points: Sequence[RooflinePoint]


class DeviceTotals(Struct, frozen=True):
    agent_id: int
    totals: Mapping[str, float | None]


class Gap(Struct, frozen=True):
    """A time in which a GPU ran no kernel."""

    start_ns: int  # from the start of the GPU's first kernel
    duration_ns: int
    previous_kernel: str | None
    next_kernel: str | None
    call: str | None  # the function that the host spent most of it in
    call_ns: int | None
    range: str | None  # the innermost ROCTx range around most of it


class GpuTimeline(Struct, frozen=True):
    """One GPU, from the start of its first kernel to the end of its last."""

    gpu: int | None
    host: str | None
    ranks: Sequence[int]
    span_ns: int
    busy_ns: int  # in which any kernel ran
    busy_percent: float
    copy_ns: int | None  # in which a copy ran and no kernel
    is_serialized: bool  # counters were read between the kernels, so the gaps are partly the profiler's
    gap_count: int
    gaps: Sequence[Gap]  # the longest, and the longest first
    kernel_slices: Sequence[int]  # the busy percentage of each equal part of the span
    copy_slices: Sequence[int]  # the same for `copy_ns`


class Report(Struct, frozen=True):
    device: str
    partial: bool
    warnings: Sequence[str]
    command: Sequence[str]
    gpus: Sequence[Gpu]  # each kind that ran a kernel
    dispatch_count: int
    kernel_count: int
    time_ns: float | None
    floor_ns: float | None  # of all the dispatches that have one
    has_real_times: bool  # without them, rows are ranked by their floor, and have no speeds
    counter_names: Sequence[str]
    named_counters: Sequence[str]  # those that the user asked for by name, and so wants to see
    units: Mapping[str, str]
    groupings: Sequence[str]
    group_count: int
    groups: Sequence[Row]  # the costliest first, and as many as were asked for
    other_kernel_names: Sequence[str]  # those that no row has, for short names to differ from
    findings: Sequence[Finding]  # of all the rows and of the timeline, ranked
    roofline: Roofline | None  # None without counts of both operations and memory traffic
    lacking_for_roofline: Sequence[str]  # the counters that it then needs
    device_totals: Sequence[DeviceTotals]
    timeline: Sequence[GpuTimeline]  # empty without real times
    host_work: Mapping[str, int]  # counts of copies, allocations and waits, as far as they were traced
    line_notes: Sequence[str] = ()  # why lines or their text are missing
