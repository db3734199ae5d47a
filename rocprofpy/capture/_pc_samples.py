"""Reads a process's PC samples, and ties each to its dispatch and code object."""

from collections.abc import Iterator, Mapping
from ctypes import c_uint64
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._code_addresses import CodeAddresses
from rocprofpy.capture._history import FOR_EVER
from rocprofpy.capture._packet_keys import SentKernels, gpu_streams, key_streams
from rocprofpy.capture._process_files import NOWHERE, ProcessFiles
from rocprofpy.gpus._architectures import nearest_architecture
from rocprofpy.gpus._pc_sampling import CDNA2_SAMPLING, STOCHASTIC, Bits, PcSampling
from rocprofpy.hsa.pyhsa._records import pc_sample_record_t
from rocprofpy.results._instruction_counts import Sampling
from rocprofpy.results._pc_samples import (
    NO_REASON,
    PC_SAMPLE_SCHEMA,
    sample_counter_names,
    sample_counts,
)
from rocprofpy.results._schemas import conform

Records = NDArray[Any]

# The snapshot of a stochastic sample.
_VALID, _ISSUED, _ERROR = 1, 2, 1 << 26
_TYPE_BITS, _REASON_BITS = (3, 4), (7, 3)
_SNAPSHOT_FIELDS = {"dual_issue": (2, 1), "pipes_issuing": (10, 8), "pipes_stalled": (18, 8)}
_WAVE_COUNT_BITS, _LATE_ADDRESS_BITS = (0, 6), (31, 1)
_LATE_BY_BYTES = 8
_TYPES = (
    *("VALU", "MATRIX", "SCALAR", "TEX", "LDS", "FLAT", "EXPORT", "MESSAGE", "BARRIER"),
    *("BRANCH_NOT_TAKEN", "BRANCH_TAKEN", "JUMP", "OTHER", "NO_INST", "NONE", "NONE"),
)
_REASONS = (
    *("NO_INSTRUCTION_AVAILABLE", "ALU_DEPENDENCY", "WAITCNT", "INTERNAL_INSTRUCTION", "BARRIER_WAIT"),
    *("ARBITER_NOT_WIN", "ARBITER_WIN_EX_STALL", "OTHER_WAIT", NO_REASON),
)


class RecordedSamples:
    """The samples of a process in the pass that took them."""

    def __init__(
        self,
        files: ProcessFiles,
        description: _format.SamplingFile,
        architectures: Mapping[int, str],
        damage: list[str],
    ) -> None:
        self.sampling = Sampling(description["method"], description["unit"], description["interval"])
        self._files = files
        self._refusals = description["refusals"]
        self._architectures = architectures
        self._is_stochastic = self.sampling.method == STOCHASTIC
        self._keys = key_streams(files, damage)
        self._streams = gpu_streams(files, "pc_samples", pc_sample_record_t, damage)
        self._losses = gpu_streams(files, "pc_losses", c_uint64, damage)

    @property
    def was_running(self) -> bool:
        return bool(self._streams)

    @property
    def stored_count(self) -> int:
        return sum(stream.count for streams in self._streams.values() for stream in streams)

    def counter_names(self) -> list[str]:
        streams = (own for streams in self._streams.values() for own in streams if self._is_stochastic)
        reasons: set[int] = set()
        for records in (window for stream in streams for window in stream.windows()):
            stalled = records["snapshot"][self._are_valid(records) & (records["snapshot"] & _ISSUED == 0)]
            reasons.update(np.flatnonzero(np.bincount(_field(stalled, _REASON_BITS))).tolist())
        return sample_counter_names({_REASONS[reason] for reason in reasons})

    def warnings(self) -> Iterator[str]:
        lost = sum(int(own.read().sum()) for streams in self._losses.values() for own in streams)
        if lost:
            yield (
                f"Process {self._files.description['pid']} lost at least {lost:,} PC samples, as they came "
                f"faster than the runtime took them; {self.stored_count:,} are kept. Its busiest kernels "
                f"have too few. Raise --pc-sampling-interval above {self.sampling.interval:,}."
            )
        for agent_id, refusal in self._refusals.items():
            if any(
                own.count for key, streams in self._keys.items() if str(key) == agent_id for own in streams
            ):
                yield refusal

    def losses(self) -> Iterator[str]:
        streams = (
            own for kind in (self._streams, self._keys) for streams in kind.values() for own in streams
        )
        if dropped := sum(stream.header.dropped_records for stream in streams):
            pid = self._files.description["pid"]
            yield f"Process {pid} dropped {dropped:,} PC samples, because the capture could not grow."

    def counts(self) -> Iterator[pl.DataFrame]:
        known_offset = pl.when(pl.col("code_object_id").is_not_null()).then("offset").alias("offset")
        return (sample_counts(table.with_columns(known_offset)) for table, _, _ in self._placed())

    def tables(self) -> Iterator[pl.DataFrame]:
        for table, records, gpu in self._placed():
            columns = {
                name: records[name] for name in ("exec_mask", *(f"workgroup_{axis}" for axis in "xyz"))
            }
            columns["wave_in_group"] = _field(records["wave_and_chiplet"], (0, 6))
            columns["chiplet"] = _field(records["wave_and_chiplet"], (8, 8))
            columns |= {
                name: _field(records["hardware_ids"], bits) for name, bits in gpu.hardware_ids.items()
            }
            if self._is_stochastic:
                columns |= {
                    name: _field(records["snapshot"], bits) for name, bits in _SNAPSHOT_FIELDS.items()
                }
                columns["wave_count"] = _field(records["snapshot_1"], _WAVE_COUNT_BITS)
                table = table.with_columns(instruction_type=_named(records["snapshot"], _TYPE_BITS, _TYPES))
            series = (pl.Series(name, np.ascontiguousarray(values)) for name, values in columns.items())
            yield conform(table.with_columns(series), PC_SAMPLE_SCHEMA)

    def _placed(self) -> Iterator[tuple[pl.DataFrame, Records, PcSampling]]:
        """Windows of records, with the columns that their counts need. Those of a pause are left out."""
        files, code = self._files, CodeAddresses(self._files.code_objects)
        for agent_id, streams in self._streams.items():
            gpu = nearest_architecture(self._architectures.get(agent_id, "")).pc_sampling or CDNA2_SAMPLING
            sent = SentKernels(self._keys.get(agent_id, ()), files)
            history = sent.by_gpu_clock()
            # Each has one entry more, for a sample that matches nothing.
            is_kept, sent_ns = np.append(sent.is_recorded, True), np.append(sent.sent_ns, 0)
            ids = np.append(sent.positions + files.ids.dispatch_ids.start, 0)
            for records in (window for stream in streams for window in stream.windows()):
                times = records["time"].astype(np.int64) + files.clock.offset_ns
                packets = history.find(records["key"], times)
                if not (kept := is_kept[packets] & self._are_valid(records)).all():
                    records, times, packets = records[kept], times[kept], packets[kept]
                # A kernel's code was loaded when it was sent, by the same clock.
                loaded_at = np.where(packets == NOWHERE, times, sent_ns[packets])
                table = code.places(self._addresses(records, gpu), loaded_at).with_columns(
                    process_id=pl.lit(files.description["pid"], pl.UInt32),
                    dispatch_id=pl.Series(ids[packets], dtype=pl.UInt64).replace(0, None),
                    time_ns=pl.Series(times),
                )
                yield self._with_stalls(table, records), records, gpu

    def _are_valid(self, records: Records) -> NDArray[np.bool_]:
        """A program that is killed may leave records that were never filled in."""
        is_whole: NDArray[np.bool_] = (records["time"] > 0) & (records["time"] < FOR_EVER)
        return (
            is_whole & (records["snapshot"] & (_VALID | _ERROR) == _VALID)
            if self._is_stochastic
            else is_whole
        )

    def _addresses(self, records: Records, gpu: PcSampling) -> NDArray[np.uint64]:
        addresses: NDArray[np.uint64] = np.ascontiguousarray(records["pc"])
        if self._is_stochastic and gpu.marks_late_addresses:
            addresses = addresses - _field(records["snapshot_1"], _LATE_ADDRESS_BITS) * np.uint8(
                _LATE_BY_BYTES
            )
        return addresses

    def _with_stalls(self, table: pl.DataFrame, records: Records) -> pl.DataFrame:
        if not self._is_stochastic:
            return table
        issued = records["snapshot"] & _ISSUED != 0
        reasons = np.where(issued, _REASONS.index(NO_REASON), _field(records["snapshot"], _REASON_BITS))
        return table.with_columns(
            issued=pl.Series(issued), stall_reason=pl.Series(_REASONS, dtype=pl.Categorical)[reasons]
        )


def _field(words: NDArray[np.uint32], bits: Bits) -> NDArray[np.uint8]:
    first, count = bits
    return (words >> first & (1 << count) - 1).astype(np.uint8)


def _named(words: NDArray[np.uint32], bits: Bits, names: tuple[str, ...]) -> pl.Series:
    return pl.Series(names, dtype=pl.Categorical)[_field(words, bits)]
