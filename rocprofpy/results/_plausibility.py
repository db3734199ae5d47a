"""Finds counts that silicon is known to get wrong in silence, in our results and in other tools' alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from rocprofpy.gpus._architectures import find_architecture, nearest_architecture
from rocprofpy.results._profile import Batch, Process, Profile
from rocprofpy.results._schemas import GRID_SIZE, WORKGROUP_SIZE

_WAVES = "SQ_WAVES"
_ONLY_WHEN_POWERED = ("SQ_INSTS_", "SQ_WAVE_CYCLES")
_OF_ANY_WORK = ("SQ_INSTS_VALU", "SQ_INSTS_SALU", "SQ_WAVE_CYCLES", "GL2C_HIT", "GL2C_MISS", "FETCH_SIZE")
_NAMES_SHOWN = 8
_POWER_STATE_FIX = (
    "Radeon GPUs from gfx11 on count only in a stable power state: run `sudo amd-smi set -l stable_std`."
)
_GENERAL_CAUSE = (
    "Either the kernels never cause these events, or another profiler on the same GPU reprogrammed them."
)


class _WrongWaves(NamedTuple):
    dispatches: int
    kernel_name: str  # of the first
    counted: float
    launched: int


class _Survey(NamedTuple):
    peaks: dict[str, float]  # of the names that have a value somewhere
    wrong_waves: list[_WrongWaves]
    may_lack_power: bool


def _survey(profile: Profile) -> _Survey:
    peaks: dict[str, float] = {}
    wrong: list[_WrongWaves] = []
    architectures: set[str] = set()
    for process in profile.processes:
        for batch in process.batches():
            totals = _totals(batch)
            for name, values in totals.items():
                if not np.isnan(values).all():
                    peaks[name] = max(peaks.get(name, 0), np.nanmax(np.abs(values)))
            if _WAVES in totals:
                wrong += _wrong_waves(process, batch, totals[_WAVES])
            used = batch.dispatches["agent_id"].filter(batch.counts.counted).unique().to_list()
            architectures |= {own.architecture or "" for own in process.agents if own.agent_id in used}
    is_powered = any(peak for name, peak in peaks.items() if name.startswith(_ONLY_WHEN_POWERED))
    return _Survey(peaks, wrong, any(map(_needs_power_state, architectures)) and not is_powered)


def power_state_flaw(profile: Profile) -> str | None:
    """Words that follow "The run", if a Radeon counted none of what any working kernel causes."""
    if not (profile.counter_names and _has_power_states(profile)):
        return None
    peaks, _, may_lack_power = _survey(profile)
    of_any_work = {peak for name, peak in peaks.items() if name.removesuffix("_sum") in _OF_ANY_WORK}
    return f"counted only zeros. {_POWER_STATE_FIX}" if may_lack_power and of_any_work == {0} else None


def doubts(profile: Profile) -> list[str]:
    """A sentence for each reason to doubt the counters. Of the virtual GPUs, only a Radeon has any."""
    if not profile.counter_names or (profile.device == "virtual" and not _has_power_states(profile)):
        return []
    peaks, wrong, may_lack_power = _survey(profile)
    found = list(_zeros(profile.counter_names, peaks, may_lack_power))
    if wrong and peaks[_WAVES]:
        first, count = wrong[0], sum(own.dispatches for own in wrong)
        found.append(
            f"{_WAVES} differs from the waves of the grid in {count:,} of the dispatches, first for "
            f"{first.kernel_name[:100]}: {first.counted:,.0f} for {first.launched:,}. Their other SQ counts "
            "may be wrong too. Other work on the GPU, such as a desktop's, is the usual cause."
        )
    return found


def _has_power_states(profile: Profile) -> bool:
    return any(_needs_power_state(agent.architecture) for agent in profile.agents)


def _needs_power_state(architecture: str | None) -> bool:
    return bool(architecture and nearest_architecture(architecture).needs_stable_power_state)


def _totals(batch: Batch) -> dict[str, np.ndarray]:
    """The values of each name and of each counter behind one, with NaN for unknown."""
    counts = batch.counts
    totals = {column.name: column.to_numpy() for column in counts.totals}
    for samples in counts.inputs:
        if (name := samples.counter.name) not in counts.totals.columns:
            values = totals.setdefault(name, np.full(len(batch.dispatches), np.nan))
            values[samples.rows] = samples.values.sum(tuple(range(1, samples.values.ndim)))
    return totals


def _zeros(names: Sequence[str], peaks: Mapping[str, float], needs_power_state: bool) -> Iterator[str]:
    # A ratio of zeros is empty, so then its inputs are judged.
    judged = names if peaks.keys() >= set(names) else list(peaks)
    zeros = [name for name in judged if peaks.get(name) == 0]
    # Most kernels never cause some events, so elsewhere a zero beside other counts is no sign of a fault.
    is_expected = not needs_power_state and any(peaks.values()) and peaks.get(_WAVES) != 0
    if zeros and not is_expected:
        more = f" and {len(zeros) - _NAMES_SHOWN} more" if len(zeros) > _NAMES_SHOWN else ""
        cause = _POWER_STATE_FIX if needs_power_state else _GENERAL_CAUSE
        yield f"Zero in every dispatch: {', '.join(zeros[:_NAMES_SHOWN])}{more}. {cause}"


def _wrong_waves(process: Process, batch: Batch, counted: np.ndarray) -> list[_WrongWaves]:
    """Grids that end in a partial workgroup are passed over, and so are waves of unknown width."""
    gpus = [(own.agent_id, find_architecture(own.architecture)) for own in process.agents]
    only_size = {agent_id: 64 for agent_id, row in gpus if row and row.wave_size == 64}  # RDNA runs both
    size = pl.coalesce("wave_size", pl.col("agent_id").replace_strict(only_size, default=None))
    is_whole = pl.all_horizontal(pl.col(f"grid_{axis}") % pl.col(f"workgroup_{axis}") == 0 for axis in "xyz")
    wrong = batch.dispatches.select(
        "kernel_name",
        counted=pl.Series(counted, nan_to_null=True),
        launched=pl.when(is_whole).then(GRID_SIZE // WORKGROUP_SIZE * ((WORKGROUP_SIZE + size - 1) // size)),
    ).filter(pl.col("counted") != pl.col("launched"))
    return [_WrongWaves(len(wrong), *wrong.row(0))] if len(wrong) else []
