"""The options of `run` for PC sampling: ours, and rocprofv3's."""

import click

from rocprofpy.commands._parsing import bundled
from rocprofpy.run._sampling_options import SamplingOptions


def _read_sampling(
    pc_sampling: bool,
    pc_sampling_beta_enabled: bool,
    pc_sampling_method: str | None,
    pc_sampling_unit: str | None,
    pc_sampling_interval: int | None,
) -> SamplingOptions:
    enabled = pc_sampling or pc_sampling_beta_enabled
    return SamplingOptions(enabled, pc_sampling_method, pc_sampling_unit, pc_sampling_interval)


sampling_options = bundled(
    "sampling",
    _read_sampling,
    click.option("--pc-sampling", is_flag=True, help="Sample where the waves are. Needs ROCm 7."),
    click.option("--pc-sampling-beta-enabled", is_flag=True, hidden=True),
    click.option(
        "--pc-sampling-method", metavar="METHOD", help="host_trap or stochastic.  [default: the GPU's best]"
    ),
    click.option("--pc-sampling-unit", metavar="UNIT", hidden=True),
    click.option(
        "--pc-sampling-interval",
        type=int,
        metavar="N",
        help="Microseconds between traps, or cycles between stochastic samples.",
    ),
)
