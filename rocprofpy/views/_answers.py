"""The answer of a comparison as sentences: better or worse, for the program and for each kernel."""

from collections.abc import Iterator

from rocprofpy.analysis._comparison import Comparison, cost_text
from rocprofpy.analysis._outcome import Outcome
from rocprofpy.analysis._wording import duration, number, size

_WORDS = {"worse": "Worse", "better": "Better", "same": "The same", "unclear": "Unclear"}
_MOST_KERNELS = 20


def of_program(comparison: Comparison) -> str:
    outcome = comparison.outcomes.program
    if outcome.basis is None:
        return "No answer: the runs have neither real times nor, in common, the counters of --preset verdict."
    costs = _costs(outcome, per_launch=len(comparison.outcomes.kernels) == 1)
    return f"{_WORDS[outcome.direction]}: kernel {costs}."


def of_host(comparison: Comparison) -> str:
    """The figures of the whole program that differ, such as its copies."""
    parts = [
        f"{name} {' to '.join(map(size if name.endswith('bytes') else number, pair))}"
        for name, pair in comparison.program_figures.items()
        if pair[0] != pair[1]
    ]
    return f"Between the kernels: {', '.join(parts)}." if parts else ""


def of_kernels(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Each kernel whose cost may have changed, the greatest change first, with its answer."""
    kernels = comparison.outcomes.kernels
    differing = [name for name, own in kernels.items() if own.cost and own.direction != "same"]
    for name in sorted(differing, key=lambda name: weight(kernels[name]))[:_MOST_KERNELS]:
        yield name, _of_kernel(kernels[name])


def weight(outcome: Outcome) -> tuple[bool, float]:
    """A key that sorts certain changes first, and of those the largest."""
    is_certain = outcome.direction in ("worse", "better")
    return not is_certain, -abs(outcome.cost.rise_ns) if outcome.cost and outcome.direction != "same" else 0


def _of_kernel(outcome: Outcome) -> str:
    assert outcome.cost
    if not outcome.calls_before:
        return f"New: {outcome.basis} {duration(outcome.cost.after_ns)}."
    if not outcome.calls_after:
        return f"Vanished: {outcome.basis} {duration(outcome.cost.before_ns)}."
    text = f"{_WORDS[outcome.direction]}: {_costs(outcome, per_launch=True)}"
    if outcome.floor and outcome.floor.direction != "same":
        units = dict.fromkeys(filter(None, (outcome.unit_before, outcome.unit_after)))
        text += f", set by {' and now by '.join(units)}"
    before, after = outcome.workgroups_before, outcome.workgroups_after
    if before and after and before != after:
        text += f"; {before:,} to {after:,} workgroups"
    return f"{text}."


def _costs(outcome: Outcome, *, per_launch: bool) -> str:
    """The cost that the answer goes by, and the other one where it adds something."""
    assert outcome.basis
    bases = [outcome.basis]
    if outcome.time and outcome.floor and outcome.floor.direction != "same":
        bases = ["time", "floor"]
    return "; ".join(cost_text(outcome, basis, per_launch=per_launch) for basis in bases)
