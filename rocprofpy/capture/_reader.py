"""Opens a capture folder as a Profile."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format, _warnings
from rocprofpy.capture._by_instruction import ByInstruction
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._contents import Contents, changed_files, missing_paths
from rocprofpy.capture._counter_values import ProcessCounters
from rocprofpy.capture._descriptions import make_agent, read_descriptions
from rocprofpy.capture._device_series import RecordedSeries
from rocprofpy.capture._dispatches import DispatchTable
from rocprofpy.capture._events import RecordedEvents
from rocprofpy.capture._merging import MergedProcess, merge_passes
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.capture._sample_groups import read_groups
from rocprofpy.capture._unreplayed import unreplayed
from rocprofpy.results._process_matching import doubles_warning
from rocprofpy.results._profile import Process, Profile, with_distinct_keys


def read_capture(folder: Path, clock_offset_ns: int = 0) -> Profile:
    manifest, agents = read_descriptions(folder)
    architectures = {agent["agent_id"]: agent["architecture"] for agent in agents if agent["architecture"]}
    statuses, listed = manifest["exit_statuses"], dict(enumerate(manifest.get("contents", ()), 1))
    damage: list[str] = []
    begun = min(len(statuses) + (not any(statuses)), manifest["passes"])
    passes = [
        _read_pass(_format.pass_folder(folder, n), listed.get(n, {}), architectures, clock_offset_ns, damage)
        for n in range(1, begun + 1)
    ]
    everything = [files for processes in passes for files in processes]
    losses = [*_warnings.damages(damage), *(loss for files in everything for loss in _warnings.losses(files))]
    losses += _warnings.failures(manifest)
    merged = merge_passes(passes)
    gaps = [gap for own in everything for gap in _warnings.discard_overlapping(own, manifest["serialized"])]
    gaps += _differences(merged)
    gaps += unreplayed(everything)
    gaps += (warning for files in everything for warning in files.stacks.warnings)
    gaps += _warnings.corrected_times([process.first for process in merged])
    by_instruction = ByInstruction()
    try:
        processes = [_process(process, manifest, agents, by_instruction) for process in merged]
    except RocprofpyError as error:
        raise RocprofpyError(
            f"The capture {folder} is damaged: its JSON files disagree about its GPUs or counters ({error})."
        ) from error
    losses += [*_warnings.damages(by_instruction.damage), *by_instruction.losses()]
    gaps += by_instruction.warnings(processes)
    return Profile(
        command=manifest["command"],
        device=manifest["device"],
        kernel_trace=manifest["kernel_trace"],
        counter_names=manifest["counters"],
        named_counters=manifest.get("named_counters"),
        processes=with_distinct_keys(processes),
        partial=bool(losses),
        losses=losses,
        warnings=list(dict.fromkeys(manifest["warnings"] + losses + gaps)),
        traces=[
            kind
            for kind in manifest["traces"]
            if kind not in manifest.get("implied_traces", ())
            or any(kind in own.read_events for own in processes)
        ],
        device_counter_names=manifest["device_counters"],
        instruction_counter_names=by_instruction.counter_names(),
    )


def read_device_totals(folder: Path) -> list[pl.DataFrame]:
    """The device-wide totals of each GPU, from a capture that is still being written."""
    manifest, stored = read_descriptions(folder)
    agents = [make_agent(agent, None) for agent in stored]
    groups = (group for process in folder.glob("pass-1/*") for group in read_groups(process, "device", []))
    return [RecordedSeries(group, manifest, agents, Clock(0)).so_far() for group in groups]


def _differences(merged: Sequence[MergedProcess]) -> Iterator[str]:
    if doubles := [process.first.description["pid"] for process in merged if process.has_doubles]:
        yield doubles_warning(doubles)
    for process in merged:
        if not process.has_doubles:
            yield from _warnings.unmatched(process)
            yield from _warnings.discard_other_work(process)


def _read_pass(
    folder: Path,
    contents: Contents,
    architectures: Mapping[int, str],
    clock_offset_ns: int,
    damage: list[str],
) -> list[ProcessFiles]:
    damage += [f"{path} is missing" for path in missing_paths(folder, contents)]
    processes = []
    for process_folder in sorted(folder.glob("process-*"), key=lambda path: (len(path.name), path)):
        changed = changed_files(process_folder, contents.get(process_folder.name, {}))
        try:
            processes.append(ProcessFiles(process_folder, architectures, clock_offset_ns, changed, damage))
        except (OSError, ValueError):
            damage.append(f"{process_folder / _format.PROCESS}, or a {_format.SESSION} there, cannot be read")
    latest: dict[int, ProcessFiles] = {}
    for files in processes:
        if earlier := latest.get(files.description["pid"]):
            files.follow(earlier)
        latest[files.description["pid"]] = files
    return processes


def _process(
    merged: MergedProcess,
    manifest: _format.Manifest,
    stored: Sequence[_format.AgentFile],
    by_instruction: ByInstruction,
) -> Process:
    first = merged.first
    place = first.description.get("place")
    products = {product["agent_id"]: product for product in first.description["products"]}
    agents = [make_agent(agent, products.get(agent["agent_id"])) for agent in stored]
    counters = ProcessCounters(merged, manifest, agents)
    table = DispatchTable(merged, counters)
    recorded = RecordedEvents(first, manifest, agents)
    series = [RecordedSeries(group, manifest, agents, first.clock) for group in first.device_groups]
    process = Process(
        pid=first.description["pid"],
        command=first.description["command"],
        host=manifest["host"],
        start_ns=first.start_ns,
        end_ns=first.end_ns,
        agents=agents,
        counters=counters.counters,
        kernels=table.kernels,
        code_objects=first.code_objects,
        dispatch_count=merged.row_count,
        read_batches=table.batches,
        read_events=recorded.events,
        read_arguments=recorded.arguments,
        rank=place["rank"] if place else manifest["rank"],
        job_size=place["size"] if place else manifest.get("job_size"),
        device_series=series,
        inputs=counters.inputs,
        definitions={name: stored["definitions"] for name, stored in manifest["architectures"].items()},
    )
    return by_instruction.added_to(process, merged, counters, table)
