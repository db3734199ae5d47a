"""Calls AMD's aqlprofile. It needs a started runtime and aborts on bad input, so it gets its own process."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

from rocprofpy._child import serve
from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa import _aqlprofile as aql
from rocprofpy.hsa.pyhsa._declare import bind
from rocprofpy.hsa.pyhsa._runtime import Runtime
from rocprofpy.hsa.shim._chip_layout import read_device_info
from rocprofpy.hsa.shim._packet_builder import (
    UNPLACED_OUTPUT,
    CounterStreams,
    InstanceEvent,
    SamplePlace,
    packet_buffer,
    relocated,
)

_INFO = aql.hsa_ven_amd_aqlprofile_info_type_t
_Profile = aql.hsa_ven_amd_aqlprofile_profile_t


class _Aqlprofile:
    """What AqlprofileBuilder asks of the library, for one agent."""

    def __init__(self, library: ctypes.CDLL, agent: Any) -> None:
        self._library = library
        self._agent = agent

    device_info = staticmethod(read_device_info)

    def instances(self, block: str) -> int:
        return int(self._query(block).instance_count)

    def streams(self, events: Sequence[InstanceEvent]) -> CounterStreams:
        """The streams for UNPLACED_OUTPUT, built on memory of ours, which aqlprofile may write to."""
        profile = self._sized_profile(events)
        commands = ctypes.create_string_buffer(profile.command_buffer.size)
        output = ctypes.create_string_buffer(profile.output_buffer.size)
        profile.command_buffer.ptr = ctypes.addressof(commands)
        profile.output_buffer.ptr = ctypes.addressof(output)
        start, stop, read = (aql.hsa_ext_amd_aql_pm4_packet_t() for _ in range(3))
        self._call("start", profile, start)
        self._call("stop", profile, stop)
        # Under AQLPROFILE_READ_API=0 this fails and the stop stream holds the read, unless that is ignored.
        reads_apart = not self._library.hsa_ven_amd_aqlprofile_read(profile, read)
        reading, enabling = (_stream(read), self._enable()) if reads_apart else (b"", b"")
        built = CounterStreams(
            _stream(start), reading + _stream(stop), bytes(start), len(output), reading, enabling
        )
        return relocated(built, ctypes.addressof(output), UNPLACED_OUTPUT)

    def samples(self, events: Sequence[InstanceEvent]) -> list[SamplePlace]:
        """The order of the samples, learned by decoding a buffer of their own positions."""
        profile = self._sized_profile(events)
        words = profile.output_buffer.size // 8
        positions = (ctypes.c_uint64 * words)(*range(words))
        profile.output_buffer.ptr = ctypes.addressof(positions)
        names = {self._query(block).id: block for block in {event.block for event in events}}
        samples = []

        def collect(kind: int, info: Any, data: int) -> int:
            found = info.contents.pmc_data
            event = InstanceEvent(
                names[found.event.block_name], found.event.block_index, found.event.counter_id
            )
            samples.append(SamplePlace(event, info.contents.sample_id, found.result))
            return 0

        self._call("iterate_data", profile, aql.data_callback(collect), None)
        return samples

    def _enable(self) -> bytes:
        profile, packet = _Profile(agent=self._agent), aql.hsa_ext_amd_aql_pm4_packet_t()
        self._call("get_info", profile, _INFO.HSA_VEN_AMD_AQLPROFILE_INFO_ENABLE_CMD, None)
        commands = ctypes.create_string_buffer(profile.command_buffer.size)
        profile.command_buffer.ptr = ctypes.addressof(commands)
        self._call("get_info", profile, _INFO.HSA_VEN_AMD_AQLPROFILE_INFO_ENABLE_CMD, ctypes.byref(packet))
        return _stream(packet)

    def _query(self, block: str) -> aql.hsa_ven_amd_aqlprofile_id_query_t:
        query = aql.hsa_ven_amd_aqlprofile_id_query_t(block.encode())
        profile = _Profile(agent=self._agent)
        attribute = _INFO.HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_ID
        unknown = f"it knows no block {block} on this GPU. Leave those counters out, or upgrade ROCm."
        self._call("get_info", profile, attribute, ctypes.byref(query), if_silent=unknown)
        return query

    def _sized_profile(self, events: Sequence[InstanceEvent]) -> _Profile:
        ids = {block: self._query(block).id for block in {event.block for event in events}}
        array = (aql.hsa_ven_amd_aqlprofile_event_t * len(events))(
            *(
                aql.hsa_ven_amd_aqlprofile_event_t(ids[block], instance, event)
                for block, instance, event in events
            )
        )
        profile = _Profile(agent=self._agent, events=array, event_count=len(events))
        self._call("start", profile, None)
        return profile

    def _call(self, name: str, *arguments: Any, if_silent: str = "it gives no reason.") -> None:
        if getattr(self._library, f"hsa_ven_amd_aqlprofile_{name}")(*arguments):
            message = ctypes.c_char_p()
            self._library.hsa_ven_amd_aqlprofile_error_string(message)
            reason = (message.value or b"").decode(errors="replace").strip()
            raise RocprofpyError(f"aqlprofile refused: {reason or if_silent}")


def _stream(packet: aql.hsa_ext_amd_aql_pm4_packet_t) -> bytes:
    return ctypes.string_at(*packet_buffer(bytes(packet)))


class _Worker:
    def __init__(self, runtime_path: str, library_path: str) -> None:
        self._runtime = Runtime(runtime_path)
        self._library = ctypes.CDLL(library_path)
        bind(self._library, aql.FUNCTIONS)

    def ask(self, pci_address: tuple[int, int], method: str, arguments: Sequence[Any]) -> Any:
        try:
            return getattr(_Aqlprofile(self._library, self._runtime.gpu_at(pci_address)), method)(*arguments)
        except LookupError as error:
            raise RocprofpyError(str(error)) from None


if __name__ == "__main__":
    serve(lambda: _Worker(*sys.argv[1:]))
