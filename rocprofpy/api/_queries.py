"""What this process and its machine have."""

import os
from dataclasses import dataclass

import polars as pl

from rocprofpy.api import _probe_client
from rocprofpy.capture._descriptions import make_agent
from rocprofpy.capture._reader import read_capture
from rocprofpy.capture._recording import describe_agent
from rocprofpy.hsa.pyhsa._core import hsa_queue_type_t
from rocprofpy.hsa.pyhsa._messages import queue_report_t
from rocprofpy.results._profile import Agent
from rocprofpy.run._listing import describe_counters
from rocprofpy.run._machine import own_machine
from rocprofpy.run._options import gather_definitions

_MOST_QUEUES = 1 << 14  # the driver allows a process 4,096


@dataclass(frozen=True)
class Queue:
    queue_id: int
    agent_id: int
    size: int  # in packets
    cooperative: bool


def agents() -> list[Agent]:
    """The machine's CPUs and GPUs. Their product names are known once the shim has loaded."""
    if _probe_client.current:
        return list(read_capture(_probe_client.current.call("process_wide_capture")).agents)
    return [make_agent(describe_agent(node), None) for node in own_machine(os.environ).nodes]


def queues() -> list[Queue]:
    """The GPU queues that this process has now."""
    client = _probe_client.get_client()
    client.check_attached()
    reports = (queue_report_t * _MOST_QUEUES)()
    found = reports[: client.probe.rocprofpy_queues(reports, len(reports))]
    cooperative = hsa_queue_type_t.HSA_QUEUE_TYPE_COOPERATIVE
    listed = (Queue(own.queue_id, own.agent_id, own.size, own.type == cooperative) for own in found)
    return sorted(listed, key=lambda queue: queue.queue_id)


def kernels() -> pl.DataFrame:
    """A row for each kernel that this process has loaded now, with its registers, LDS and scratch."""
    client = _probe_client.get_client()
    client.check_attached()
    [process] = read_capture(client.call("process_wide_capture")).processes
    loaded = process.code_objects.filter(pl.col("unloaded_ns").is_null())
    return process.kernels.join(loaded, "code_object_id", "semi", maintain_order="left")


def counters(architecture: str | None = None) -> pl.DataFrame:
    """A row for each counter and metric of an architecture, which is the first GPU's unless it is given."""
    architecture = architecture or own_machine(os.environ).gpus[0].architecture
    catalogue = gather_definitions().load(architecture.lower())
    return pl.DataFrame(describe_counters(catalogue, list(catalogue)), infer_schema_length=None)
