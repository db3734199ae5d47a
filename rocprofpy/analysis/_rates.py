"""The size and the peak rates of the GPU that ran a kernel."""

from collections.abc import Mapping
from typing import NamedTuple

from rocprofpy.gpus._architectures import find_architecture
from rocprofpy.gpus._products import memory_gb_per_s
from rocprofpy.results._profile import Agent


class Rates(NamedTuple):
    """None is unknown. A clock is given only where the architecture is known, and so a cycle's work."""

    compute_units: int | None = None
    cycles_per_ns: float | None = None
    dies: int = 1  # each has an L2 of its own
    l2_channels: int | None = None
    memory_bytes_per_ns: float | None = None
    flops_per_clock: Mapping[str, int] = {}  # of one compute unit
    lacking: tuple[str, ...] = ()  # what the results do not say, each in words that follow "lack"
    instructions_per_cycle: int = 1
    cus_per_workgroup: int = 1


def compute_units(agent: Agent | None) -> int | None:
    given = agent.properties if agent else {}
    simds, simds_per_unit = given.get("simd_count"), given.get("simd_per_cu")
    return simds // simds_per_unit if simds and simds_per_unit else None


def rates_of(agent: Agent | None) -> Rates:
    units = compute_units(agent)
    if agent is None or agent.architecture is None:
        return Rates(units, lacking=("the GPU's architecture (--arch)",))
    gpu = find_architecture(agent.architecture)
    if gpu is None:
        return Rates(units, lacking=(f"the peak rates of {agent.architecture}",))
    given = agent.properties
    megahertz = given.get("max_engine_clk_fcompute")
    dies = given.get("num_xcc") or gpu.most_xccs
    bandwidth = memory_gb_per_s(gpu.name, units, given.get("device_id"), agent.product_name)
    needed = {"clock": megahertz, "count of compute units": units, "peak bandwidth": bandwidth}
    return Rates(
        compute_units=units,
        cycles_per_ns=megahertz / 1000 if megahertz else None,
        dies=dies,
        instructions_per_cycle=gpu.instructions_per_cycle,
        cus_per_workgroup=gpu.cus_per_workgroup,
        l2_channels=gpu.l2_channels or gpu.blocks["TCC"].instances * dies,
        memory_bytes_per_ns=bandwidth,
        flops_per_clock=gpu.flops_per_clock.by_kind if gpu.flops_per_clock else {},
        lacking=tuple(f"the GPU's {name}" for name, value in needed.items() if not value),
    )
