"""The socket on which probes ask their questions."""

import ctypes
import os
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

from rocprofpy.hsa.pyhsa._messages import message_t

_CREDENTIALS = struct.Struct("iII")
_MOST_FREE_THREADS = 2

Answer = Callable[[int, message_t, bytes], bytes]  # from the asker's pid, its message and what follows that


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """The pid and the user at the other end."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    pid, user, _ = _CREDENTIALS.unpack(credentials)
    return pid, user


class Server:
    """Listens from the start, so that a probe can connect, but answers only after `serve`.

    The address is abstract: it leaves no file behind, and only processes of our own user are answered.
    """

    def __init__(self) -> None:
        self.address = f"rocprofpy-{os.urandom(16).hex()}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"\0{self.address}")
        self._listener.listen(socket.SOMAXCONN)
        self._turn = threading.Lock()
        self._closed = False
        self._counting = threading.Lock()
        self._free_threads = 0

    def serve(self, answer: Answer) -> None:
        threading.Thread(target=self._accept, args=(answer,), daemon=True).start()

    def close(self) -> None:
        with self._turn:
            self._closed = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, answer: Answer) -> None:
        """One thread is always free, so that a stopped process cannot keep the others from their answers."""
        with suppress(OSError):
            while True:
                with self._counting:
                    if self._free_threads >= _MOST_FREE_THREADS:
                        return
                    self._free_threads += 1
                connection, _ = self._listener.accept()
                with self._counting:
                    self._free_threads -= 1
                    if not self._free_threads:
                        self.serve(answer)
                self._converse(connection, answer)

    def _converse(self, connection: socket.socket, answer: Answer) -> None:
        with connection, connection.makefile("rb") as incoming, suppress(ConnectionError):
            pid, user = peer_of(connection)
            message = message_t()
            if user != os.geteuid() or incoming.readinto(message) != ctypes.sizeof(message):
                return
            body = incoming.read(message.size)
            with self._turn:
                if self._closed or len(body) != message.size:
                    return
                reply = answer(pid, message, body)
            message.size = len(reply)
            connection.sendall(bytes(message) + reply)
