"""The lines of source that a finding is about."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from rocprofpy.analysis._kernel_lines import KernelLines, LineKey, added
from rocprofpy.analysis._memory_rules import NARROW_LOOKUPS, WIDE_LOOKUPS
from rocprofpy.analysis._report import Finding, FindingLine
from rocprofpy.binaries._kept_code import KeptCode
from rocprofpy.binaries._listings import Listing
from rocprofpy.results._instruction_counts import SAMPLES
from rocprofpy.results._source_lines import CountedInstruction

_MOST_LINES = 3
_LEAST_PERCENT = 10
_WIDE_ACCESS = re.compile(r"\w+_(dwordx\d|b64|b96|b128)\b")
# Each counts every execution of the instructions that it counts at all.
_EXECUTIONS = ("SQ_INSTS", "SQ_INSTS_VMEM", "TA_TOTAL_WAVEFRONTS", "SQ_INSTS_LDS", "SQ_INSTS_VALU")


class _Counts(NamedTuple):
    """An instruction's counts, under the names of hardware counters."""

    of_instruction: CountedInstruction
    collected: Sequence[str]
    wave_size: int

    def sum_of(self, *counters: str) -> float | None:
        """None unless one of them was collected."""
        spellings = (
            next((own for own in (name, f"{name}_sum") if own in self.collected), None) for name in counters
        )
        names = list(filter(None, spellings))
        return sum(self.of_instruction.counts.get(name, 0) for name in names) if names else None

    @property
    def executions(self) -> float:
        return max(self.sum_of(name) or 0 for name in _EXECUTIONS)


def _excess_lookups(counts: _Counts) -> float | None:
    lookups = counts.sum_of("TCP_TOTAL_CACHE_ACCESSES")
    needed = (
        WIDE_LOOKUPS if _WIDE_ACCESS.match(counts.of_instruction.instruction.text or "") else NARROW_LOOKUPS
    )
    return lookups and max(lookups - needed * counts.executions, 0)


def _idle_lanes(counts: _Counts) -> float | None:
    cycles, active = counts.sum_of("SQ_ACTIVE_INST_VALU"), counts.sum_of("SQ_THREAD_CYCLES_VALU")
    return None if cycles is None or active is None else counts.wave_size * cycles - active


class _Blame(NamedTuple):
    """How a kind of waste shows: in counts, or else in the instructions that can cause it."""

    instructions: str | None
    their_name: str = ""
    measures: Mapping[str, Callable[[_Counts], float | None]] = {}  # by name; the first that is known is used


_LDS = r"ds_(read|write|load|store|add|sub|inc|dec|min|max|and|or|xor|cmpst|wrxchg)", "LDS accesses"
_MEMORY = r"(global|flat|buffer)_(load|store|atomic)", "memory accesses"
_ATOMIC_REQUESTS = "TCP_TCC_ATOMIC_WITH_RET_REQ", "TCP_TCC_ATOMIC_WITHOUT_RET_REQ"
_BLAMES = {
    "lds-conflicts": _Blame(
        *_LDS, {"conflict cycles": lambda own: own.sum_of("SQ_LDS_BANK_CONFLICT", "SQC_LDS_BANK_CONFLICT")}
    ),
    "lds-unaligned": _Blame(*_LDS, {"unaligned cycles": lambda own: own.sum_of("SQ_LDS_UNALIGNED_STALL")}),
    "coalescing": _Blame(
        *_MEMORY,
        {
            "excess L1 lookups": _excess_lookups,
            "L1 lookups": lambda own: own.sum_of("TCP_TOTAL_CACHE_ACCESSES"),
        },
    ),
    "l2-channels": _Blame(
        *_MEMORY, {"L2 requests": lambda own: own.sum_of("TCP_TCC_READ_REQ", "TCP_TCC_WRITE_REQ")}
    ),
    "atomics": _Blame(
        "(global|flat|buffer)_atomic",
        "atomics",
        {"atomic requests": lambda own: own.sum_of(*_ATOMIC_REQUESTS)},
    ),
    "divergence": _Blame(None, measures={"idle lanes": _idle_lanes}),
    "scratch": _Blame(r"scratch_|buffer_(load|store)\w+ \S+ \S+ s\[0:3\]", "scratch accesses"),
    "fp64": _Blame(r"v_\w+_f64", "FP64 instructions"),
}


class KernelSite(NamedTuple):
    """What is known of where a kernel's code and counts are."""

    code: KeptCode | None
    listing: Listing | None
    lines: KernelLines | None
    collected: Sequence[str]  # the counters that there are by instruction
    wave_size: int


def with_lines(finding: Finding, site: KernelSite) -> Finding:
    """With the lines that have most of its waste, or else that can cause it, or else the kernel's first."""
    blame = _BLAMES.get(finding.id, _Blame(None))
    for name, weights in _measured(blame, site):
        if lines := _heaviest(weights):
            return structs.replace(finding, lines=lines, lines_have=name)
    if not (site.code and site.listing and site.listing.head):
        return finding
    listed = site.listing.instructions if site.listing.is_disassembled else []
    suspects = (own for own in listed if own.file and _is_suspect(own.text, blame))
    places = sorted({(own.file or "", own.line or 0) for own in suspects})
    if site.lines and SAMPLES in site.collected:  # which say where to look first, but not what is wasted
        samples = {place: added(own).get(SAMPLES, 0) for place, own in site.lines.by_line.items()}
        places = sorted(places, key=lambda own: -samples.get(own, 0))[:_MOST_LINES]
    if 0 < len(places) <= _MOST_LINES:
        lines = [_line(site.code, place, None) for place in places]
        return structs.replace(finding, lines=lines, lines_have=blame.their_name)
    return structs.replace(finding, lines=[_line(site.code, site.listing.head, None)])


def is_counted(finding: Finding) -> bool:
    """Whether counts by line would say more of it."""
    return finding.id in _BLAMES


def _is_suspect(text: str | None, blame: _Blame) -> bool:
    return bool(text and blame.instructions and re.match(blame.instructions, text))


def _measured(
    blame: _Blame, site: KernelSite
) -> Iterator[tuple[str, list[tuple[CountedInstruction, float]]]]:
    counts = [
        _Counts(own, site.collected, site.wave_size)
        for own in (site.lines.instructions if site.lines else ())
    ]
    for name, measure in blame.measures.items():
        yield name, [(own.of_instruction, measure(own) or 0) for own in counts]
    suspects = [own for own in counts if _is_suspect(own.of_instruction.instruction.text, blame)]
    yield blame.their_name, [(own.of_instruction, own.executions) for own in suspects]


def _heaviest(weights: Sequence[tuple[CountedInstruction, float]]) -> list[FindingLine]:
    """Without line tables, each instruction stands for itself."""
    sums: dict[tuple[object, ...], tuple[CountedInstruction, float]] = {}
    for own, weight in weights:
        key = own.instruction[2:4] if own.instruction.file else (own.function, own.instruction)
        sums[key] = own, sums.get(key, (own, 0))[1] + weight
    total = sum(weight for _, weight in sums.values())
    lines: list[FindingLine] = []
    for own, weight in sorted(sums.values(), key=lambda pair: -pair[1])[:_MOST_LINES] if total > 0 else ():
        percent = 100 * weight / total
        if percent < _LEAST_PERCENT and (lines or not own.instruction.file):
            break
        if own.instruction.file:
            lines.append(_line(own.code, (own.instruction.file, own.instruction.line), percent))
        else:
            lines.append(FindingLine(None, None, own.instruction.text, percent, offset=own.offset))
    return lines


def _line(code: KeptCode | None, place: LineKey, percent: float | None) -> FindingLine:
    source = code.sources.get(place[0] or "") if code else None
    text = code.text_of(*place) if code else None
    return FindingLine(*place, text, percent, source.repository_path if source else None)
