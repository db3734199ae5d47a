"""A profiler for AMD GPUs. Public are `range`, and the names in `__all__` here and in `rocprofpy.output`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocprofpy._errors import RocprofpyError

if TYPE_CHECKING:
    from rocprofpy.api._probe_client import enable
    from rocprofpy.api._queries import Queue, agents, counters, kernels, queues
    from rocprofpy.api._ranges import range as range
    from rocprofpy.api._ranges import timestamp
    from rocprofpy.api._result import Result, load
    from rocprofpy.api._sessions import DeviceSession, Session, count_device, profile
    from rocprofpy.results._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples

# Without `range`, which a star import would put in place of Python's own.
__all__ = [
    "Agent",
    "Batch",
    "Counter",
    "Counts",
    "DeviceSession",
    "Process",
    "Profile",
    "Queue",
    "Result",
    "RocprofpyError",
    "Samples",
    "Session",
    "agents",
    "count_device",
    "counters",
    "enable",
    "kernels",
    "load",
    "profile",
    "queues",
    "timestamp",
]

_MODULES = {
    "api._probe_client": "enable",
    "api._queries": "Queue agents counters kernels queues",
    "api._ranges": "range timestamp",
    "api._result": "Result load",
    "api._sessions": "DeviceSession Session count_device profile",
    "results._profile": "Agent Batch Counter Counts Process Profile Samples",
}


def __getattr__(name: str) -> Any:
    """The tables need polars, which takes longer to import than most commands take to run."""
    for module, names in _MODULES.items():
        if name in names.split():
            value = globals()[name] = getattr(import_module(f"rocprofpy.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "range"]
