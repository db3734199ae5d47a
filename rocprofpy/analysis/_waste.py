"""What a rule for findings is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._report import Verdict

NOTABLE_SPEEDUP = 1.1


class Waste(NamedTuple):
    id: str
    title: str
    evidence: str
    numbers: Mapping[str, float | None]
    advice: str
    speedup: float | None  # the most that mending it gives
    is_beyond_floor: bool = False  # it costs latency, so it is serious even where the floor stays


@dataclass(frozen=True)
class JudgedKernel:
    group: DispatchGroup
    verdict: Verdict
    has_real_times: bool

    @cached_property
    def floors(self) -> Mapping[str, float]:
        return self.group.by_unit("floor")

    @property
    def floor_ns(self) -> float:
        """0 without counts."""
        return max(self.floors.values(), default=0)

    @property
    def cost_ns(self) -> float | None:
        """Of one dispatch."""
        return self.group.mean(DURATION) if self.has_real_times else self.group.floor_ns

    def speedup(self, **remaining: float) -> float | None:
        """The floor, over the floor with only these parts of some units' work left."""
        if not any(map(self.floors.get, remaining)):
            return None
        mended = max(own * min(remaining.get(unit, 1), 1) for unit, own in self.floors.items())
        return self.floor_ns / mended if mended else None
