"""Numbers as they are shown to people. What is unknown is empty."""


def number(value: float | None) -> str:
    if value is None:
        return ""
    if abs(value) >= 1e13:
        return f"{value:.4e}"
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"


def change(percent: float | None) -> str:
    """The change between two known values that differ, which has no percentage if the first is 0."""
    if percent is None:
        return "from 0"
    return f"{percent:+,.1f}%" if 0.1 <= abs(percent) < 1e6 else f"{percent:+.2g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")
