"""What can spoil a measurement from outside: a known defect in the runtime, or another counting process."""

import socket
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from rocprofpy.hsa._topology import Node


class CounterClaims:
    """A GPU has one set of counter registers. A bound socket tells other runs on this host that we use it."""

    def __init__(self) -> None:
        self._sockets: dict[Path, socket.socket] = {}
        self._claimants: dict[Path, set[int]] = {}

    def claim(self, gpu: Node, pid: int) -> str | None:
        """Returns a warning if someone else has it."""
        claimants = self._claimants.setdefault(gpu.folder, set())
        rivals = [other for other in claimants if other != pid and _is_running(other)]
        claimants.add(pid)
        if self._bind(gpu) and not rivals:
            return None
        rival = f"process {rivals[0]}" if rivals else "another rocprofpy run"
        return (
            f"Process {pid} and {rival} are both counting on GPU {gpu.gpu_index}. Where their kernels "
            "overlap in time, both get wrong counts. Give each process its own GPU, or run them in turn."
        )

    def close(self) -> None:
        for bound in self._sockets.values():
            bound.close()

    def _bind(self, gpu: Node) -> bool:
        if gpu.folder not in self._sockets:
            lock = socket.socket(socket.AF_UNIX)
            try:
                lock.bind(f"\0rocprofpy-counters-{crc32(bytes(gpu.folder)):x}")
            except OSError:
                lock.close()
                return False
            self._sockets[gpu.folder] = lock
        return True


def _is_running(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    return False
