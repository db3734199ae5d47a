"""Plans for sessions. A program may make thousands, so what does not depend on a file is kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._arguments import as_definitions
from rocprofpy.metrics._sources import Definitions
from rocprofpy.run._machine import Machine
from rocprofpy.run._pass_config import make_pass_config
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._presets import PRESETS
from rocprofpy.run._request import Request, make_request

if TYPE_CHECKING:
    from rocprofpy.metrics._definitions import Catalogue
    from rocprofpy.metrics._entries import Definition

_MOST_KEPT = 64
_WAYS: list[dict[str, Any]] = [{}, {"replay_mode": "kernel"}, {"rotate": True}]
_USUAL_CHOICES: list[dict[str, Any]] = [
    *({"pmc": [names]} for names in ("SQ_WAVES", "FETCH_SIZE", "WRITE_SIZE", "FETCH_SIZE WRITE_SIZE")),
    *({"presets": [preset], **way} for preset in PRESETS for way in _WAYS),
]


class _KeptDefinitions(Definitions):
    __slots__ = ()

    def load(self, architecture: str, stored: "Sequence[Definition] | None" = None) -> "Catalogue":
        return _catalogue(Definitions(*self), architecture)


_catalogue = lru_cache(_MOST_KEPT)(Definitions.load)


def _come_from_files(definitions: Definitions) -> bool:
    return bool(definitions.replacement or definitions.extras)


class Planner:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._plans: dict[str, Plan] = {}

    def plan(self, request: Request) -> Plan:
        if _come_from_files(request.definitions):
            return self._make(request)
        untraced = {**request._asdict(), "tracing": request.tracing.periods}  # the rest changes no pass
        if not (plan := self._plans.get(key := repr(untraced))):
            if len(self._plans) >= _MOST_KEPT:
                self._plans.clear()
            kept = _KeptDefinitions(*request.definitions)
            plan = self._plans[key] = self._make(request._replace(definitions=kept))
        return plan._replace(request=request)

    def usual_plans(self) -> Iterator[Plan]:
        """Those of the commonest counters and of each preset, as far as this machine has them."""
        for choice in _USUAL_CHOICES:
            with suppress(RocprofpyError):
                if _come_from_files(definitions := as_definitions(None, None, ())):
                    return
                yield self.plan(make_request(definitions=definitions, **choice))

    def _make(self, request: Request) -> Plan:
        machine = self._machine
        plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
        make_pass_config(plan, plan.passes[0], machine)  # refuses a bad filter now
        return plan
