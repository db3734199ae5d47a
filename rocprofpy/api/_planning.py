"""Plans for sessions. A program may make thousands, so what does not depend on a file is kept."""

from functools import lru_cache
from typing import TYPE_CHECKING

from rocprofpy.metrics._sources import Definitions
from rocprofpy.run._machine import Machine
from rocprofpy.run._pass_config import make_pass_config
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._request import Request

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rocprofpy.metrics._definitions import Catalogue
    from rocprofpy.metrics._entries import Definition

_MOST_KEPT = 64


class _KeptDefinitions(Definitions):
    __slots__ = ()

    def load(self, architecture: str, stored: "Sequence[Definition] | None" = None) -> "Catalogue":
        return _catalogue(Definitions(*self), architecture)


_catalogue = lru_cache(_MOST_KEPT)(Definitions.load)


class Planner:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._plans: dict[str, Plan] = {}

    def plan(self, request: Request) -> Plan:
        if request.definitions.replacement or request.definitions.extras:
            return self._make(request)
        if not (plan := self._plans.get(key := repr(request))):
            if len(self._plans) >= _MOST_KEPT:
                self._plans.clear()
            kept = _KeptDefinitions(*request.definitions)
            plan = self._make(request._replace(definitions=kept))._replace(request=request)
            self._plans[key] = plan
        return plan

    def _make(self, request: Request) -> Plan:
        machine = self._machine
        plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
        make_pass_config(plan, plan.passes[0], machine)  # refuses a bad filter now
        return plan
