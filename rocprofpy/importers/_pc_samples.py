"""rocprofv3's PC samples, which come with the text and line of each instruction but without the code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._source_owners import owners_of, shown_path
from rocprofpy.gpus._pc_sampling import HOST_TRAP, STOCHASTIC, UNITS
from rocprofpy.importers._csv_table import CsvColumn, CsvTable, folded
from rocprofpy.importers._imported_process import GUID, ImportedProcess, join
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._instruction_counts import Sampling
from rocprofpy.results._pc_samples import (
    NO_CODE_COMMENT,
    PC_SAMPLE_SCHEMA,
    REASON_PREFIX,
    TYPE_PREFIX,
    sample_counts,
)
from rocprofpy.results._schemas import conform

TELLING_HEADING = "sampletimestamp"
_HEADINGS = {
    TELLING_HEADING: "time_ns",
    "execmask": "exec_mask",
    "dispatchid": "dispatch_id",
    "instruction": "instruction",
    "instructioncomment": "comment",
    "correlationid": "correlation_id",
    "waveissuedinstruction": "issued",
    "instructiontype": "instruction_type",
    "stallreason": "stall_reason",
    "wavecount": "wave_count",
    "processid": "process_id",
    "processkey": GUID,
}
TYPES: Mapping[str, pl.DataType] = {
    **PC_SAMPLE_SCHEMA,
    "correlation_id": pl.UInt64(),
    "issued": pl.UInt8(),
    GUID: pl.Categorical(),
}
_LINE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?")
_INLINED_INTO = " -> "
_NOT_OF_A_NAME = re.compile(r"\W", re.ASCII)
_MOST_ROWS = 1 << 16


def read_sample_csv(table: CsvTable) -> pl.DataFrame:
    columns: dict[str, CsvColumn] = {}
    for position, heading in enumerate(table.headings):
        if name := _HEADINGS.get(folded(heading)):
            columns.setdefault(name, CsvColumn(position, TYPES[name]))
    if not columns.keys() & {"instruction", "comment"}:
        raise RocprofpyError(f"{table.path} has PC samples without their Instruction. Use the original file.")
    return pl.concat(table.pieces(columns)).drop(table.lost, strict=False)


def normalize_samples(process: ImportedProcess) -> ImportedProcess:
    """The process with its samples in the profile's conventions, and a dispatch for each that they name."""
    if (samples := process.samples) is None:
        return replace(process, sampling=None)
    given = set(samples.columns)
    samples = samples.with_columns(
        *(_short_names(samples[name]) for name in given & {"instruction_type", "stall_reason"}),
        *(pl.col(name).replace(0, None) for name in given & {"dispatch_id", "code_object_id"}),
        *(pl.col(name) != 0 for name in given & {"issued"}),
        *(map_distinct(samples[name], _tidied, TYPES[name]) for name in given & {"instruction", "comment"}),
    )
    if "stall_reason" not in given:
        samples = samples.drop("issued", strict=False)
    method = STOCHASTIC if given & {"issued", "instruction_type", "stall_reason"} else HOST_TRAP
    process = replace(process, sampling=process.sampling or Sampling(method, UNITS[method]))
    process = _with_sampled_dispatches(process, samples) if "dispatch_id" in given else process
    return replace(process, samples=samples.drop(set(samples.columns) - set(PC_SAMPLE_SCHEMA)))


def sample_tables(process: ImportedProcess) -> Iterator[pl.DataFrame]:
    for piece in () if process.samples is None else process.samples.iter_slices(_MOST_ROWS):
        table = conform(_with_lines(piece).with_columns(process_id=process.pid), PC_SAMPLE_SCHEMA)
        yield table.with_columns(
            offset=pl.coalesce("offset", map_distinct(table["comment"], _address_in, pl.UInt64()))
        )


def count_tables(process: ImportedProcess) -> Iterator[pl.DataFrame]:
    """The ids of code objects mean nothing without them, and an address outside them is no offset."""
    if (samples := process.samples) is None:
        return
    if "code_object_id" in samples.columns:
        offset = pl.when(pl.col("code_object_id").is_not_null()).then("offset")
        samples = samples.with_columns(offset=offset).drop("code_object_id")
    yield sample_counts(_with_lines(samples)).with_columns(process_id=pl.lit(process.pid, pl.UInt32))


def _address_in(comment: str) -> int | None:
    digits = comment.removeprefix(NO_CODE_COMMENT)
    return int(digits) if digits != comment and digits.isdecimal() and len(digits) < 20 else None


def _tidied(text: str) -> str | None:
    return text.strip() or None


def _short_names(names: pl.Series) -> pl.Series:
    def short(name: str) -> str | None:
        bare = name.strip().upper().removeprefix(TYPE_PREFIX).removeprefix(REASON_PREFIX)
        return _NOT_OF_A_NAME.sub("_", bare) or None

    return map_distinct(names, short, pl.Categorical())


def _with_lines(samples: pl.DataFrame) -> pl.DataFrame:
    if "comment" not in samples.columns:
        return samples
    comments = samples["comment"].drop_nulls().unique()
    places = [_place_in(comment) for comment in comments]
    lines = pl.DataFrame(places, {"file": pl.Categorical, "line": pl.UInt32}, orient="row")
    return samples.join(lines.with_columns(comments), "comment", "left", maintain_order="left")


def _place_in(comment: str) -> tuple[str | None, int | None]:
    """Later releases list the calls that were inlined, innermost first. The user's own is taken."""
    frames = () if comment.startswith(NO_CODE_COMMENT) else map(_LINE.fullmatch, comment.split(_INLINED_INTO))
    places = [(shown_path(frame[1].encode()), int(frame[2])) for frame in frames if frame and int(frame[2])]
    owners = owners_of(path for path, _ in places)
    return min(places, key=lambda place: owners[place[0]]) if places else (None, None)


def _with_sampled_dispatches(process: ImportedProcess, samples: pl.DataFrame) -> ImportedProcess:
    """rocprofv3 lists dispatches only if it is also asked to trace them."""
    known: Sequence[int] | pl.Series = process.dispatches.get_column("dispatch_id", default=pl.Series([]))
    ids = samples["dispatch_id"].drop_nulls().unique()
    if not len(unlisted := ids.filter(~ids.is_in(list(known)))):
        return process
    facts = [pl.col(name).first() for name in ("correlation_id",) if name in samples.columns]
    names = (
        [pl.col("kernel_name").drop_nulls().mode().sort().first()] if "kernel_name" in samples.columns else []
    )
    added = samples.filter(pl.col("dispatch_id").is_in(unlisted.implode())).group_by("dispatch_id")
    dispatches = added.agg(*facts, *names).sort("dispatch_id")
    if not names:
        dispatches = dispatches.with_columns(kernel_name=pl.lit(None, pl.Categorical))
        advice = "Name the run's folder, or run rocprofv3 with --kernel-trace."
        process.warnings = [*process.warnings, f"{process.path} does not name the sampled kernels. {advice}"]
    if process.dispatches.is_empty():
        return replace(process, dispatches=dispatches)
    rows = np.arange(len(dispatches)) + len(process.dispatches)
    return join(process, ImportedProcess(process.path, dispatches=dispatches), rows)
