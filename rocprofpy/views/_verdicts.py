"""Verdicts and findings as text, in any view."""

from collections.abc import Iterator, Sequence

from rocprofpy.analysis._report import Finding, Report, Row, Verdict

UNITS = {
    "valu": "vector ALU",
    "matrix": "matrix",
    "salu": "scalar ALU",
    "lds": "LDS",
    "l1": "L1",
    "l2": "L2",
    "memory": "memory",
    "address": "address unit",
    "compute_units": "CUs in use",
}
_OPENINGS = {
    "valu": "is limited by the vector ALU",
    "matrix": "is limited by the matrix cores",
    "salu": "is limited by the scalar ALU",
    "cache-path": "is limited by the path through the caches",
    "too-short": "is too short to fill the GPU",
    "too-little-work": "has too little work for the GPU",
}
_MISSING_NAMED = 4


def limit(verdict: Verdict) -> str:
    """Such as `memory 85%` or `too short`."""
    return _unit(verdict.limit, verdict.share_percent)


def next_limit(verdict: Verdict) -> str:
    return _unit(verdict.next_limit, verdict.next_share_percent)


def explanation(verdict: Verdict) -> str:
    """What follows a kernel's name, for a verdict that has a limit."""
    opening = _OPENINGS.get(verdict.limit or "", f"is limited by {_unit(verdict.limit, None)}")
    return f"{opening}: {verdict.evidence}." if verdict.evidence else f"{opening}."


def gain(finding: Finding, report: Report) -> str:
    if finding.gain_percent is None or finding.gain_percent < 0.5:
        return ""
    whole = "the floor" if not report.has_real_times else "kernel time" if finding.row else "the time"
    return f"saves up to {finding.gain_percent:.0f}% of {whole}"


def missing(row: Row) -> str:
    """What a row's results lack, as a list in a sentence."""
    return listed(row.verdict.missing)


def listed(names: Sequence[str]) -> str:
    if len(names) > _MISSING_NAMED + 1:
        names = [*names[:_MISSING_NAMED], f"{len(names) - _MISSING_NAMED} more counters"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def notes(report: Report) -> Iterator[str]:
    """Why rows have no verdict, and what the figures leave out."""
    places = [place for place, row in enumerate(report.groups, 1) if row.verdict.limit is None]
    if not report.counter_names:
        yield "No verdict without counters: `run --preset verdict` collects them."
    elif places:
        first = report.groups[places[0] - 1]
        which = (
            ""
            if len(places) == len(report.groups)
            else f" for #{places[0]}" + " and others" * bool(places[1:])
        )
        cause = (
            f"the results lack {missing(first)}"
            if first.verdict.missing
            else "it did no work that was counted"
        )
        remedy = " `run --preset verdict` has the counters." * any(
            own[0].isupper() for own in first.verdict.missing
        )
        yield f"No verdict{which}: {cause}.{remedy}"
    elif report.groups[0].verdict.missing:
        yield f"Verdicts are among the units that were counted. The results lack {missing(report.groups[0])}."


def packing_note(report: Report) -> str:
    kinds = {row.kernel.packed_operations for row in report.groups if row.kernel}
    if "uncounted" in kinds:
        return (
            "A packed instruction counts as one operation here, so FP16 and FP32 may be up to twice as many."
        )
    return "The share of packed instructions is estimated from the code." if "estimated" in kinds else ""


def _unit(name: str | None, share_percent: float | None) -> str:
    label = UNITS.get(name or "", (name or "").replace("-", " "))
    return label if share_percent is None else f"{label} {share_percent:.0f}%"
