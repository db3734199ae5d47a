"""Makes one profile of what the importers read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._files import read_files
from rocprofpy.importers._imported_process import Part, by_process
from rocprofpy.importers._normalize import tidy
from rocprofpy.importers._passes import join_passes
from rocprofpy.metrics._builtin import any_definition
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values, total
from rocprofpy.results._profile import Batch, Counter, Counts, Process, Profile, Samples, with_distinct_keys
from rocprofpy.results._schemas import (
    CODE_OBJECT_SCHEMA,
    DISPATCH_SCHEMA,
    EVENT_SCHEMAS,
    KERNEL_SCHEMA,
    conform,
)

_MOST_ROWS = 1 << 16
_MOST_SAMPLES = 1 << 20
_HIGHEST_KERNEL_ID = 1 << 20  # the JSON format has an entry for every id up to the highest


def import_files(files: Mapping[Path, bool], architecture: str | None) -> Profile | None:
    """`files` tells of each whether the user named it. `architecture` is for those that do not say theirs."""
    warnings: list[str] = []
    parts = [tidy(own, architecture) for part in read_files(files, warnings) for own in by_process(part)]
    if not parts:
        return None
    _check_one_machine(parts)
    parts = join_passes(parts)
    names = list(dict.fromkeys(name for part in parts for name in part.values))
    return Profile(
        command=next((part.command for part in parts if part.command), []),
        device="virtual" if any(part.device == "virtual" for part in parts) else "hardware",
        kernel_trace=any(len(part.dispatches) for part in parts),
        counter_names=names,
        processes=with_distinct_keys(_process(part, names) for part in parts),
        partial=any(part.partial for part in parts),
        warnings=list(dict.fromkeys([*warnings, *(warning for part in parts for warning in part.warnings)])),
        traces=[kind for kind in EVENT_SCHEMAS if any(kind in part.events for part in parts)],
    )


def _check_one_machine(parts: Sequence[Part]) -> None:
    machines = {
        (part.device, frozenset(own.architecture for own in part.agents) - {None}): part for part in parts
    }
    known = [(machine, part) for machine, part in machines.items() if machine[1]]
    for (device, architectures), part in known[1:]:
        (first_device, first_architectures), first = known[0]
        if device != first_device or architectures.isdisjoint(first_architectures):
            raise RocprofpyError(
                f"{first.path} and {part.path} are from different kinds of GPU. Name one of them."
            )


def _process(part: Part, names: Sequence[str]) -> Process:
    table = _with_kernel_ids(part.dispatches)
    used = set(table["agent_id"].unique())
    counters = {
        agent.agent_id: {
            name: _counter(part, name, agent.agent_id, agent.architecture) for name in part.values
        }
        for agent in part.agents
        if agent.agent_id in used
    }
    width = sum(values.data[:1].size for values in part.values.values())
    step = max(min(_MOST_ROWS, _MOST_SAMPLES // (width or 1)), 1)

    def count(rows: slice) -> Counts:
        agent_ids = table["agent_id"][rows].to_numpy()
        on_agent = {agent_id: agent_ids == agent_id for agent_id in counters}
        totals = dict.fromkeys(names, np.full(len(agent_ids), np.nan))
        counted, samples = np.zeros(len(agent_ids), bool), []
        for name, values in part.values.items():
            data = values.data[rows]
            totals[name] = (
                total(Values(values.dimensions, data)) if values.totals is None else values.totals[rows]
            )
            counted |= (known := ~np.isnan(data).reshape(len(data), -1).all(axis=1))
            for agent_id, here in on_agent.items():
                if len(members := np.flatnonzero(known & here)):
                    own = data if len(members) == len(data) else data[members]
                    samples.append(Samples(counters[agent_id][name], members, own))
        return Counts(pl.Series("counted", counted), pl.DataFrame(totals, nan_to_null=True), samples)

    def batches() -> Iterator[Batch]:
        for start in range(0, len(table), step):
            piece = table.slice(start, step).with_columns(process_id=part.pid)
            yield Batch(conform(piece, DISPATCH_SCHEMA), partial(count, slice(start, start + step)))

    timed = [
        own for own in (table, *part.events.values()) if "start_ns" in own.columns and own["end_ns"].count()
    ]
    rank = re.search(r"rank[-_]?(\d{1,9})", "/".join(part.path.parts[-3:]))
    return Process(
        pid=part.pid,
        command=part.command,
        host=part.host,
        start_ns=min((own.select(pl.min("start_ns")).item() for own in timed), default=None),
        end_ns=max((own.select(pl.max("end_ns")).item() for own in timed), default=None),
        agents=part.agents,
        counters=[counter for own in counters.values() for counter in own.values()],
        kernels=_kernels(table, part.symbols),
        code_objects=CODE_OBJECT_SCHEMA.to_frame(),
        dispatch_count=len(table),
        read_batches=batches,
        read_events={kind: partial(events.iter_slices, _MOST_ROWS) for kind, events in part.events.items()},
        rank=int(rank[1]) if part.rank is None and rank else part.rank,
    )


def _counter(part: Part, name: str, agent_id: int, architecture: str | None) -> Counter:
    definition = any_definition(name, architecture) or part.definitions.get(name) or Definition(name)
    values = part.values[name]
    return Counter(
        name=name,
        agent_id=agent_id,
        description=definition.description,
        unit=definition.unit,
        block=definition.block,
        expression=definition.expression,
        dimensions=dict(zip(values.dimensions, values.data.shape[1:], strict=True)),
        fidelity=part.fidelity.get(name),
    )


def _with_kernel_ids(table: pl.DataFrame) -> pl.DataFrame:
    """The file's own, if it has them and each stands for one kernel."""
    if "kernel_id" in table.columns:
        ids = table.select("kernel_id", "kernel_name").unique()["kernel_id"]
        if not ids.has_nulls() and ids.is_unique().all() and ids.is_between(1, _HIGHEST_KERNEL_ID).all():
            return table
    names = table["kernel_name"].unique(maintain_order=True)
    ids = pl.int_range(1, len(names) + 1, dtype=pl.UInt32, eager=True)
    return table.with_columns(kernel_id=table["kernel_name"].replace_strict(names, ids))


def _kernels(table: pl.DataFrame, symbols: Mapping[str, str]) -> pl.DataFrame:
    shared = [name for name in KERNEL_SCHEMA if name in table.columns]
    kernels = (
        table.select(shared).filter(pl.col("kernel_id").is_first_distinct()).cast({"kernel_name": pl.String})
    )
    symbol = pl.Series([symbols.get(name, name) for name in kernels["kernel_name"]], dtype=pl.String)
    return conform(kernels.with_columns(symbol=symbol), KERNEL_SCHEMA)
