"""Makes one profile of what the importers read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.importers._arguments import arguments_among
from rocprofpy.importers._files import is_table, read_files, reading
from rocprofpy.importers._imported_process import ImportedProcess, by_process
from rocprofpy.importers._kernel_identity import KernelIdentities
from rocprofpy.importers._normalize import normalize, restore_registers
from rocprofpy.importers._passes import join_passes
from rocprofpy.importers._pc_samples import count_tables, sample_tables
from rocprofpy.importers._runs import (
    count_runs,
    doubts_of_one_job,
    lost_ranks,
    place_by_path,
    refuse_several_runs,
)
from rocprofpy.metrics._builtin import any_definition
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values, total
from rocprofpy.results._pc_samples import sample_counter_names, stall_reasons_in
from rocprofpy.results._profile import Batch, Counter, Counts, Process, Profile, Samples, with_distinct_keys
from rocprofpy.results._schemas import (
    CODE_OBJECT_SCHEMA,
    DISPATCH_SCHEMA,
    EVENT_SCHEMAS,
    KERNEL_SCHEMA,
    conform,
)
from rocprofpy.results._whole_runs import added_up

_MOST_ROWS = 1 << 16
_MOST_SAMPLES = 1 << 20


def import_files(
    named: Sequence[tuple[Path, Sequence[Path]]], architecture: str | None, wanted_ranks: Collection[int]
) -> Profile | None:
    """The profile, or None if there are no results.

    `named` has each path that the user gave, with its files.
    """
    warnings: list[str] = []
    losses: list[str] = []
    found_in = {file: path for path, files in named for file in files}
    read = read_files(list(found_in), {path for path, _ in named}, warnings, losses)
    processes = [own for imported in read for own in by_process(imported)]
    if not processes:
        return None
    device = _device(processes)
    gpus = sorted(frozenset().union(*(imported.gpus for imported in processes)))
    processes = [_normalized(imported, architecture, gpus) for imported in processes]
    _check_one_machine(processes)
    for path, _ in named:
        refuse_several_runs(path, [imported for imported in processes if found_in[imported.path] == path])
    restore_registers(processes)
    run_count = count_runs(processes)
    warnings += [added_up(run_count)] if run_count > 1 else doubts_of_one_job(processes)
    losses += [
        loss
        for imported in processes
        if imported.partial
        for loss in imported.warnings or [f"{imported.path} is partial."]
    ]
    losses += lost_ranks(processes, wanted_ranks)
    processes = join_passes(processes, warnings)
    names = list(dict.fromkeys(name for imported in processes for name in imported.values))
    samples = [imported.samples for imported in processes if imported.samples is not None]
    stall_reasons = {reason for own in samples for reason in stall_reasons_in(own)}
    return Profile(
        command=next((imported.command for imported in processes if imported.command), []),
        device=device,
        kernel_trace=any(len(imported.dispatches) for imported in processes),
        counter_names=names,
        processes=with_distinct_keys(_process(imported, names) for imported in processes),
        partial=bool(losses),
        losses=list(dict.fromkeys(losses)),
        warnings=list(
            dict.fromkeys([*warnings, *(own for imported in processes for own in imported.warnings), *losses])
        ),
        traces=[kind for kind in EVENT_SCHEMAS if any(kind in imported.events for imported in processes)],
        instruction_counter_names=sample_counter_names(stall_reasons) if samples else (),
        run_count=run_count,
    )


def _normalized(imported: ImportedProcess, architecture: str | None, gpus: Sequence[int]) -> ImportedProcess:
    place_by_path(imported)
    with reading(imported.path):
        return normalize(imported, architecture, gpus)


def _device(processes: Sequence[ImportedProcess]) -> DeviceKind:
    kinds = set(map(_device_of, processes))
    return "virtual" if "virtual" in kinds else "unknown" if "unknown" in kinds else "hardware"


def _device_of(imported: ImportedProcess) -> DeviceKind:
    """A table with nothing beside it may be anyone's, and so ours from the virtual GPU."""
    gpus = [*imported.agents, *filter(None, [imported.typical_gpu])]
    if any((gpu.product_name or "").startswith("Virtual ") for gpu in gpus):
        return "virtual"
    return imported.device or ("unknown" if is_table(imported.path) and not gpus else "hardware")


def _check_one_machine(processes: Sequence[ImportedProcess]) -> None:
    machines = {
        (_device_of(imported), frozenset(own.architecture for own in imported.agents) - {None}): imported
        for imported in processes
    }
    known = [(machine, imported) for machine, imported in machines.items() if machine[1]]
    for (device, architectures), imported in known[1:]:
        (first_device, first_architectures), first = known[0]
        if {device, first_device} == {"virtual", "hardware"} or architectures.isdisjoint(first_architectures):
            raise RocprofpyError(
                f"{first.path} and {imported.path} are from different kinds of GPU. Name one of them."
            )


def _process(imported: ImportedProcess, names: Sequence[str]) -> Process:
    table = imported.dispatches
    identities = KernelIdentities(table)
    used = set(table["agent_id"].unique())
    counters = {
        agent.agent_id: {
            name: _counter(imported, name, agent.agent_id, agent.architecture) for name in imported.values
        }
        for agent in imported.agents
        if agent.agent_id in used
    }
    width = sum(values.data[:1].size for values in imported.values.values())
    step = max(min(_MOST_ROWS, _MOST_SAMPLES // (width or 1)), 1)

    def count(rows: slice) -> Counts:
        agent_ids = table["agent_id"][rows].to_numpy()
        on_agent = {agent_id: agent_ids == agent_id for agent_id in counters}
        totals = dict.fromkeys(names, np.full(len(agent_ids), np.nan))
        counted, samples = np.zeros(len(agent_ids), bool), []
        for name, values in imported.values.items():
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
            piece = identities.added_to(table.slice(start, step)).with_columns(process_id=imported.pid)
            yield Batch(conform(piece, DISPATCH_SCHEMA), partial(count, slice(start, start + step)))

    statistics = imported.kernel_statistics
    start_ns, end_ns = imported.span_ns() or (None, None)
    return Process(
        pid=imported.pid,
        command=imported.command,
        host=imported.host,
        start_ns=start_ns,
        end_ns=end_ns,
        agents=imported.agents,
        counters=[counter for own in counters.values() for counter in own.values()],
        kernels=_kernels(identities.table, imported.symbols),
        code_objects=CODE_OBJECT_SCHEMA.to_frame(),
        dispatch_count=len(table) if statistics is None else int(statistics["calls"].sum()),
        kernel_statistics=statistics,
        read_batches=batches,
        read_events={
            kind: partial(events.iter_slices, _MOST_ROWS) for kind, events in imported.events.items()
        },
        read_arguments=partial(arguments_among, imported.arguments) if imported.arguments else None,
        read_instruction_counts=partial(count_tables, imported),
        read_pc_samples=partial(sample_tables, imported),
        sampling=imported.sampling,
        rank=imported.rank,
        job_size=imported.job_size,
    )


def _counter(imported: ImportedProcess, name: str, agent_id: int, architecture: str | None) -> Counter:
    definition = any_definition(name, architecture) or imported.definitions.get(name) or Definition(name)
    values = imported.values[name]
    return Counter(
        name=name,
        agent_id=agent_id,
        description=definition.description,
        unit=definition.unit,
        block=definition.block,
        expression=definition.expression,
        dimensions=dict(zip(values.dimensions, values.data.shape[1:], strict=True)),
        fidelity=imported.fidelity.get(name),
    )


def _kernels(table: pl.DataFrame, symbols: Mapping[str, str]) -> pl.DataFrame:
    shared = [name for name in KERNEL_SCHEMA if name in table.columns]
    kernels = (
        table.select(shared).filter(pl.col("kernel_id").is_first_distinct()).cast({"kernel_name": pl.String})
    )
    symbol = pl.Series([symbols.get(name, name) for name in kernels["kernel_name"]], dtype=pl.String)
    return conform(kernels.with_columns(symbol=symbol), KERNEL_SCHEMA)
