"""One stretch of collecting in this process, from the probe's new orders to its last record."""

import time
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._probe_client import Link
from rocprofpy.run._schedule import Schedule

_PATIENCE_WITH_EARLIER_WORK = 5.0
_LONGEST_NAP = 0.002


class ActivePass:
    """Making one starts it. The link's session lock has to be held until it has ended."""

    def __init__(self, link: Link, schedule: Schedule, index: int) -> None:
        link.check_attached()
        self._link = link
        self.capture: Path = link.call("begin_pass", schedule, index, link.dispatches_used)
        if not link.probe.rocprofpy_begin():
            link.call("end_pass", 1)
            raise RocprofpyError("The session cannot record. Check that TMPDIR has room and can be written.")
        try:
            self._raise_failure()
            # Kernels that were launched before are not serialized, and would add to the first counts.
            self.followed_running_work = bool(schedule.names) and not self._wait(_PATIENCE_WITH_EARLIER_WORK)
        except BaseException:
            self._close(status=1)
            raise
        self.collect(True)

    def collect(self, wanted: bool) -> None:
        self._link.probe.rocprofpy_collect(wanted)

    def end(self, timeout: float | None, *, failed: bool = False) -> None:
        """What has not finished after `timeout` seconds stays in the results as unfinished."""
        self.collect(False)
        try:
            self._wait(timeout)
        finally:
            self._close(int(failed))
        if not failed:
            self._link.check_attached()
            self._raise_failure()

    def _wait(self, timeout: float | None) -> bool:
        """For everything that has been launched so far. In Python, so that Ctrl-C works."""
        probe, start = self._link.probe, time.monotonic()
        probe.rocprofpy_set_fence()
        while probe.rocprofpy_queues_behind_fence():
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                return False
            time.sleep(min(waited / 8, _LONGEST_NAP))
        return True

    def _close(self, status: int) -> None:
        self._link.dispatches_used += self._link.probe.rocprofpy_end()
        self._link.call("end_pass", status)

    def _raise_failure(self) -> None:
        if failures := self._link.call("failures"):
            raise RocprofpyError(" ".join(failures))
