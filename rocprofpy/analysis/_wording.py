"""Numbers as they are shown to people. What is unknown is empty."""


def number(value: float | None) -> str:
    if value is None:
        return ""
    if abs(value) >= 1e13:
        return f"{value:.4e}"
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"


def change(before: float | None, after: float | None) -> str:
    if before is None or after is None or before == after:
        return ""
    if not before:
        return "from 0"
    percent = 100 * (after - before) / abs(before)
    return f"{percent:+,.1f}%" if 0.1 <= abs(percent) < 1e6 else f"{percent:+.2g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")
