"""What the user asked of PC sampling, before any GPU is known."""

from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._pc_sampling import UNITS

_METHOD_OF_UNIT = {unit: method for method, unit in UNITS.items()}


class SamplingOptions(NamedTuple):
    """Any of them turns sampling on. What is left out is chosen for the GPU."""

    enabled: bool = False
    method: str | None = None
    unit: str | None = None
    interval: int | None = None


def checked_sampling(options: SamplingOptions) -> SamplingOptions | None:
    """The options with the method that a unit implies, or None if nothing is to be sampled."""
    if options == SamplingOptions():
        return None
    method, unit = ((word or "").strip().lower().replace("-", "_") for word in (options.method, options.unit))
    if method and method not in UNITS:
        raise RocprofpyError(f"--pc-sampling-method is {' or '.join(UNITS)}, not {options.method!r}.")
    if unit and unit not in _METHOD_OF_UNIT:
        raise RocprofpyError(
            f"No GPU samples by {options.unit!r}. --pc-sampling-unit is time, in microseconds, or cycles."
        )
    if method and unit and UNITS[method] != unit:
        raise RocprofpyError(f"{method} sampling goes by {UNITS[method]}, so change --pc-sampling-unit.")
    method = method or _METHOD_OF_UNIT.get(unit, "")
    if options.interval is not None and options.interval < 1:
        raise RocprofpyError(f"--pc-sampling-interval is a whole number from 1, not {options.interval}.")
    if options.interval and not method:
        raise RocprofpyError("--pc-sampling-interval needs its unit. Add --pc-sampling-unit time or cycles.")
    return SamplingOptions(True, method or None, UNITS.get(method), options.interval)
