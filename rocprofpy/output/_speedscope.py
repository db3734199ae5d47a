"""A flame graph for speedscope: each kernel under the stack that launched it, or else under its ranges."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import polars as pl

from rocprofpy.analysis._metric_properties import metric_properties
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._ranges import ranges_in
from rocprofpy.results._schemas import DURATION_NS
from rocprofpy.results._stacks import program_frames

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"
_KEYS = ("launch_stack", "range_stack", "kernel_name")


class _Frame(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    file: str | None = None
    line: int | None = None


class SpeedscopeWriter:
    """Writes a profile for the kernels' time, one for their launches, and one for each count that adds up."""

    def write(self, profile: Profile, files: OutputFiles) -> None:
        properties = metric_properties(profile)
        counts = [name for name in profile.counter_names if properties[name].adds_up]
        time = "GPU time, simulated" if profile.device == "virtual" else "GPU time"
        units = [(time, "nanoseconds"), ("Launches", "none"), *((name, "none") for name in counts)]
        numbers: dict[_Frame, int] = {}
        stacks, weights = [], []
        for process in profile.processes:
            root = [_Frame(_label(process))] if len(profile.processes) > 1 else []
            for stack, ranges, kernel, *sums in _sums(process, counts):
                frames = [*root, *_callers(stack, ranges), _Frame(kernel)]
                stacks.append([numbers.setdefault(frame, len(numbers)) for frame in frames])
                weights.append(sums)
        document = {
            "$schema": _SCHEMA,
            "name": " ".join(profile.command),
            "exporter": "rocprofpy",
            "activeProfileIndex": 0,
            "shared": {"frames": list(numbers)},
            "profiles": [
                _sampled(name, unit, stacks, [sums[at] for sums in weights])
                for at, (name, unit) in enumerate(units)
            ],
        }
        with files.open("results.speedscope.json") as file:
            file.write(msgspec.json.encode(document))


def _label(process: Process) -> str:
    return f"process {process.key}" if process.rank is None else f"rank {process.rank}"


def _sums(process: Process, counts: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """A row for each stack and kernel: the keys, the time, the launches, and the counts.

    A launch without a count is taken for the mean of its row, as under --rotate.
    """
    total = None
    for batch in process.batches():
        values = {f"count {name}": batch.counts.totals[name] for name in counts}
        values |= {f"known {name}": batch.counts.totals[name].is_not_null().cast(pl.Int64) for name in counts}
        table = batch.dispatches.select(*_KEYS, time=DURATION_NS, launches=pl.lit(1, pl.Int64), **values)
        table = table if total is None else pl.concat([total, table])
        total = table.group_by(_KEYS, maintain_order=True).sum()
    if total is None:
        return iter(())
    estimates = (pl.col(f"count {name}") * (pl.col("launches") / pl.col(f"known {name}")) for name in counts)
    return total.select(*_KEYS, "time", "launches", *estimates).iter_rows()


def _callers(stack: str | None, ranges: str | None) -> list[_Frame]:
    if not stack:
        return [_Frame(name) for name in ranges_in(ranges)]
    return [
        _Frame(f"{own.name}:{own.line}" if own.line else own.name, own.file or own.binary, own.line)
        for own in program_frames(stack)
    ]


def _sampled(name: str, unit: str, stacks: Sequence[list[int]], weights: Sequence[float]) -> dict[str, Any]:
    kept = [at for at, weight in enumerate(weights) if weight > 0]
    return {
        "type": "sampled",
        "name": name,
        "unit": unit,
        "startValue": 0,
        "endValue": sum(weights[at] for at in kept),
        "samples": [stacks[at] for at in kept],
        "weights": [weights[at] for at in kept],
    }
