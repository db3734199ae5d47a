"""An OTF2 archive, for Vampir and other HPC viewers, with rocprofv3's locations."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import otf2
import polars as pl

from rocprofpy.output._files import OutputFiles
from rocprofpy.output._nesting import nested_events
from rocprofpy.output._provenance import run_facts
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import DURATION_NS

_KERNELS = "kernel_dispatch"
_ROLES = {
    "memory_copy": otf2.RegionRole.DATA_TRANSFER,
    "memory_allocation": otf2.RegionRole.ALLOCATE,
    "scratch_memory": otf2.RegionRole.ALLOCATE,
}
_PARADIGMS = {"marker_api": otf2.Paradigm.USER, "ompt": otf2.Paradigm.OPENMP}
_THREAD = "Thread {thread_id}"
# Where each kind of record is drawn, and the column that has its GPU. Calls and markers are on their thread.
_PLACES = {
    _KERNELS: (_THREAD + ", Compute on Agent {agent_id}, Queue {queue_id}", "agent_id"),
    "memory_copy": (_THREAD + ", Copy to Agent {agent_id}", "destination_agent_id"),
    "memory_allocation": (_THREAD + ", Memory Operation at Agent {agent_id}", "agent_id"),
    "scratch_memory": ("Scratch Memory at Agent {agent_id}", "agent_id"),
    "hip_event": ("HIP Events on Agent {agent_id}, Queue {queue_id}", "agent_id"),
    "kfd": ("Driver Events at Agent {agent_id}", "agent_id"),
    "hip_graph": (_THREAD + ", Graph Launches", None),
}
_LONGEST_NAME = 1 << 16  # a definition has to fit into one of the archive's chunks


class Otf2Writer:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        """The archive is a file that leads to a second one and a folder. That first file appears last."""
        name, parent = f"{files.prefix.name}_results", files.prefix.parent
        with tempfile.TemporaryDirectory(prefix=".otf2-", dir=parent) as temporary:
            with otf2.writer.open(temporary, name, timer_resolution=10**9) as archive:
                locations = _Archive(archive, profile)
                for process in profile.processes:
                    locations.add(process)
                locations.finish()
            (parent / f"{name}.otf2").unlink(missing_ok=True)
            _replace_events(Path(temporary, name), parent / name)
            files.written.append(parent / name)
            for ending in "def", "otf2":
                with files.path(f"results.{ending}") as path:
                    Path(temporary, f"{name}.{ending}").replace(path)


def _replace_events(new: Path, final: Path) -> None:
    """Replaces an earlier archive's folder. Any other of that name stays, and the renaming then fails."""
    if final.is_dir() and all(path.suffix in (".evt", ".def") for path in final.iterdir()):
        shutil.rmtree(final)
    new.replace(final)


class _Archive:
    def __init__(self, archive: Any, profile: Profile) -> None:
        self._archive = archive
        self._profile = profile
        self._definitions = archive.definitions
        self._machine = self._definitions.system_tree_node("machine", class_name="machine")
        for name, value in run_facts(profile):
            self._definitions.system_tree_node_property(self._machine, name, value=_fitting(value))
        self._category = self._definitions.attribute("category", "tracing category", otf2.Type.STRING)
        self._bytes = self._definitions.attribute("bytes", "what it moves or allocates", otf2.Type.UINT64)
        self._region = cache(self._new_region)
        self._groups: list[Any] = []

    def add(self, process: Process) -> None:
        host = process.host.get("hostname", "node")
        node = self._definitions.system_tree_node(host, class_name="node", parent=self._machine)
        program = PurePath(process.command[0]).name if process.command else "process"
        title = f"{program} {process.key}" + ("" if process.rank is None else f", rank {process.rank}")
        own = self._definitions.location_group(title, system_tree_parent=node)
        self._groups.append(own)
        gpus = {agent.agent_id: agent for agent in process.agents if agent.gpu_index is not None}
        slices = list(_slices(process, self._profile))
        for (place, agent), table in (
            pl.concat(slices).group_by("place", "gpu", maintain_order=True) if slices else ()
        ):
            group, kind = own, otf2.LocationType.CPU_THREAD
            if agent in gpus:
                kind = otf2.LocationType.ACCELERATOR_STREAM
                group = self._definitions.location_group(
                    f"{title}, Agent {agent} ({gpus[agent].architecture})",
                    location_group_type=otf2.LocationGroupType.ACCELERATOR,
                    system_tree_parent=node,
                    creating_location_group=own,
                )
            self._write(table, place, group, kind)

    def finish(self) -> None:
        """Readers refuse an archive that has no location."""
        if self._groups and not len(self._definitions.locations):
            self._archive.event_writer("Thread", group=self._groups[0])

    def _write(self, table: pl.DataFrame, place: str, group: Any, kind: Any) -> None:
        @cache
        def writer(lane: int) -> Any:
            return self._archive.event_writer(
                f"{place} ({lane + 1})" if lane else place, type=kind, group=group
            )

        categories, sizes = table["category"].to_list(), table["bytes"].to_list()
        regions = list(map(self._region, table["name"], categories))
        may_nest = kind == otf2.LocationType.CPU_THREAD
        for lane, time, row, enters in nested_events(table["start_ns"], table["end_ns"], may_nest=may_nest):
            if enters:
                size = {} if sizes[row] is None else {self._bytes: sizes[row]}
                writer(lane).enter(time, regions[row], attributes={self._category: categories[row], **size})
            else:
                writer(lane).leave(time, regions[row])

    def _new_region(self, name: str | None, category: str) -> Any:
        return self._definitions.region(
            _fitting(name or ""),
            region_role=_ROLES.get(category, otf2.RegionRole.FUNCTION),
            paradigm=_PARADIGMS.get(category, otf2.Paradigm.HIP),
        )


def _fitting(text: str) -> str:
    return text[:_LONGEST_NAME].replace("\0", "\\0")


def _slices(process: Process, profile: Profile) -> Iterator[pl.DataFrame]:
    """All that has a start and an end, with the location that it belongs to."""
    for batch in process.batches():
        yield _placed(_KERNELS, batch.dispatches.rename({"kernel_name": "name"}))
    for kind in RECORD_KINDS:
        for events in process.event_batches(kind) if kind in profile.traces else ():
            yield _placed(kind, events)


def _placed(category: str, table: pl.DataFrame) -> pl.DataFrame:
    pattern, gpu_column = _PLACES.get(category, (_THREAD, None))
    gpu = pl.col(gpu_column) if gpu_column else pl.lit(None, pl.UInt32)
    table = table.filter(pl.col("start_ns") >= 0, DURATION_NS >= 0).with_columns(agent_id=gpu, gpu=gpu)
    keys = [name for name in ("thread_id", "agent_id", "queue_id") if name in pattern]
    places = table.select(keys).unique(maintain_order=True)
    names = [
        pattern.format(**{key: "?" if value is None else value for key, value in row.items()})
        for row in places.iter_rows(named=True)
    ]
    places = places.with_columns(place=pl.Series(names, dtype=pl.Categorical))
    return table.join(places, keys, nulls_equal=True, maintain_order="left").select(
        *("place", "gpu", "name", "start_ns", "end_ns"),
        category=pl.lit(category, pl.Categorical),
        bytes=pl.col("bytes") if "bytes" in table.columns else pl.lit(None, pl.UInt64),
    )
