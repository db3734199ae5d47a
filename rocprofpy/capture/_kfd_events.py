"""The kernel driver's events, with each start joined to its end."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from rocprofpy.hsa.pyhsa._trace_records import kfd_event_t
from rocprofpy.results._profile import Agent
from rocprofpy.results._schemas import EVENT_SCHEMAS

Row = dict[str, Any]

_PAGE_BYTES = 4096
_EVENT = kfd_event_t
_STARTS = {
    _EVENT.KFD_MIGRATE_END: _EVENT.KFD_MIGRATE_START,
    _EVENT.KFD_PAGE_FAULT_END: _EVENT.KFD_PAGE_FAULT_START,
    _EVENT.KFD_QUEUE_RESTORE: _EVENT.KFD_QUEUE_EVICTION,
}
# Each event's domain, and what its cause adds to that for a name.
_NAMES = {
    _EVENT.KFD_MIGRATE_START: (
        "KFD_PAGE_MIGRATE",
        dict(enumerate(("PREFETCH", "PAGEFAULT_GPU", "PAGEFAULT_CPU", "TTM_EVICTION"))),
    ),
    _EVENT.KFD_PAGE_FAULT_START: ("KFD_PAGE_FAULT", {ord("R"): "READ_FAULT", ord("W"): "WRITE_FAULT"}),
    _EVENT.KFD_QUEUE_EVICTION: (
        "KFD_QUEUE",
        {
            cause: f"EVICT_{name}"
            for cause, name in enumerate(
                ("SVM", "USERPTR", "TTM", "SUSPEND", "CRIU_CHECKPOINT", "CRIU_RESTORE")
            )
        },
    ),
    _EVENT.KFD_UNMAP_FROM_GPU: (
        "KFD_EVENT_UNMAP_FROM_GPU",
        dict(enumerate(("MMU_NOTIFY", "MMU_NOTIFY_MIGRATE", "UNMAP_FROM_CPU"))),
    ),
    _EVENT.KFD_DROPPED_EVENTS: ("KFD_EVENT_DROPPED_EVENTS", {}),
}
_CURES = {ord("M"): "_MIGRATED", ord("U"): "_UPDATED"}
_RESCHEDULED = ord("R")


def kfd_table(tables: Iterable[pl.DataFrame], agents: Sequence[Agent]) -> pl.DataFrame:
    # The first CPU stands for the host's memory.
    agent_ids = {agent.properties.get("gpu_id", 0): agent.agent_id for agent in reversed(agents)}
    rows: list[Row] = []
    unfinished: dict[tuple[int, ...], list[Row]] = defaultdict(list)
    # Each GPU has a descriptor of its own, so the file's order is not that of time.
    records = [record for table in tables for record in table.drop_nulls("start_ns").iter_rows(named=True)]
    for record in sorted(records, key=lambda record: record["start_ns"]):
        event = record["event"]
        key = _STARTS.get(event, event), record["page"], record["gpu"], record["source_gpu"]
        if event in _NAMES:
            rows.append(_row(record, agent_ids))
            if event in _STARTS.values():
                rows[-1]["end_ns"] = None
                unfinished[key].append(rows[-1])
        elif unfinished[key] and (event, record["cause"]) != (_EVENT.KFD_QUEUE_RESTORE, _RESCHEDULED):
            row = unfinished[key].pop()
            row["end_ns"] = record["end_ns"]
            if event == _EVENT.KFD_PAGE_FAULT_END:
                row["name"] += _CURES.get(record["cause"], "")
    return pl.DataFrame(rows, EVENT_SCHEMAS["kfd"])


def _row(record: Row, agent_ids: dict[int, int]) -> Row:
    event = record["event"]
    domain, causes = _NAMES[event]
    is_a_loss = event == _EVENT.KFD_DROPPED_EVENTS
    return {name: record[name] for name in ("thread_id", "correlation_id", "start_ns", "end_ns")} | {
        "domain": domain,
        "name": "_".join(filter(None, ["ROCPROFILER", domain, causes.get(record["cause"])])),
        "agent_id": None if is_a_loss else agent_ids.get(record["gpu"]),
        "source_agent_id": agent_ids.get(record["source_gpu"]) if event == _EVENT.KFD_MIGRATE_START else None,
        "address": record["page"] * _PAGE_BYTES % 2**64 or None,
        "bytes": record["pages"] * _PAGE_BYTES % 2**63 or None,
        "dropped_count": max(record["cause"], 0) if is_a_loss else None,
    }
