"""The table of single PC samples, and its sums by instruction."""

import polars as pl

from rocprofpy.gpus._pc_sampling import HARDWARE_IDS
from rocprofpy.results._instruction_counts import (
    INSTRUCTION_COUNT_SCHEMA,
    PLACE_COLUMNS,
    SAMPLES,
    STALL_PREFIX,
)
from rocprofpy.results._schemas import PROCESS_KEY, conform

# What rocprofv3's files put before the names of types and reasons.
TYPE_PREFIX = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_"
REASON_PREFIX = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"
NO_CODE_COMMENT = "Unrecognized code object id, physical virtual address of PC:"
NO_REASON = "NONE"
PIPES = ("misc", "exp", "flat", "lds", "vmem_tex", "scalar", "matrix", "valu")  # by their bits

PC_SAMPLE_SCHEMA = pl.Schema(
    {
        # Where no code object holds a sample, `offset` is its whole address.
        **{name: INSTRUCTION_COUNT_SCHEMA[name] for name in ("process_id", "dispatch_id", *PLACE_COLUMNS)},
        "comment": pl.Categorical(),  # as other tools' files give the file and line
        "time_ns": pl.Int64(),
        "exec_mask": pl.UInt64(),
        **dict.fromkeys(("workgroup_x", "workgroup_y", "workgroup_z"), pl.UInt32()),
        **dict.fromkeys(("wave_in_group", "chiplet", *HARDWARE_IDS), pl.UInt8()),
        # Only stochastic samples have these.
        "issued": pl.Boolean(),
        "instruction_type": pl.Categorical(),
        "stall_reason": pl.Categorical(),  # which means something only if the wave did not issue
        **dict.fromkeys(("wave_count", "dual_issue", "pipes_issuing", "pipes_stalled"), pl.UInt8()),
        **PROCESS_KEY,
    }
)

_STALL = pl.when(~pl.col("issued")).then("stall_reason").alias("stall_reason")


def sample_counts(samples: pl.DataFrame) -> pl.DataFrame:
    """The counts by instruction of samples, which need have only the columns that are known."""
    known = [name for name in ("process_id", "dispatch_id", *PLACE_COLUMNS) if name in samples.columns]
    reason = _STALL if "issued" in samples.columns else pl.lit(None, pl.Categorical).alias("stall_reason")
    counts = samples.with_columns(reason).group_by(*known, "stall_reason").len("value")
    stalls = counts.drop_nulls("stall_reason")
    names = STALL_PREFIX + pl.col("stall_reason").cast(pl.String)
    both = counts.with_columns(counter=pl.lit(SAMPLES)), stalls.with_columns(counter=names)
    return conform(pl.concat(both), INSTRUCTION_COUNT_SCHEMA)


def sample_counter_names(stall_reasons: set[str]) -> list[str]:
    return [SAMPLES, *(STALL_PREFIX + reason for reason in sorted(stall_reasons))]


def stall_reasons_in(samples: pl.DataFrame) -> set[str]:
    if "issued" not in samples.columns:
        return set()
    return set(samples.select(_STALL.drop_nulls().unique()).to_series())
