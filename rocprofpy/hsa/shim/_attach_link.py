"""The connection of `rocprofpy attach` to one attachable process."""

import ctypes
import os
import re
import select
import socket
from contextlib import suppress
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa._attach import (
    ATTACH_ADDRESS_START,
    attach_greeting_t,
    attach_request_t,
    attach_state_t,
)
from rocprofpy.hsa.pyhsa._c_header import abi_checksum
from rocprofpy.hsa.shim._server import peer_of

_SECONDS_FOR_A_MESSAGE = 30


class AttachLink:
    """`connect` makes one. Only what has arrived is read, so ask `has_spoken` first."""

    def __init__(self, pid: int, connection: socket.socket) -> None:
        self.pid = pid
        self._connection = connection

    def has_spoken(self) -> bool:
        """Whether the probe has sent something, or has hung up."""
        waiting = select.poll()
        waiting.register(self._connection, select.POLLIN)
        return bool(waiting.poll(0))

    def read_greeting(self) -> dict[str, str] | None:
        """The process's environment, or None if its runtime has ended. Refuses a process that is taken."""
        raw = self._read(ctypes.sizeof(attach_greeting_t))
        if len(raw) < ctypes.sizeof(attach_greeting_t):
            return None
        greeting = attach_greeting_t.from_buffer_copy(raw)
        if greeting.abi_checksum != abi_checksum():
            raise RocprofpyError(
                f"Process {self.pid} was started with another release of rocprofpy. Attach with that one, or "
                "start the program again."
            )
        if greeting.state == attach_state_t.ATTACH_NO_RUNTIME:
            return None
        if greeting.state != attach_state_t.ATTACH_READY:
            raise RocprofpyError(f"Process {self.pid} {_refusal(greeting)}")
        pairs = (
            os.fsdecode(own).partition("=") for own in self._read(greeting.environment_bytes).split(b"\0")
        )
        return {name: value for name, _, value in pairs if name}

    def begin(self, controller_address: str) -> None:
        self._send(bytes(attach_request_t(controller_address.encode())))

    def read_state(self) -> attach_state_t | None:
        """None once the probe has hung up."""
        return attach_state_t(raw[0]) if (raw := self._read(1)) else None

    def stop(self) -> None:
        """Ends the collecting, and the second time the wait for kernels."""
        self._send(b"\0")

    def close(self) -> None:
        self._connection.close()

    def _send(self, data: bytes) -> None:
        with suppress(OSError):  # reading will show that it has hung up
            self._connection.sendall(data, socket.MSG_NOSIGNAL)

    def _read(self, size: int) -> bytes:
        data = b""
        with suppress(OSError):
            while len(data) < size and (piece := self._connection.recv(size - len(data))):
                data += piece
        return data


def connect(pid: int) -> AttachLink | None:
    """None if that process is not listening."""
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_SECONDS_FOR_A_MESSAGE)
    with suppress(OSError):
        connection.connect(_address_of(pid))
        if peer_of(connection) == (pid, os.geteuid()):  # anyone may listen at any abstract address
            return AttachLink(pid, connection)
    connection.close()
    return None


def _address_of(pid: int) -> str:
    """Named by the pid that the process itself sees, which in a container is another."""
    process = Path(f"/proc/{pid}")
    own_pid = re.search(rb"^NSpid:.*\b(\d+)$", (process / "status").read_bytes(), re.MULTILINE)
    return (
        f"\0{ATTACH_ADDRESS_START}-{(process / 'ns/pid').stat().st_ino}-{int(own_pid[1]) if own_pid else pid}"
    )


def _refusal(greeting: attach_greeting_t) -> str:
    if greeting.state == attach_state_t.ATTACH_BUSY:
        other = f" (process {greeting.attached_pid})" if greeting.attached_pid else ""
        return (
            f"has another `rocprofpy attach`{other}, and takes one at a time. Wait for that one, or end it."
        )
    return "is profiled already, by `rocprofpy run` or by its own sessions."
