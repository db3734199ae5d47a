"""PC samples as rocprofv3 writes them, in CSV and JSON."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from rocprofpy.binaries._kept_code import instructions_at
from rocprofpy.gpus._pc_sampling import HARDWARE_IDS, STOCHASTIC
from rocprofpy.output._csv_text import write_table
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._json_rows import rows
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._pc_samples import NO_CODE_COMMENT, PIPES, REASON_PREFIX, TYPE_PREFIX
from rocprofpy.results._profile import Process, Profile

_PLACE = ["code_object_id", "offset", "instruction", "comment"]
_DISPATCH_ID, _CORRELATION_ID = (pl.col(name).fill_null(0) for name in ("dispatch_id", "correlation_id"))
_ISSUED = pl.col("issued").cast(pl.UInt8)

_CSV_COLUMNS = {
    "Sample_Timestamp": pl.col("time_ns"),
    "Exec_Mask": pl.col("exec_mask"),
    "Dispatch_Id": _DISPATCH_ID,
    "Instruction": pl.col("instruction"),
    "Instruction_Comment": pl.col("comment"),
    "Correlation_Id": _CORRELATION_ID,
}
_STOCHASTIC_CSV_COLUMNS = {
    "Wave_Issued_Instruction": _ISSUED,
    "Instruction_Type": pl.col("instruction_type"),
    "Stall_Reason": pl.col("stall_reason"),
    "Wave_Count": pl.col("wave_count"),
}

_RECORD = {
    # rocprofv3's name for one of these ends with a space.
    "hw_id": {name + " " * (name == "workgroup_id"): pl.col(name) for name in ("chiplet", *HARDWARE_IDS)},
    "pc": {"code_object_id": pl.col("code_object_id").fill_null(0), "code_object_offset": pl.col("offset")},
    "exec_mask": pl.col("exec_mask"),
    "timestamp": pl.col("time_ns"),
    "dispatch_id": _DISPATCH_ID,
    "corr_id": {"internal": _CORRELATION_ID, "external": 0},
    "wrkgrp_id": {axis: pl.col(f"workgroup_{axis}") for axis in "xyz"},
    "wave_in_grp": pl.col("wave_in_group"),
}
_STOCHASTIC_RECORD = {
    "flags": {"has_mem_cnt": 0},
    **_RECORD,
    "wave_issued": _ISSUED,
    "inst_type": pl.format('"{}"', "instruction_type"),
    "wave_cnt": pl.col("wave_count"),
    "snapshot": {
        "stall_reason": pl.format('"{}"', "stall_reason"),
        "dual_issue_valu": pl.col("dual_issue"),
        **{
            f"arb_state_{state}_{pipe}": pl.col(column) // (1 << PIPES.index(pipe)) % 2
            if pipe in PIPES
            else 0
            for state, column in (("issue", "pipes_issuing"), ("stall", "pipes_stalled"))
            for pipe in (*PIPES, "lds_direct", "brmsg")
        },
    },
}


class DescribedSamples:
    """A process's samples with their instructions' text, which is looked up once for each."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._paths = process.code_paths()
        self._indices: dict[tuple[Any, ...], int] = {}
        self.instructions: list[str] = []
        self.comments: list[str] = []

    def tables(self) -> Iterator[pl.DataFrame]:
        ids = [own.dispatches.select("dispatch_id", "correlation_id") for own in self._process.batches()]
        for table in self._process.pc_sample_batches():
            described = self._describe(table.select(_PLACE).unique(maintain_order=True))
            table = table.join(described, _PLACE, "left", nulls_equal=True, maintain_order="left")
            if ids:
                table = table.join(
                    pl.concat(ids).unique("dispatch_id"), "dispatch_id", "left", maintain_order="left"
                )
            yield table.with_columns(
                _prefixed(table["instruction_type"], TYPE_PREFIX),
                _prefixed(table["stall_reason"], REASON_PREFIX),
                instruction="text",
                comment="where",
                correlation_id="correlation_id" if ids else pl.lit(None, pl.UInt64),
            )

    def json_lists(self) -> dict[str, Iterator[bytes]]:
        if not (sampling := self._process.sampling):
            return {}
        record = _STOCHASTIC_RECORD if sampling.method == STOCHASTIC else _RECORD
        shape = {"record": record, "inst_index": pl.col("index")}
        return {f"pc_sample_{sampling.method}": (row for own in self.tables() for row in rows(own, shape))}

    def _describe(self, places: pl.DataFrame) -> pl.DataFrame:
        """The places with their text, comment and index. What no code object holds has the index -1."""
        self._look_up([place for place in places.iter_rows() if place not in self._indices])
        described = []
        for place in places.iter_rows():
            _, address, _, comment = place
            if (index := self._indices[place]) >= 0:
                described.append((index, self.instructions[index], self.comments[index]))
            else:
                described.append((index, "", comment or f"{NO_CODE_COMMENT}{address or 0}"))
        schema = {"index": pl.Int32(), "text": pl.Categorical(), "where": pl.Categorical()}
        return places.hstack(pl.DataFrame(described, schema, orient="row"))

    def _look_up(self, places: list[tuple[Any, ...]]) -> None:
        by_code_object: dict[int, list[tuple[Any, ...]]] = {}
        for place in places:
            code_object_id, _, instruction, comment = place
            if code_object_id in self._paths:
                by_code_object.setdefault(code_object_id, []).append(place)
            elif (
                code_object_id or instruction or not (comment or NO_CODE_COMMENT).startswith(NO_CODE_COMMENT)
            ):
                self._add(place, instruction, comment)
            else:
                self._indices[place] = -1
        for code_object_id, own in by_code_object.items():
            found = instructions_at(self._paths[code_object_id], [offset for _, offset, _, _ in own])
            for place, one in zip(own, found, strict=True):
                self._add(place, one.text, f"{one.file}:{one.line}" if one.file and one.line else None)

    def _add(self, place: tuple[Any, ...], instruction: str | None, comment: str | None) -> None:
        self._indices[place] = len(self.instructions)
        self.instructions.append(instruction or "")
        self.comments.append(comment or "")


def _prefixed(names: pl.Series, prefix: str) -> pl.Series:
    return map_distinct(names, lambda name: prefix + name, names.dtype)


def write_pc_samples(profile: Profile, files: OutputFiles, process_columns: dict[str, pl.Expr]) -> None:
    for method in dict.fromkeys(own.sampling.method for own in profile.processes if own.sampling):
        columns = _CSV_COLUMNS | (_STOCHASTIC_CSV_COLUMNS if method == STOCHASTIC else {}) | process_columns
        processes = (own for own in profile.processes if own.sampling and own.sampling.method == method)
        tables = (table.select(**columns) for own in processes for table in DescribedSamples(own).tables())
        with files.open(f"pc_sampling_{method}.csv") as file:
            write_table(file, list(columns), tables)
