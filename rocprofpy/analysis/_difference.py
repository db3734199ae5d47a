"""What `diff` says of two runs."""

from collections.abc import Sequence

from rocprofpy.analysis._comparison import Comparison, compare, incomparable
from rocprofpy.analysis._earlier_baselines import with_derived_costs
from rocprofpy.analysis._kernel_means import KernelMeans


def difference(
    before: KernelMeans, after: KernelMeans, names: Sequence[object]
) -> tuple[Comparison, list[str]]:
    """The comparison, and warnings about it, in which the two runs have these `names`."""
    warnings = []
    if reason := incomparable(before, after):
        warnings.append(f"{reason} Differences may be the GPUs' and not the program's.")
    for name, side in zip(names, (before, after), strict=True):
        if side.flaws:
            warnings.append(f"Totals may differ for no fault of the kernels: {name} {side.flaws[0]}")
    before, after = with_derived_costs(before, after.agent), with_derived_costs(after, before.agent)
    return compare(before, after, counts_must_match=False), warnings
