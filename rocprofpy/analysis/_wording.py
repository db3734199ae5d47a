"""Numbers as they are shown to people. What is unknown is empty."""

from collections.abc import Mapping


def number(value: float | None) -> str:
    if value is None:
        return ""
    if abs(value) >= 1e13:
        return f"{value:.4e}"
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"


def duration(nanoseconds: float | None) -> str:
    return _scaled(nanoseconds, {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1})


def size(byte_count: float | None) -> str:
    return _scaled(byte_count, {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1})


def change(percent: float | None) -> str:
    """The change between two known values that differ, which has no percentage if the first is 0."""
    if percent is None:
        return "from 0"
    return f"{percent:+,.1f}%" if 0.1 <= abs(percent) < 1e6 else f"{percent:+.2g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def _scaled(value: float | None, units: Mapping[str, float]) -> str:
    if value is None:
        return ""
    unit, scale = next((pair for pair in units.items() if abs(value) >= pair[1]), list(units.items())[-1])
    return f"{value / scale:,.{1 if scale > 1 else 0}f} {unit}"
