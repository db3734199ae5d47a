"""Naming stretches of a program, and reading the records' clock."""

import functools
import inspect
import sys
import time
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim._in_process import load_probe, range_function

_Function = TypeVar("_Function", bound=Callable[..., Any])

_probe = load_probe()  # which does nothing until it has a controller
_enter, _leave = range_function(enters=True), range_function(enters=False)


def range(name: str, all_threads: bool = False) -> "Range":
    """A context manager or decorator that puts launches in a named range.

    It holds those of its own thread or asyncio task, and with `all_threads` every launch while it is open.
    It is recorded in sessions and under `rocprofpy run`, and otherwise does nothing.
    """
    made = _ProcessRange() if all_threads else Range()  # an __init__ would add a fifth to a range's cost
    try:
        made._message = name.encode()
    except UnicodeEncodeError:
        made._message = name.encode(errors="backslashreplace")
    except AttributeError:
        raise RocprofpyError(f'A range needs a name, as in range("step"), and not {name!r:.60}.') from None
    return made


def _running_loop() -> Any:
    """Gives way to asyncio's own function once the program has imported that."""
    if "_asyncio" not in sys.modules or not hasattr(sys.modules["_asyncio"], "_get_running_loop"):
        return None
    globals()["_running_loop"] = sys.modules["_asyncio"]._get_running_loop
    return _running_loop()


class Range:
    """A range of one thread or task. It may be entered any number of times."""

    __slots__ = ("_message",)
    _message: bytes

    def __enter__(self) -> None:
        if _running_loop() is None:
            _enter(self._message)
        else:
            _change_in_task(_enter, self._message)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if _running_loop() is None:
            _leave(self._message)
        else:
            _change_in_task(_leave, self._message)

    def __call__(self, function: _Function) -> _Function:
        """A coroutine is in the range until it returns, and a generator whenever it is running."""

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self._for_one_call():
                return function(*arguments, **keywords)

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            with self._for_one_call():
                return await function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            inner, steps = function(*arguments, **keywords), _Steps(self._for_one_call())
            advance, given = inner.send, None
            while True:
                try:
                    with steps:
                        item = advance(given)
                except StopIteration as end:
                    return end.value
                try:
                    advance, given = inner.send, (yield item)
                except BaseException as error:
                    advance, given = inner.throw, error

        async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
            inner, steps = function(*arguments, **keywords), _Steps(self._for_one_call())
            advance, given = inner.asend, None
            while True:
                try:
                    with steps:
                        item = await advance(given)
                except StopAsyncIteration:
                    return
                try:
                    advance, given = inner.asend, (yield item)
                except BaseException as error:
                    advance, given = inner.athrow, error

        kinds: dict[Callable[[Any], bool], Callable[..., Any]] = {
            inspect.iscoroutinefunction: coroutine,
            inspect.isgeneratorfunction: generator,
            inspect.isasyncgenfunction: async_generator,
        }
        wrapper = next((own for is_kind, own in kinds.items() if is_kind(function)), plain)
        return cast(_Function, functools.wraps(function)(wrapper))

    def _for_one_call(self) -> "Range":
        return self


class _ProcessRange(Range):
    __slots__ = ("_started",)

    def __init__(self) -> None:
        self._started: list[int] = []

    def __enter__(self) -> None:
        self._started.append(_probe.rocprofpy_range_start(self._message))

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        _probe.rocprofpy_range_stop(self._started.pop())

    def _for_one_call(self) -> Range:
        return range(self._message.decode(), all_threads=True)


class _Steps:
    """Opens a range for each step of a generator. Ranges that it holds across a yield wait for the next."""

    def __init__(self, own: Range) -> None:
        self._range = own
        self._held: int | None = None

    def __enter__(self) -> None:
        self._outer = _probe.rocprofpy_ranges()
        if self._held is None:
            self._range.__enter__()
            self._bare = _probe.rocprofpy_ranges()
        else:
            _put_back(self._held)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        ranges = _probe.rocprofpy_ranges()
        self._held = None if kind or ranges == self._bare else ranges
        if self._held is None:
            self._range.__exit__(None, None, None)
        _put_back(self._outer)


def _put_back(ranges: int) -> None:
    if _running_loop() is None:
        _probe.rocprofpy_set_ranges(ranges)
    else:
        _change_in_task(_probe.rocprofpy_set_ranges, ranges)


def _change_in_task(change: Callable[[Any], object], argument: object) -> None:
    if _probe.rocprofpy_has_ranges():
        from rocprofpy.api._task_ranges import change_ranges

        change_ranges(_running_loop(), change, argument)


def timestamp() -> int:
    """Now, in nanoseconds on the clock of `start_ns` and `end_ns`."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
