"""Sessions: stretches of a Python program that are profiled."""

import warnings
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Literal

from typing_extensions import Self

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._pass import ActivePass
from rocprofpy.api._probe_client import Link, get_link
from rocprofpy.api._result import OwnedCapture, Result, read_session
from rocprofpy.api._session_schedule import Names, Numbers, as_intervals, as_tuple, plan
from rocprofpy.capture._reader import read_device_totals
from rocprofpy.run._schedule import Schedule
from rocprofpy.run._tracing import poll_interval
from rocprofpy.run.inputs._job import Filters

State = Literal["created", "running", "paused", "stopped", "closed"]
_TIMEOUT = 60.0


class _Lifetime:
    """What both kinds of session can do."""

    def __init__(self, link: Link, schedule: Schedule) -> None:
        self._link = link
        self._schedule = schedule
        self._state: State = "created"
        self._pass: ActivePass | None = None
        self._capture: OwnedCapture | None = None
        self._result: Result | None = None

    @property
    def state(self) -> State:
        return self._state

    @property
    def result(self) -> Result:
        """Before the session has stopped, each use gives what has been recorded by then."""
        self._require("has no result", "running", "paused", "stopped")
        if self._result:
            return self._result
        assert self._capture
        self._link.probe.rocprofpy_queues_behind_fence()  # which harvests what has finished
        self._link.call("lasting_capture")
        result = read_session(self._capture, self._schedule, is_live=self._state != "stopped")
        self._result = result if self._state == "stopped" else None
        return result

    def start(self) -> Self:
        """Only one session can be active at a time."""
        if (passes := len(self._schedule.passes)) > 1:
            raise RocprofpyError(
                f"These counters need {passes} passes. Give the work to session.replay() as a function, "
                "or add rotate=True."
            )
        self._activate()
        self._begin(0)
        return self

    def stop(self, timeout: float | None = _TIMEOUT) -> None:
        """Waits for the session's kernels. Those that take over `timeout` seconds are marked unfinished."""
        if self._state != "stopped":
            self._require("cannot stop", "running", "paused")
            self._end(timeout, is_last=True)

    def close(self) -> None:
        """Stops it if need be, and frees its records once no result refers to them."""
        try:
            if self._pass:
                self.stop()
        finally:
            self._state, self._capture, self._result = "closed", None, None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._pass:
            self._end(
                0 if isinstance(error, KeyboardInterrupt) else _TIMEOUT, is_last=True, failed=bool(kind)
            )

    def _require(self, problem: str, *states: State) -> None:
        if self._link is not get_link():
            raise RocprofpyError("This session belongs to the parent process. Make a new one here.")
        if self._state not in states:
            raise RocprofpyError(
                f"A session that is {self._state} {problem}. It must be {' or '.join(states)}."
            )

    def _activate(self) -> None:
        self._require("cannot start", "created")
        if not self._link.session_lock.acquire(blocking=False):
            raise RocprofpyError("Another session is active, and only one can be. Stop that one first.")

    def _begin(self, index: int) -> None:
        try:
            self._pass = ActivePass(self._link, self._schedule, index)
        except BaseException:
            self._state = "stopped" if index else "created"
            self._link.session_lock.release()
            raise
        self._state = "running"
        self._capture = self._capture or OwnedCapture(self._pass.capture)
        if self._pass.followed_running_work:
            warnings.warn(
                "Kernels from before the session still run, and may add to its counts.", stacklevel=3
            )

    def _end(self, timeout: float | None, *, is_last: bool, failed: bool = False) -> None:
        assert self._pass
        ending, self._pass, goes_on = self._pass, None, False
        try:
            ending.end(timeout, failed=failed)
            goes_on = not is_last
        finally:
            if not goes_on:
                self._state = "stopped"
                self._link.session_lock.release()


class Session(_Lifetime):
    """Records each dispatch, with its counters. `profile` makes one."""

    @property
    def passes(self) -> int:
        """How many times the work has to run."""
        return len(self._schedule.passes)

    def pause(self) -> None:
        """What is launched from now on is left out. What was launched before is still recorded."""
        self._switch("cannot pause", "paused")

    def resume(self) -> None:
        self._switch("cannot resume", "running")

    def replay(self, work: Callable[[], object]) -> Result:
        """Calls `work` once for each pass, and merges the passes. It should launch the same each time."""
        self._activate()
        for index in range(self.passes):
            self._begin(index)
            try:
                work()
            except BaseException as error:
                self.__exit__(type(error), error, None)
                raise
            self._end(_TIMEOUT, is_last=index + 1 == self.passes)
        return self.result

    def _switch(self, problem: str, state: State) -> None:
        self._require(problem, "running", "paused")
        assert self._pass
        self._pass.collect(state == "running")
        self._state = state


class DeviceSession(_Lifetime):
    """Counts everything on one GPU, without serializing its kernels. `count_device` makes one."""

    def poll(self) -> dict[str, float | None]:
        """Reads the counters now, and gives their values since the start. It does not wait for kernels."""
        self._require("cannot be polled", "running")
        assert self._capture
        if not self._link.probe.rocprofpy_poll():  # the runtime has not started, so nothing counts yet
            self._link.check_attached()
            return dict.fromkeys(self._schedule.names)
        [totals] = read_device_totals(self._capture.folder)
        return totals.select(self._schedule.names).row(0, named=True)


def profile(
    pmc: Names = (),
    *,
    metrics: Mapping[str, str] | None = None,
    kernels: str | None = None,
    exclude: str | None = None,
    gpus: Numbers | None = None,
    dispatches: Numbers | None = None,
    iterations: Numbers | None = None,
    rotate: bool = False,
    serialize: bool = True,
) -> Session:
    """A session, to use in a `with` block or to start and stop. Without counters it only traces kernels.

    `pmc` names counters and metrics, and `metrics` defines more by their formulas. The filters choose which
    dispatches are counted: `kernels` and `exclude` are regular expressions, and `gpus`, `dispatches` (of the
    session) and `iterations` (of each kernel) count from 0. `rotate` gives the passes to each kernel's
    launches in turn. Without `serialize`, kernels may overlap, and those that do get no counts.
    """
    filters = Filters(
        include_regex=kernels,
        exclude_regex=exclude,
        gpus=as_tuple(gpus),
        dispatches=as_intervals("dispatches", dispatches),
        iterations=as_intervals("iterations", iterations),
    )
    link = get_link()
    return Session(link, plan(link.machine, pmc, metrics, filters, rotate=rotate, serialize=serialize))


def count_device(
    pmc: Names = (), *, metrics: Mapping[str, str] | None = None, gpu: int = 0, interval: float | None = None
) -> DeviceSession:
    """A session that counts device-wide. It is read at each `poll`, and every `interval` seconds if given."""
    interval_ns = 0 if interval is None else poll_interval(f"{interval}s")
    link = get_link()
    schedule = plan(link.machine, pmc, metrics, Filters(gpus=(gpu,)), poll_interval_ns=interval_ns)
    return DeviceSession(link, schedule)
