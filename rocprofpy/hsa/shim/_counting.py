"""The controller's decisions for one pass: which kernels are counted, and with which packets."""

import os
from collections.abc import Sequence
from pathlib import Path

from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._hazards import CounterClaims
from rocprofpy.hsa.shim._orders import GroupSetup, Intervals, Orders, Recorder

_ENDLESS = 2**64 - 1


class Counting:
    def __init__(self, orders: Orders, builders: Builders, recorder: Recorder) -> None:
        self.recorder = recorder
        self._orders = orders
        self._device_wide = orders.poll_interval_ns is not None
        self._builders = builders
        self._claims = CounterClaims()
        self._groups: list[BufferSets] = []

    def orders_for(self, folder: Path) -> messages.orders_t:
        orders = self._orders
        return messages.orders_t(
            folder=os.fsencode(folder.absolute()),
            serialize=orders.serialize,
            select_kernels=orders.selects_kernel is not None,
            device_wide=self._device_wide,
            poll_interval=orders.poll_interval_ns or 0,
            launches_per_group=orders.launches_per_group,
            iterations=_intervals(orders.iterations),
            dispatches=_intervals(orders.dispatches),
        )

    def verdicts(self, symbols: Sequence[str]) -> bytes:
        selects = self._orders.selects_kernel
        return bytes(not selects or selects(symbol) for symbol in symbols)

    def sizes(self, pid: int, runtime: Path, folder: Path, gpu: Node) -> bytes:
        groups = self._orders.groups.get(gpu.agent_id)
        if not groups:
            return b""
        if rivalry := self._claims.claim(gpu, pid):
            self.recorder.warn(rivalry)
        builder = self._builders.for_gpu(gpu, runtime, reads_apart=self._device_wide)
        sizes = b""
        for turn, counters in enumerate(groups):
            number = len(self._groups)
            sets = BufferSets(number, builder, gpu, counters, self._device_wide)
            words = sets.sizes.output_bytes // 8
            group = GroupSetup(number, gpu, turn, builder.name, sets.layouts, words, self._device_wide)
            self.recorder.add_group(folder, group)
            self._groups.append(sets)
            sizes += bytes(sets.sizes)
        return sizes

    def packets(self, addresses: messages.group_addresses_t) -> bytes:
        return self._groups[int(addresses.group)].build(addresses)

    def close(self) -> None:
        self._claims.close()


def _intervals(intervals: Intervals) -> messages.intervals_t:
    return messages.intervals_t(len(intervals), tuple((first, last or _ENDLESS) for first, last in intervals))
