"""Opens several captures, such as those of a job's ranks, as one Profile."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._descriptions import read_descriptions
from rocprofpy.capture._reader import read_capture
from rocprofpy.results._profile import Profile, with_distinct_keys
from rocprofpy.results._whole_runs import added_up, missing_ranks, several_runs

_REBOOT_NS = 10**10  # the time of day is adjusted by less, and no machine restarts as fast
_TICK_NS = 10**9 // os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class _Capture:
    folder: Path
    host: str
    boot_time_ns: int
    began_ns: int  # since 1970
    place: _format.Place | None  # of the rocprofpy that made it
    inner_places: Sequence[_format.Place]  # of its processes, where a launcher inside it gave them others

    @property
    def places(self) -> Sequence[_format.Place]:
        return self.inner_places or ([self.place] if self.place else [])


def read_captures(named: Sequence[tuple[Path, Sequence[Path]]], wanted_ranks: Collection[int]) -> Profile:
    """One profile on the first capture's clock.

    `named` has each path that the user gave, with its captures.
    """
    described: dict[Path, _Capture] = {}
    kinds = set()
    for path, folders in named:
        for folder in folders:
            manifest, _ = read_descriptions(folder)
            described[folder.resolve()] = _describe(folder, manifest)
            kinds.add((manifest["device"], frozenset(manifest["counters"]), *manifest["device_counters"]))
        if len(runs := _runs(described[folder.resolve()] for folder in folders)) > 1:
            raise several_runs(path, [[capture.folder for capture in run] for run in runs])
    if len({kind[0] for kind in kinds}) > 1:
        raise RocprofpyError("Some of these captures are from hardware and some virtual. Read them apart.")
    if len(kinds) > 1:
        raise RocprofpyError(
            "These captures hold different counters, so they are not one job's. Read them apart."
        )
    runs = _runs(described.values())
    captures = sorted(described.values(), key=lambda own: own.places[0]["rank"] if own.places else 0)
    profiles = list(_on_one_clock(captures))
    missing = list(dict.fromkeys(loss for run in runs for loss in _missing(run, wanted_ranks)))
    warnings = [warning for profile in profiles for warning in profile.warnings]
    return replace(
        profiles[0],
        kernel_trace=any(profile.kernel_trace for profile in profiles),
        processes=with_distinct_keys(process for profile in profiles for process in profile.processes),
        partial=bool(missing) or any(profile.partial for profile in profiles),
        losses=list(dict.fromkeys([*(loss for profile in profiles for loss in profile.losses), *missing])),
        warnings=list(dict.fromkeys([*warnings, *missing, *([added_up(len(runs))] if runs[1:] else [])])),
        traces=list(dict.fromkeys(kind for profile in profiles for kind in profile.traces)),
        instruction_counter_names=list(
            dict.fromkeys(name for own in profiles for name in own.instruction_counter_names)
        ),
        run_count=len(runs),
    )


def _describe(folder: Path, manifest: _format.Manifest) -> _Capture:
    processes = []
    for path in _format.pass_folder(folder, 1).glob(f"*/{_format.PROCESS}"):
        with suppress(OSError, ValueError):  # which reading the capture will report
            processes.append(_format.read_json(path, _format.ProcessFile))
    rank, size = manifest["rank"], manifest.get("job_size")
    places = (place for process in processes if (place := process.get("place")))
    return _Capture(
        folder=folder,
        host=manifest["host"].get("hostname", ""),
        boot_time_ns=manifest["boot_time_ns"],
        began_ns=manifest["boot_time_ns"]
        + min((own["start_ticks"] for own in processes), default=0) * _TICK_NS,
        place=None if rank is None else _format.Place(rank=rank, size=size, local_size=None),
        inner_places=[place for place in places if (place["rank"], place["size"]) != (rank, size)],
    )


def _runs(captures: Iterable[_Capture]) -> list[list[_Capture]]:
    """The runs, oldest first. Captures are of one if they hold different ranks of jobs of one size."""
    runs: list[list[_Capture]] = []
    ranks: set[int] = set()
    size = None
    for capture in sorted(captures, key=lambda own: (own.began_ns, own.folder)):
        places = [capture.place] if capture.place and capture.place["size"] else capture.places
        own = {place["rank"] for place in places}
        if not (own and ranks and ranks.isdisjoint(own) and places[0]["size"] == size):
            runs.append([])
            ranks, size = set(), places[0]["size"] if places else None
        runs[-1].append(capture)
        ranks |= own
    return runs


def _missing(run: Sequence[_Capture], wanted: Collection[int]) -> Iterator[str]:
    outer = [capture.place for capture in run if capture.place]
    inner = [place for capture in run for place in capture.inner_places]
    if outer and not (inner and wanted):
        yield from missing_ranks({place["rank"] for place in outer}, outer[0]["size"], wanted)
    # A rank that ran under our eyes and never used a GPU has no process, and has lost nothing.
    watched = sum(capture.inner_places[0]["local_size"] or 0 for capture in run if capture.inner_places)
    if (size := max((place["size"] or 0 for place in inner), default=0)) > watched:
        yield from missing_ranks({place["rank"] for place in inner}, size, wanted)


def _on_one_clock(captures: Sequence[_Capture]) -> Iterator[Profile]:
    """Ranks on one host share its clock exactly. Between hosts, their times of day are what we have."""
    boots: dict[str, list[int]] = {}
    for capture in captures:
        known = boots.setdefault(capture.host, [])
        known += [capture.boot_time_ns]
        boot_time = next(own for own in known if abs(own - capture.boot_time_ns) < _REBOOT_NS)
        yield read_capture(capture.folder.resolve(), boot_time - captures[0].boot_time_ns)
