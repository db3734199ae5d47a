"""A comparison as JSON, for scripts."""

import json
from typing import Any

from rocprofpy.analysis._comparison import Change, Comparison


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
    units = {name: own.unit for name, own in comparison.traits.items()}
    document = {"kernels": kernels, "new": comparison.new, "vanished": comparison.vanished, "units": units}
    return json.dumps(document, indent=2)


def _change(own: Change) -> dict[str, Any]:
    percent = (
        100 * (own.after - own.before) / abs(own.before) if own.before and own.after is not None else None
    )
    return {"before": own.before, "after": own.after, "change_percent": percent, "verdict": own.verdict}
