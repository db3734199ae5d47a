"""Floors and findings for a baseline that was saved with counters alone."""

from dataclasses import replace

import numpy as np
import polars as pl

from rocprofpy.analysis._kernel_means import (
    CALLS,
    FLOOR_METRIC,
    LAUNCH,
    OF_EVERY_RUN,
    UNIT_FLOOR,
    KernelMeans,
    kernel_means,
)
from rocprofpy.analysis._summary import RESOURCES
from rocprofpy.results._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, DISPATCH_SCHEMA, KERNEL_SCHEMA, conform


def with_derived_costs(baseline: KernelMeans, agent: Agent | None) -> KernelMeans:
    """The baseline with what follows from its means on this GPU, since the file does not describe its own."""
    is_a_run = baseline.agent is not None
    if is_a_run or baseline.findings is not None or agent is None or baseline.values.is_empty():
        return baseline
    derived = kernel_means(_one_launch_each(baseline, agent), with_findings=True)
    floors = {
        name: own for name, own in derived.properties.items() if name.startswith((UNIT_FLOOR, FLOOR_METRIC))
    }
    calls = baseline.values.filter(metric=CALLS).select(*LAUNCH, CALLS, counted=CALLS)
    values = derived.values.filter(pl.col("metric").is_in(list(floors))).drop(CALLS, "counted")
    values = values.join(calls, LAUNCH, nulls_equal=True).select(baseline.values.columns)
    return replace(
        baseline,
        properties={**baseline.properties, **floors},
        values=pl.concat([baseline.values, values]),
        findings=derived.findings,
        is_derived=True,
    )


def _one_launch_each(baseline: KernelMeans, agent: Agent) -> Profile:
    """A profile that launches each kernel and shape once, with its means for counters."""
    means = baseline.values.cast({"metric": pl.String}).pivot("metric", index=LAUNCH, values="mean")
    names = [name for name in baseline.properties if name not in OF_EVERY_RUN and name in means.columns]
    launches = means.select(
        "kernel_name",
        *(name for name in RESOURCES if name in means.columns),
        grid_x=pl.col("grid_size").clip(upper_bound=2**32 - 1),
        workgroup_x="workgroup_size",
        **dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1),
        agent_id=agent.agent_id,
    )
    counters = [Counter(name, agent.agent_id, "", "", None, None, {}, None) for name in names]
    samples = [Samples(own, np.arange(len(means)), means[own.name].to_numpy()) for own in counters]
    counts = Counts(pl.repeat(True, len(means), eager=True), means.select(names), samples)
    process = Process(
        pid=0,
        command=[],
        host={},
        start_ns=None,
        end_ns=None,
        agents=[agent],
        counters=counters,
        kernels=KERNEL_SCHEMA.to_frame(),
        code_objects=CODE_OBJECT_SCHEMA.to_frame(),
        dispatch_count=len(means),
        read_batches=lambda: iter([Batch(conform(launches, DISPATCH_SCHEMA), lambda: counts)]),
    )
    return Profile([], "virtual", True, names, [process])
