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
_modules = sys.modules


class range:
    """A context manager or decorator that puts launches in a named range.

    It holds those of its own thread or asyncio task, and with `all_threads` every launch while it is open.
    It is recorded in sessions and under `rocprofpy run`, and otherwise does nothing.
    """

    __slots__ = ("_message", "_started")

    def __init__(self, name: str, all_threads: bool = False) -> None:
        try:
            self._message = name.encode()
        except UnicodeEncodeError:
            self._message = name.encode(errors="backslashreplace")
        except AttributeError:
            raise RocprofpyError(
                f'A range needs a name, as in range("step"), and not {name!r:.60}.'
            ) from None
        self._started: list[int] | None = [] if all_threads else None

    def __enter__(self) -> None:
        if self._started is not None:
            self._started.append(_probe.rocprofpy_range_start(self._message))
        elif "_asyncio" in _modules and (loop := _modules["_asyncio"]._get_running_loop()):
            _change_in_task(loop, _enter, self._message)
        else:
            _enter(self._message)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._started is not None:
            _probe.rocprofpy_range_stop(self._started.pop())
        elif "_asyncio" in _modules and (loop := _modules["_asyncio"]._get_running_loop()):
            _change_in_task(loop, _leave, self._message)
        else:
            _leave(self._message)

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

    def _for_one_call(self) -> "range":
        return self if self._started is None else range(self._message.decode(), all_threads=True)


class _Steps:
    """Opens a range for each step of a generator. Ranges that it holds across a yield wait for the next."""

    def __init__(self, own: range) -> None:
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
    if "_asyncio" in _modules and (loop := _modules["_asyncio"]._get_running_loop()):
        _change_in_task(loop, _probe.rocprofpy_set_ranges, ranges)
    else:
        _probe.rocprofpy_set_ranges(ranges)


def _change_in_task(loop: Any, change: Callable[[Any], object], argument: object) -> None:
    if _probe.rocprofpy_has_ranges():
        from rocprofpy.api._task_ranges import change_ranges

        change_ranges(loop, change, argument)


def timestamp() -> int:
    """Now, in nanoseconds on the clock of `start_ns` and `end_ns`."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
