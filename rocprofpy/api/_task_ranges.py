"""Gives each asyncio task its own ranges.

The probe knows only threads, and may not ask Python at a launch. So each step of a task is wrapped, and puts
the task's ranges in the thread's place. Steps are scheduled by `call_soon`, in asyncio's loops and uvloop.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from typing import Any

from rocprofpy.hsa.shim._in_process import load_probe

_probe = load_probe()
_OF_THE_TASK: ContextVar[int] = ContextVar("rocprofpy's ranges")  # a new task gets its maker's
_ATTRIBUTE = "_rocprofpy_follower"


def change_ranges(loop: asyncio.AbstractEventLoop, change: Callable[[Any], object], argument: object) -> None:
    """Enters or leaves a range for the task that is running."""
    follower = getattr(loop, _ATTRIBUTE, None) or _Follower(loop)
    follower.take_over_step()
    change(argument)
    _OF_THE_TASK.set(_probe.rocprofpy_ranges())


@contextmanager
def _in_ranges(ranges: int) -> Iterator[None]:
    outer = _probe.rocprofpy_ranges()
    _probe.rocprofpy_set_ranges(ranges)
    try:
        yield
    finally:
        _probe.rocprofpy_set_ranges(outer)


class _Follower:
    """Wraps the methods of one loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._call_soon, self._create_task = loop.call_soon, loop.create_task
        self._run_in_executor = loop.run_in_executor
        self._is_in_step = False
        self._of_the_thread: int | None = None  # while a step that was not wrapped has left its own there
        wrappers = {name: getattr(self, name) for name in ("call_soon", "create_task", "run_in_executor")}
        getattr(loop, "__dict__", {}).update(wrappers, **{_ATTRIBUTE: self})

    def call_soon(self, callback: Callable[..., object], *arguments: Any, context: Any = None) -> Any:
        return self._call_soon(self._step, callback, *arguments, context=context)

    def create_task(self, *arguments: Any, **keywords: Any) -> Any:
        with _in_ranges(_probe.rocprofpy_ranges()):  # an eager task takes its first step in here
            return self._create_task(*arguments, **keywords)

    def run_in_executor(self, executor: Any, function: Callable[..., object], *arguments: Any) -> Any:
        if executor is None:  # the loop's own threads, as for asyncio.to_thread
            function = _in_ranges(_probe.rocprofpy_ranges())(lambda *own, work=function: work(*own))
        return self._run_in_executor(executor, function, *arguments)

    def take_over_step(self) -> None:
        """For a step that was scheduled before the loop was wrapped, or a callback that a timer has run."""
        if self._is_in_step:
            return
        if self._of_the_thread is None:
            self._of_the_thread = _probe.rocprofpy_ranges()
            self._call_soon(self._give_back, context=Context())
            if ready := getattr(self._loop, "_ready", None):  # so that it comes right after this step
                ready.appendleft(ready.pop())
        _probe.rocprofpy_set_ranges(_OF_THE_TASK.get(self._of_the_thread))

    def _give_back(self) -> None:
        if self._of_the_thread is not None:
            _probe.rocprofpy_set_ranges(self._of_the_thread)
        self._of_the_thread = None

    def _step(self, callback: Callable[..., object], *arguments: Any) -> None:
        self._give_back()
        outer = _probe.rocprofpy_ranges()
        own = _OF_THE_TASK.get(outer)
        _probe.rocprofpy_set_ranges(own)
        self._is_in_step = True
        try:
            callback(*arguments)
        finally:
            self._is_in_step = False
            if (left := _probe.rocprofpy_ranges()) != own:  # as by a framework's own ROCTx calls
                _OF_THE_TASK.set(left)
            _probe.rocprofpy_set_ranges(outer)
