"""What `profile` makes of a function that it decorates."""

import functools
import inspect
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Protocol, TypeVar, cast

from rocprofpy._errors import RocprofpyError

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from rocprofpy.api._result import Result

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class _Session(Protocol):
    @property
    def passes(self) -> int: ...

    @property
    def result(self) -> "Result": ...

    @property
    def _is_active(self) -> bool: ...

    def _replaying(self, index: int) -> "AbstractContextManager[None]": ...


class ProfiledFunction(Generic[Parameters, Returned]):
    """A function of which each call is a session. If that has several passes, it runs for each."""

    def __init__(
        self, function: Callable[Parameters, Returned], make_session: Callable[[], _Session]
    ) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise RocprofpyError(
                "A generator does its work after the call has returned. Decorate the function that runs it."
            )
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._make_session = make_session
        self._session: _Session | None = None

    @property
    def result(self) -> "Result":
        """That of the latest call."""
        if not self._session:
            raise RocprofpyError("The function has no result, as it has not been called yet.")
        return self._session.result

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        work = functools.partial(self._function, *arguments, **keywords)
        if self._session and self._session._is_active:  # it calls itself
            return work()
        if inspect.iscoroutinefunction(self._function):
            return cast(Returned, self._await(work))
        session = self._session = self._make_session()
        for index in range(session.passes):
            with session._replaying(index):
                value = work()
        return value

    async def _await(self, work: Callable[[], Any]) -> Any:
        session = self._session = self._make_session()
        for index in range(session.passes):
            with session._replaying(index):
                value = await work()
        return value

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)
