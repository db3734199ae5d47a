"""Opens a capture folder as a Profile."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format, _warnings
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._counter_values import ProcessCounters
from rocprofpy.capture._device_series import DeviceSeries
from rocprofpy.capture._dispatches import DispatchTable
from rocprofpy.capture._merging import Merged, merge_passes
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.capture._sample_groups import read_groups
from rocprofpy.capture._timeline import Timeline
from rocprofpy.hsa.pyhsa._records import CAPTURE_VERSION
from rocprofpy.results._profile import Agent, Process, Profile, with_distinct_keys

_REBOOT_NS = 10**10  # the time of day is adjusted by less, and no machine restarts as fast


def read_captures(folders: Sequence[Path]) -> Profile:
    """Several captures, such as a job's ranks, as one profile on the first one's clock."""
    manifests = [_read_descriptions(folder)[0] for folder in folders]
    if len({manifest["device"] for manifest in manifests}) > 1:
        raise RocprofpyError("Some of these captures are from hardware and some virtual. Read them apart.")
    if len({(frozenset(manifest["counters"]), *manifest["device_counters"]) for manifest in manifests}) > 1:
        raise RocprofpyError(
            "These captures hold different counters, so they are not one job's. Read them apart."
        )
    # Ranks on one host share its clock exactly. Between hosts, their times of day are what we have.
    boot_times: list[tuple[str, int]] = []
    profiles = []
    for folder, manifest in sorted(
        zip(folders, manifests, strict=True), key=lambda pair: pair[1]["rank"] or 0
    ):
        host, boot_time = manifest["host"].get("hostname", ""), manifest["boot_time_ns"]
        same_boot = (
            known for (name, known) in boot_times if name == host and abs(known - boot_time) < _REBOOT_NS
        )
        boot_time = next(same_boot, boot_time)
        boot_times.append((host, boot_time))
        profiles.append(read_capture(folder, boot_time - boot_times[0][1]))
    return replace(
        profiles[0],
        kernel_trace=any(profile.kernel_trace for profile in profiles),
        processes=with_distinct_keys(process for profile in profiles for process in profile.processes),
        losses=[loss for profile in profiles for loss in profile.losses],
        partial=any(profile.partial for profile in profiles),
        warnings=[warning for profile in profiles for warning in profile.warnings],
        traces=list(dict.fromkeys(kind for profile in profiles for kind in profile.traces)),
    )


def read_capture(folder: Path, clock_offset_ns: int = 0) -> Profile:
    manifest, agents = _read_descriptions(folder)
    architectures = {agent["agent_id"]: agent["architecture"] for agent in agents if agent["architecture"]}
    statuses = manifest["exit_statuses"]
    damage: list[str] = []
    begun = min(len(statuses) + (not any(statuses)), manifest["passes"])
    passes = [
        _read_pass(_format.pass_folder(folder, n + 1), architectures, clock_offset_ns, damage)
        for n in range(begun)
    ]
    everything = [files for processes in passes for files in processes]

    losses = [f"The capture is damaged: {fault}. The rest of it was read." for fault in damage]
    losses += [loss for files in everything for loss in _warnings.losses(files)]
    if len(statuses) < manifest["passes"]:
        losses.append(f"Only {len(statuses)} of {manifest['passes']} passes ran to their end.")
    merged = merge_passes(passes)
    gaps = [difference for process in merged for difference in _warnings.differences(process)]
    if not manifest["serialized"]:
        gaps += [overlap for files in everything for overlap in _warnings.discard_overlapping(files)]
    try:
        processes = [_process(process, manifest, agents) for process in merged]
    except (LookupError, TypeError, ValueError, RocprofpyError) as error:
        raise RocprofpyError(
            f"The capture {folder} is damaged: its JSON files disagree about its GPUs or counters ({error})."
        ) from error
    return Profile(
        command=manifest["command"],
        device=manifest["device"],
        kernel_trace=manifest["kernel_trace"],
        counter_names=manifest["counters"],
        processes=with_distinct_keys(processes),
        partial=bool(losses),
        losses=losses,
        warnings=manifest["warnings"] + losses + gaps,
        traces=manifest["traces"],
        device_counter_names=manifest["device_counters"],
    )


def read_device_totals(folder: Path) -> list[pl.DataFrame]:
    """For each GPU of a capture that is still being written, without reading its kernels."""
    manifest, stored = _read_descriptions(folder)
    agents = [make_agent(agent, None) for agent in stored]
    groups = (group for process in folder.glob("pass-1/*") for group in read_groups(process, "device", []))
    return [DeviceSeries(group, manifest, agents, Clock(0)).so_far() for group in groups]


def _read_descriptions(folder: Path) -> tuple[_format.Manifest, list[_format.AgentFile]]:
    try:
        manifest = json.loads((folder / _format.MANIFEST).read_bytes())
        if not isinstance(manifest, dict) or manifest.get("magic") != _format.MAGIC:
            raise RocprofpyError(f"{folder} is not a rocprofpy capture.")
        if manifest["version"] > CAPTURE_VERSION:
            raise RocprofpyError(
                f"{folder} is a capture of version {manifest['version']}, and this rocprofpy reads up to "
                f"{CAPTURE_VERSION}. Upgrade rocprofpy."
            )
        agents = _format.read_json(folder / _format.AGENTS, list[_format.AgentFile])
        return _format.shaped(manifest, _format.Manifest), agents
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RocprofpyError(
            f"The capture {folder} cannot be read without its {_format.MANIFEST} and {_format.AGENTS}, "
            f"and one is missing or damaged: {error}"
        ) from None


def _read_pass(
    folder: Path, architectures: Mapping[int, str], clock_offset_ns: int, damage: list[str]
) -> list[ProcessFiles]:
    processes = []
    for process_folder in sorted(folder.glob("process-*"), key=lambda path: (len(path.name), path)):
        try:
            processes.append(ProcessFiles(process_folder, architectures, clock_offset_ns, damage))
        except (OSError, ValueError):
            damage.append(f"{process_folder / _format.PROCESS}, or a {_format.SESSION} there, cannot be read")
    latest: dict[int, ProcessFiles] = {}
    for files in processes:
        if earlier := latest.get(files.description["pid"]):
            files.follow(earlier)
        latest[files.description["pid"]] = files
    return processes


def _process(merged: Merged, manifest: _format.Manifest, stored: Sequence[_format.AgentFile]) -> Process:
    first = merged.first
    products = {product["agent_id"]: product for product in first.description["products"]}
    agents = [make_agent(agent, products.get(agent["agent_id"])) for agent in stored]
    counters = ProcessCounters(merged, manifest, agents)
    table = DispatchTable(merged, counters)
    series = [DeviceSeries(group, manifest, agents, first.clock) for group in first.device_groups]
    return Process(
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
        read_events=Timeline(first, manifest, agents).events,
        rank=manifest["rank"],
        device_series=series,
        inputs=counters.inputs,
        definitions={name: stored["definitions"] for name, stored in manifest["architectures"].items()},
    )


def make_agent(stored: _format.AgentFile, product: _format.Product | None) -> Agent:
    """An agent that was hidden from the process has no product."""
    family = {"family_id": product["family_id"]} if product and product["family_id"] else {}
    return Agent(
        agent_id=stored["agent_id"],
        node_id=stored["node_id"],
        gpu_index=stored["gpu_index"],
        architecture=stored["architecture"],
        product_name=product["name"] if product else None,
        model_name=stored["model_name"],
        properties=stored["properties"] | family,
        parts=stored["parts"],
    )
