"""Builds the usual counters' packets while the controller is idle, so that no session waits for them."""

from contextlib import suppress
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._planning import Planner
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.run._machine import Machine
from rocprofpy.run._pass_config import make_pass_config


def build_ahead(builders: Builders, machine: Machine, runtime: Path, gpu: Node) -> None:
    """It gives up at a failure, which the session that meets it reports."""
    with suppress(RocprofpyError, OSError):
        for plan in Planner(machine).usual_plans():
            for planned in plan.passes:
                for counters in make_pass_config(plan, planned, machine).groups[gpu.agent_id]:
                    builder = builders.for_gpu(gpu, runtime, reads_apart=False)
                    builders.buffer_sets(builder, gpu, counters, device_wide=False)
