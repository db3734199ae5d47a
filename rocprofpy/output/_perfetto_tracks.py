"""The tracks of one process in a Perfetto trace."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import polars as pl

from rocprofpy.output._perfetto_packets import Packets
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Process, Profile

_NEVER = 2**63 - 1


class _Lanes:
    """Tracks of one name, over which slices that overlap are spread, since those on a track must nest."""

    def __init__(self) -> None:
        self._first_ends = 0
        self._others: list[tuple[int, int]] = []  # a heap of when each ends, and its number

    def place(self, start: int, end: int) -> int:
        if start >= self._first_ends:
            self._first_ends = end
            return 0
        is_free = self._others and self._others[0][0] <= start
        lane = heapq.heappop(self._others)[1] if is_free else len(self._others) + 1
        heapq.heappush(self._others, (end, lane))
        return lane


class Tracks:
    def __init__(self, packets: Packets, profile: Profile, process: Process, id_offset: int) -> None:
        """The tracks of a process. `id_offset` keeps it apart from others with its pid and thread ids."""
        self._packets = packets
        self._process = process
        self._id_offset = id_offset
        self._lanes: dict[str, _Lanes] = defaultdict(_Lanes)
        self._thread_numbers = {process.pid: 0}
        self._agent_types = {
            agent.agent_id: "CPU" if agent.gpu_index is None else "GPU" for agent in process.agents
        }
        labels = [f"{profile.device} GPU", "partial" if profile.partial else "complete"]
        if process.rank is not None:
            labels.append(f"rank {process.rank}")
        described = {"pid": process.pid + id_offset, "cmdline": process.command, "process_labels": labels}
        if process.command:
            described["process_name"] = PurePath(process.command[0]).name
        self._uuid = packets.track(id(process), process=described)

    def on_threads(self, table: pl.DataFrame) -> pl.DataFrame:
        """Events with a column of tracks, which are those of their threads."""
        threads = table["thread_id"].fill_null(self._process.pid)
        return table.with_columns(track=map_distinct(threads, self._thread, pl.UInt32()))

    def on_queues(self, table: pl.DataFrame) -> pl.DataFrame:
        def name(agent: int | None, queue: int | None) -> str:
            return f"COMPUTE Agent [{_shown(agent)}] QUEUE [{_shown(queue)}] GPU"

        return self._in_lanes(table, ["agent_id", "queue_id"], name)

    def on_copy_tracks(self, table: pl.DataFrame) -> pl.DataFrame:
        def name(agent: int | None, thread: int | None) -> str:
            number = self._thread_number(thread or self._process.pid)
            return f"COPY to AGENT [{_shown(agent)}] THREAD [{number}] ({self._agent_type(agent)})"

        return self._in_lanes(table, ["destination_agent_id", "thread_id"], name)

    def across_threads(self, table: pl.DataFrame) -> pl.DataFrame:
        return self._in_lanes(table, ["process_id"], lambda _: "ROCTx ranges")

    def on_agents(self, title: str, table: pl.DataFrame) -> pl.DataFrame:
        return self._in_lanes(table, ["agent_id"], lambda agent: f"{title} Agent [{_shown(agent)}]")

    def counter(self, agent: int | None, name: str) -> int:
        return self._child(f"Agent [{_shown(agent)}] PMC {name}", 0, counter={})

    def bytes(self, title: str, agent: int | None) -> int:
        name = f"{title} Agent [{_shown(agent)}] ({self._agent_type(agent)})"
        return self._child(name, 0, counter={"unit": "UNIT_SIZE_BYTES"})

    def _in_lanes(
        self, table: pl.DataFrame, keys: Sequence[str], name_of: Callable[..., str]
    ) -> pl.DataFrame:
        placed = [table.clear().with_columns(track=pl.lit(None, pl.UInt32))]
        for key, own in table.sort("start_ns", maintain_order=True).group_by(keys, maintain_order=True):
            name = name_of(*key)
            times = own["start_ns"].to_list(), own["end_ns"].fill_null(_NEVER).to_list()
            lanes = pl.Series(list(map(self._lanes[name].place, *times)), dtype=pl.UInt32)
            placed.append(
                own.with_columns(track=map_distinct(lanes, partial(self._child, name), pl.UInt32()))
            )
        return pl.concat(placed)

    def _child(self, name: str, lane: int, **description: Any) -> int:
        return self._packets.track((self._uuid, name, lane), name=name, parent_uuid=self._uuid, **description)

    def _thread(self, thread: int) -> int:
        described: dict[str, Any] = {
            "pid": self._process.pid + self._id_offset,
            "tid": thread + self._id_offset,
        }
        if number := self._thread_number(thread):
            described["thread_name"] = f"THREAD {number} ({thread})"
        elif self._process.command:
            described["thread_name"] = PurePath(self._process.command[0]).name
        return self._packets.track((self._uuid, thread), thread=described)

    def _thread_number(self, thread: int) -> int:
        return self._thread_numbers.setdefault(thread, len(self._thread_numbers))

    def _agent_type(self, agent: int | None) -> str:
        return "UNK" if agent is None else self._agent_types.get(agent, "UNK")


def _shown(number: int | None) -> str:
    return "?" if number is None else str(number)
