"""A profiler for AMD GPUs. The names in `__all__`, here and in `rocprofpy.output`, are the public ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocprofpy._errors import RocprofpyError

if TYPE_CHECKING:
    from rocprofpy.capture._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples

__all__ = ["Agent", "Batch", "Counter", "Counts", "Process", "Profile", "RocprofpyError", "Samples"]


def __getattr__(name: str) -> Any:
    """The tables need polars, which takes longer to import than most commands take to run."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("rocprofpy.capture._profile"), name)
