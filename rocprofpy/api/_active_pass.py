"""One stretch of collecting in this process, from the probe's new settings to its last record."""

import os
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._owned_capture import OwnedCapture
from rocprofpy.api._probe_client import ProbeClient
from rocprofpy.api._ranges import timestamp
from rocprofpy.capture._format import pass_folder
from rocprofpy.hsa.pyhsa._messages import settings_t, trace_t
from rocprofpy.hsa.shim._environment import kokkos_variables
from rocprofpy.run._by_line import counting_by_line
from rocprofpy.run._plan import Plan

_PATIENCE_WITH_EARLIER_WORK = 5.0
_PATIENCE_WITHOUT_PROGRESS = 60.0
_SECONDS_BEFORE_A_LOOK = 1.0
_LONGEST_NAP = 0.002
_FOR_EVER_NS = 2**62

Timeout = float | Literal["auto"] | None  # auto waits for as long as kernels go on finishing


class ActivePass:
    """A pass of a session, started when this is made. The session slot has to be held until its end."""

    def __init__(self, client: ProbeClient, plan: Plan, index: int, capture: OwnedCapture | None) -> None:
        client.check_attached()
        self._client = client
        self._watcher: threading.Thread | None = None
        self._is_ending = threading.Event()
        self._surroundings = ExitStack()
        try:
            self._begin(plan, index, capture)
        except BaseException:
            self._surroundings.close()
            raise

    def _begin(self, plan: Plan, index: int, capture: OwnedCapture | None) -> None:
        client = self._client
        client.interpose()
        if plan.request.tracing.settings(index == 0).traces & trace_t.TRACE_KOKKOS:
            self._surroundings.enter_context(_in_environment(kokkos_variables(os.environ)))
        client.probe.rocprofpy_keep_markers(True)
        self._surroundings.callback(client.probe.rocprofpy_keep_markers, False)
        folder, settings = client.call("begin_pass", plan, index, client.dispatches_used)
        self.capture = capture or OwnedCapture(Path(folder))
        if plan.request.by_line:
            self._surroundings.enter_context(counting_by_line(pass_folder(Path(folder), index + 1)))
        if not client.probe.rocprofpy_begin(settings_t.from_buffer_copy(settings)):
            client.call("end_pass", 1)
            raise RocprofpyError("The session cannot record. Check that TMPDIR has room and can be written.")
        try:
            _raise(client.call("mark_start"))
            # Kernels that were launched before are not serialized, and would add to the first counts.
            counts_dispatches = plan.names and plan.request.poll_interval_ns is None
            if plan.names and not self._wait(_PATIENCE_WITH_EARLIER_WORK) and counts_dispatches:
                client.call("mark_crowded", _FOR_EVER_NS)
                self._watcher = threading.Thread(target=self._watch_earlier_work, daemon=True)
                self._watcher.start()
        except BaseException:
            self._close(status=1)
            raise
        self.collect(not plan.request.tracing.start_paused)

    def collect(self, wanted: bool) -> None:
        self._client.probe.rocprofpy_collect(wanted)

    def end(self, timeout: Timeout, *, failed: bool = False) -> None:
        """Ends the pass. What has not finished after `timeout` seconds is listed as unfinished."""
        self.collect(False)
        try:
            if self._watcher:
                self._is_ending.set()
                self._watcher.join()
            if timeout == "auto":
                self._wait_while_kernels_finish()
            else:
                self._wait(timeout)
        finally:
            failures = self._close(int(failed))
        if not failed:
            self._client.check_attached()
            _raise(failures)

    def _watch_earlier_work(self) -> None:
        """Tells the controller when earlier work has finished. Dispatches before then get no counters."""
        while self._client.probe.rocprofpy_queues_behind_fence():
            if self._is_ending.wait(_LONGEST_NAP):
                return
        with suppress(RocprofpyError):  # the session's end will say that the controller is gone
            self._client.call("mark_crowded", timestamp())

    def _wait(self, timeout: float | None) -> bool:
        """Waits for everything that has been launched so far, and returns whether it has finished."""
        self._client.probe.rocprofpy_set_fence()
        return self._wait_for_fence(timeout)

    def _wait_while_kernels_finish(self) -> None:
        """Waits through a long queue, but not for a kernel that only the script's next step would end."""
        if self._wait(_SECONDS_BEFORE_A_LOOK):
            return
        earlier = None
        while (records := self._checksums()) != earlier and not self._wait_for_fence(
            _PATIENCE_WITHOUT_PROGRESS
        ):
            earlier = records

    def _checksums(self) -> list[int]:
        """Checksums of the records, which after the last launch change only when a kernel finishes."""
        paths = sorted(self.capture.folder.glob("*/*/dispatches.bin"))
        return [zlib.crc32(path.read_bytes()) for path in paths]

    def _wait_for_fence(self, timeout: float | None) -> bool:
        """Waits for the work before the probe's fence: in Python, so that Ctrl-C works."""
        probe, start = self._client.probe, time.monotonic()
        while probe.rocprofpy_queues_behind_fence():
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                return False
            time.sleep(min(waited / 8, _LONGEST_NAP))
        return True

    def _close(self, status: int) -> list[str]:
        """Returns what has failed during the pass."""
        self._client.dispatches_used += self._client.probe.rocprofpy_end()
        with self._surroundings:
            failures: list[str] = self._client.call("end_pass", status)
        return failures


@contextmanager
def _in_environment(variables: Mapping[str, str]) -> Iterator[None]:
    added = variables.keys() - os.environ.keys()
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _raise(failures: list[str]) -> None:
    if failures:
        raise RocprofpyError(" ".join(failures))
