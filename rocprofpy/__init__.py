"""A profiler for AMD GPUs. Public are `range`, and the names in `__all__` here and in `rocprofpy.output`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocprofpy._errors import RocprofpyError

if TYPE_CHECKING:
    from rocprofpy.analysis._ranking import Trial
    from rocprofpy.analysis._report import Finding, GpuTimeline, Report, Row, Verdict
    from rocprofpy.api._diff import Diff, diff
    from rocprofpy.api._entry_points import active_session, count_device, enable, profile
    from rocprofpy.api._profiled_function import ProfiledFunction
    from rocprofpy.api._queries import Queue, agents, counters, kernels, queues
    from rocprofpy.api._ranges import range as range
    from rocprofpy.api._ranges import timestamp
    from rocprofpy.api._result import Result, load
    from rocprofpy.api._sessions import DeviceSession, Session
    from rocprofpy.api._sweep import Sweep, sweep
    from rocprofpy.results._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples

# Without `range`, which a star import would put in place of Python's own.
__all__ = [
    "Agent",
    "Batch",
    "Counter",
    "Counts",
    "DeviceSession",
    "Diff",
    "Finding",
    "GpuTimeline",
    "Process",
    "Profile",
    "ProfiledFunction",
    "Queue",
    "Report",
    "Result",
    "RocprofpyError",
    "Row",
    "Samples",
    "Session",
    "Sweep",
    "Trial",
    "Verdict",
    "active_session",
    "agents",
    "count_device",
    "counters",
    "diff",
    "enable",
    "kernels",
    "load",
    "profile",
    "queues",
    "sweep",
    "timestamp",
]

_MODULES = {
    "analysis._ranking": "Trial",
    "analysis._report": "Finding GpuTimeline Report Row Verdict",
    "api._diff": "Diff diff",
    "api._entry_points": "active_session count_device enable profile",
    "api._profiled_function": "ProfiledFunction",
    "api._queries": "Queue agents counters kernels queues",
    "api._ranges": "range timestamp",
    "api._result": "Result load",
    "api._sessions": "DeviceSession Session",
    "api._sweep": "Sweep sweep",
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
