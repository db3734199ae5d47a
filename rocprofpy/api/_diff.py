"""Two results side by side."""

import warnings
from dataclasses import dataclass, fields
from pathlib import Path

from rocprofpy._loading import Location, load
from rocprofpy.analysis._baselines import is_baseline, read_baseline
from rocprofpy.analysis._comparison import Comparison
from rocprofpy.analysis._difference import difference
from rocprofpy.analysis._kernel_means import KernelMeans, kernel_means
from rocprofpy.analysis._outcome import Direction
from rocprofpy.api._display import plain_text
from rocprofpy.results._profile import Profile
from rocprofpy.views._json import diff_json
from rocprofpy.views._markdown import diff_markdown
from rocprofpy.views.terminal._comparisons import diff_lines
from rocprofpy.views.terminal._layout import terminal_width


@dataclass(frozen=True, repr=False)
class Diff(Comparison):
    """What `rocprofpy diff` says, which is how it prints."""

    @property
    def direction(self) -> Direction:
        """Whether the whole program is better, worse or the same."""
        return self.outcomes.program.direction

    def text(self, *, everything: bool = False) -> str:
        return plain_text(diff_lines(self, terminal_width(), everything=everything))

    def markdown(self, *, everything: bool = False) -> str:
        return diff_markdown(self, everything=everything)

    def json(self) -> str:
        return diff_json(self)

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


def diff(before: Profile | Location, after: Profile | Location) -> Diff:
    """Compares two results, or anything that `rocprofpy diff` reads."""
    comparison, doubts = difference(_means(before), _means(after), ("`before`", "`after`"))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return Diff(**{own.name: getattr(comparison, own.name) for own in fields(comparison)})


def _means(side: Profile | Location) -> KernelMeans:
    if isinstance(side, Profile):
        return kernel_means(side)
    return read_baseline(Path(side)) if is_baseline(Path(side)) else kernel_means(load(side))
