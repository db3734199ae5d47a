"""Reports and comparisons as JSON, for scripts."""

import json
from typing import Any

import msgspec

from rocprofpy.analysis._comparison import Change, Comparison
from rocprofpy.analysis._outcome import Outcome
from rocprofpy.analysis._report import Report


def report_json(report: Report) -> str:
    """The report's dump, in which each row's keys and kernel details are at the row's own level."""
    document = msgspec.to_builtins(report)
    document["groups"] = [_flat(**row) for row in document["groups"]]
    return json.dumps(document, indent=2)


def diff_json(comparison: Comparison) -> str:
    kernels = [
        {
            "kernel_name": match.name,
            "basis": "total" if match.on_totals else "mean",
            "grid_size": match.grid_size,
            "workgroup_size": match.workgroup_size,
            "metrics": {own.metric: _change(own) for own in match.changes},
        }
        for match in comparison.matches
    ]
    units = {name: own.unit for name, own in comparison.properties.items()}
    figures = {
        name: {"before": pair[0], "after": pair[1]} for name, pair in comparison.program_figures.items()
    }
    document = {
        "program": _outcome(comparison.outcomes.program) | {"figures": figures},
        "outcomes": [
            {"kernel_name": name} | _outcome(own) for name, own in comparison.outcomes.kernels.items()
        ],
        "kernels": kernels,
        "worse_lines": [
            {"kernel_name": name} | own._asdict()
            for name, lines in comparison.worse_lines.items()
            for own in lines
        ],
        "renamed": comparison.renamed,
        "new": comparison.new,
        "vanished": comparison.vanished,
        "units": units,
    }
    return json.dumps(document, indent=2)


def _flat(keys: dict[str, Any], kernel: dict[str, Any] | None, **rest: Any) -> dict[str, Any]:
    return keys | rest | (kernel or {})


def _outcome(own: Outcome) -> dict[str, Any]:
    costs = {"time": own.time, "floor": own.floor}
    return {"direction": own.direction, "basis": own.basis} | {
        name: cost and cost._asdict() | {"change_percent": cost.percent} for name, cost in costs.items()
    }


def _change(own: Change) -> dict[str, Any]:
    figures = {
        "before": own.before,
        "after": own.after,
        "change_percent": own.percent,
        "verdict": own.verdict,
    }
    return figures | {"is_estimate": True} if own.is_estimate else figures
