"""Sessions: stretches of a Python program that are profiled."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import TYPE_CHECKING, Literal, cast

from rocprofpy._errors import RocprofpyError
from rocprofpy.api import _probe_client
from rocprofpy.api._active_pass import ActivePass, Timeout
from rocprofpy.api._owned_capture import OwnedCapture
from rocprofpy.api._probe_client import ProbeClient, get_client
from rocprofpy.api._profiled_function import Parameters, ProfiledFunction, Returned
from rocprofpy.run._pass_config import counting_gpus
from rocprofpy.run._plan import Plan
from rocprofpy.run._request import Request

if TYPE_CHECKING:  # a result needs polars and numpy, which stay out of the program until one is read
    from typing_extensions import Self

    from rocprofpy.api._result import Result

State = Literal["created", "running", "paused", "stopped", "closed"]


class _Lifetime:
    """What both kinds of session can do."""

    def __init__(self, client: ProbeClient, plan: Plan) -> None:
        self._client = client
        self._plan = plan
        self._state: State = "created"
        self._is_scoped = False
        self._capture: OwnedCapture | None = None
        self._result: Result | None = None

    @property
    def state(self) -> State:
        return self._state

    @property
    def result(self) -> "Result":
        """What was recorded. Before the session has stopped, each use gives what there is by then."""
        from rocprofpy.api._result import read_session

        if self._state == "created":
            self._require_one_pass()
        self._require("has no result", "running", "paused", "stopped")
        if self._result:
            return self._result
        assert self._capture
        self._client.probe.rocprofpy_queues_behind_fence()  # which retires what has finished
        self._client.call("process_wide_capture")
        self._client.call("complete", self._capture.folder)
        result = read_session(self._capture, self._plan, is_live=self._is_active)
        self._result = None if self._is_active else result
        return result

    def start(self) -> "Self":
        """Starts collecting. An earlier session that was started this way and never stopped is stopped."""
        return self._start(is_scoped=False)

    def stop(self, timeout: Timeout = "auto") -> None:
        """Waits for the session's kernels. After `timeout` seconds, the rest are listed as unfinished.

        By default it waits until none has finished for a minute, and with None for ever.
        """
        if self._state != "stopped":
            self._require("cannot stop", "running", "paused")
            self._end(timeout, is_last=True)

    def close(self) -> None:
        """Stops it if need be, and frees its records once no result refers to them."""
        try:
            if self._is_active:
                self.stop()
        finally:
            self._state, self._capture, self._result = "closed", None, None

    def __enter__(self) -> "Self":
        return self._start(is_scoped=True)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._is_active:
            self._end(0 if isinstance(error, KeyboardInterrupt) else "auto", is_last=True, failed=bool(kind))

    def __repr__(self) -> str:
        return f"<rocprofpy.{type(self).__name__}, {self._state}>"

    @property
    def _is_active(self) -> bool:
        return self._state in ("running", "paused")

    @property
    def _pass(self) -> ActivePass:
        return cast(ActivePass, self._client.slot.open_pass)

    def _require(self, problem: str, *states: State) -> None:
        if self._client is not get_client():
            raise RocprofpyError("This session belongs to the parent process. Make a new one here.")
        if self._state not in states:
            raise RocprofpyError(
                f"A session that is {self._state} {problem}. It must be {' or '.join(states)}."
            )

    def _require_one_pass(self) -> None:
        if (passes := len(self._plan.passes)) > 1:
            raise RocprofpyError(
                f"This session needs {passes} passes. Give the work to session.replay() as a function, "
                'or add replay_mode="kernel" or rotate=True.'
            )

    def _start(self, *, is_scoped: bool) -> "Self":
        self._require_one_pass()
        self._begin(0, is_scoped=is_scoped)
        return self

    def _begin(self, index: int, *, is_scoped: bool) -> None:
        slot = self._client.slot
        self._require("cannot start", *(("running", "paused") if index else ("created",)))
        with slot.lock:
            if not index:
                slot.take(self)
            self._is_scoped = is_scoped
            try:
                slot.open_pass = ActivePass(self._client, self._plan, index, self._capture)
            except BaseException:
                self._state = "stopped" if index else "created"
                slot.release()
                raise
            self._state = "paused" if self._plan.request.tracing.start_paused else "running"
            self._capture = self._pass.capture

    def _end(self, timeout: Timeout, *, is_last: bool, failed: bool = False) -> None:
        slot, goes_on = self._client.slot, False
        if self._client is not _probe_client.current:  # a forked child leaves its parent's block
            return
        with slot.lock:
            if slot.occupant is not self:  # another thread has stopped it
                return
            ending, slot.open_pass = self._pass, None
            try:
                if ending:
                    ending.end(timeout, failed=failed)
                goes_on = not is_last
            finally:
                if not goes_on:
                    self._state = "stopped"
                    slot.release()


class Session(_Lifetime):
    """A session that records each dispatch, with its counters. `profile` makes one."""

    def __init__(
        self, client: ProbeClient, plan: Plan, replayed: Callable[[], Request] | None = None
    ) -> None:
        """`replayed` gives the same request with kernel replay, unless the user has chosen a mode."""
        super().__init__(client, plan)
        self._replayed = replayed

    @property
    def passes(self) -> int:
        """How many times the work has to run."""
        return len(self._plan.passes)

    def pause(self) -> None:
        """Leaves out what is launched from now on. What was launched before is still recorded."""
        self._switch("cannot pause", "paused")

    def resume(self) -> None:
        self._switch("cannot resume", "running")

    def replay(self, work: Callable[[], object]) -> "Result":
        """Calls `work` once for each pass, and merges the passes. It should launch the same each time."""
        for index in range(self.passes):
            with self._replaying(index):
                work()
        return self.result

    def __call__(self, function: Callable[Parameters, Returned]) -> ProfiledFunction[Parameters, Returned]:
        """As a decorator, it gives each call of the function a session like this one.

        A second call could change the program's results, so passes replay the kernels unless told otherwise.
        """
        plan = self._plan
        if self._replayed and len(plan.passes) > 1:
            _, plan = prepare(self._replayed())
            if len(plan.passes) > 1:
                raise RocprofpyError(
                    f"This needs {len(plan.passes)} passes even with kernel replay. To have the function "
                    'called for each, add replay_mode="application".'
                )
        return ProfiledFunction(function, lambda: Session(get_client(), plan))

    @contextmanager
    def _replaying(self, index: int) -> Iterator[None]:
        self._begin(index, is_scoped=True)
        try:
            yield
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        self._end("auto", is_last=index + 1 == self.passes)

    def _switch(self, problem: str, state: State) -> None:
        self._require(problem, "running", "paused")
        self._pass.collect(state == "running")
        self._state = state


class DeviceSession(_Lifetime):
    """A session that counts everything on one GPU, and serializes nothing. `count_device` makes one."""

    def poll(self) -> dict[str, float | None]:
        """Reads the counters now, and gives their values since the start. It does not wait for kernels."""
        from rocprofpy.capture._reader import read_device_totals

        self._require("cannot be polled", "running")
        assert self._capture
        if not self._client.probe.rocprofpy_poll():  # the runtime has not started, so nothing counts yet
            self._client.check_attached()
            return dict.fromkeys(self._plan.names)
        self._client.call("complete", self._capture.folder)
        [totals] = read_device_totals(self._capture.folder)
        return totals.select(self._plan.names).row(0, named=True)


def prepare(request: Request) -> tuple[ProbeClient, Plan]:
    client = get_client()
    machine = client.machine
    plan = client.planner.plan(request)
    for warning in *plan.warnings, *machine.power_state_warnings(counting_gpus(plan, machine.gpus)):
        warnings.warn(warning, stacklevel=3)
    return client, plan
