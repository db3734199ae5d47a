"""A kernel's findings, each with the most of the program's time that mending it could save."""

from collections.abc import Iterable

from rocprofpy.analysis import _compute_rules, _memory_rules
from rocprofpy.analysis._report import Finding, Origin
from rocprofpy.analysis._waste import NOTABLE_SPEEDUP, JudgedKernel

_LEAST_GAIN_PERCENT = 1
_RULES = (
    _memory_rules.coalescing,
    _memory_rules.atomics,
    _memory_rules.uneven_channels,
    _memory_rules.lds_conflicts,
    _memory_rules.lds_unaligned,
    _memory_rules.scratch,
    _compute_rules.small_grid,
    _compute_rules.small_workgroup,
    _compute_rules.divergence,
    _compute_rules.stray_doubles,
    _compute_rules.low_occupancy,
)
# What a library's caller can change.
_LIBRARY_ADVICE = {
    "small-grid": "This is a library's kernel: batch the calls, or give each a larger problem.",
    "coalescing": "This is a library's kernel: pass it contiguous arrays, in the order that it reads them.",
    "l2-channels": "This is a library's kernel: pad the leading dimension, so that it is no power of two.",
}
_OTHER_LIBRARY_ADVICE = "This is a library's kernel: try its tuning options, or a newer release."


def findings_of(kernel: JudgedKernel, origin: Origin, row: int, cost_percent: float | None) -> list[Finding]:
    """`cost_percent` is the kernel's share of the program."""
    if origin == "runtime":
        return []
    findings = []
    for waste in filter(None, (rule(kernel) for rule in _RULES)):
        saved = None if waste.speedup is None else 1 - 1 / max(waste.speedup, 1)
        is_known = saved is not None and cost_percent is not None
        gain_percent = saved * cost_percent if saved is not None and cost_percent is not None else None
        # A gain that the floor cannot show is at most the kernel's whole share.
        most_percent = gain_percent if is_known and not waste.is_beyond_floor else cost_percent
        is_large = waste.is_beyond_floor or (is_known and (waste.speedup or 0) >= NOTABLE_SPEEDUP)
        findings.append(
            Finding(
                id=waste.id,
                title=waste.title,
                evidence=waste.evidence,
                numbers={name: value for name, value in waste.numbers.items() if value is not None},
                advice=waste.advice
                if origin == "user"
                else _LIBRARY_ADVICE.get(waste.id, _OTHER_LIBRARY_ADVICE),
                gain_ns=kernel.group.cost[0] * (saved or 0) if is_known else None,
                gain_percent=gain_percent,
                speedup=waste.speedup,
                is_serious=origin == "user" and is_large,
                is_minor=most_percent is not None and most_percent < _LEAST_GAIN_PERCENT,
                row=row,
                origin=origin,
            )
        )
    return ranked(findings)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """The user's own first, and the largest gain first. Unknown gains come last, in their order."""
    return sorted(findings, key=lambda own: (own.origin != "user", own.is_minor, -(own.gain_ns or 0)))
