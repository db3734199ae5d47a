"""The controller's decisions for one pass: which kernels are counted, and with which packets."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._pass_config import GroupSetup, Intervals, PassConfig, Recorder
from rocprofpy.hsa.shim._sampling_messages import sampling_message

if TYPE_CHECKING:
    from rocprofpy.hsa.shim._replay_roots import RootFinder

_ENDLESS = 2**64 - 1


class PassController:
    """The part of the controller that lasts for one pass."""

    def __init__(self, config: PassConfig, builders: Builders, recorder: Recorder) -> None:
        self.recorder = recorder
        self._config = config
        self._device_wide = config.poll_interval_ns is not None
        self._builders = builders
        self._groups: list[BufferSets] = []
        if config.replay_budget:  # its imports are slow, so they go on while the program starts
            from concurrent.futures import ThreadPoolExecutor

            self._root_finder = ThreadPoolExecutor(1).submit(_make_root_finder, recorder)

    def config_for(self, folder: Path) -> messages.pass_config_t:
        config = self._config
        if config.sampling:
            self.recorder.add_sampling(folder, config.sampling)
        return messages.pass_config_t(
            folder=os.fsencode(folder.absolute()),
            serialize=config.serialize,
            launch_stacks=config.launch_stacks,
            gpus_are_shared=config.gpus_are_shared,
            select_kernels=hash(config.selects_kernel) % _ENDLESS + 1 if config.selects_kernel else 0,
            device_wide=self._device_wide,
            poll_interval=config.poll_interval_ns or 0,
            launches_per_group=config.launches_per_group,
            replay_budget=config.replay_budget,
            iterations=_intervals(config.iterations),
            dispatches=_intervals(config.dispatches),
            records_keys=config.by_line or config.sampling is not None,
            pc_sampling=sampling_message(config.sampling),
        )

    def selected(self, symbols: Sequence[str]) -> bytes:
        selects = self._config.selects_kernel
        return bytes(not selects or selects(symbol) for symbol in symbols)

    def roots(self, folder: Path, question: bytes) -> bytes:
        return self._root_finder.result().answer(folder, question) if self._config.replay_budget else b""

    def sizes(self, runtime: Path, folder: Path, gpu: Node) -> bytes:
        groups = self._config.groups.get(gpu.agent_id)
        if not groups:
            return b""
        builder = self._builders.for_gpu(gpu, runtime, reads_apart=self._device_wide)
        sizes = b""
        for turn, counters in enumerate(groups):
            number = len(self._groups)
            sets = self._builders.buffer_sets(builder, gpu, counters, self._device_wide)
            words = sets.output_bytes // 8
            group = GroupSetup(number, gpu, turn, builder.name, sets.layouts, words, self._device_wide)
            self.recorder.add_group(folder, group)
            self._groups.append(sets)
            sizes += bytes(sets.sizes(number))
        return sizes

    def packets(self, addresses: messages.group_addresses_t) -> bytes:
        return self._groups[int(addresses.group)].build(addresses)


def _make_root_finder(recorder: Recorder) -> "RootFinder":
    from rocprofpy.hsa.shim._replay_roots import RootFinder

    return RootFinder(recorder.read_code)


def _intervals(intervals: Intervals) -> messages.intervals_t:
    return messages.intervals_t(len(intervals), tuple((first, last or _ENDLESS) for first, last in intervals))
