"""The rows of a report as JSON, for scripts."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rocprofpy.analysis._findings import findings
from rocprofpy.analysis._groups import Group, grouping_keys, ranked_groups
from rocprofpy.analysis._metric_properties import Traits, traits_of
from rocprofpy.analysis._summary import RESOURCES, summarize
from rocprofpy.results._profile import Profile


def groups_json(profile: Profile, groupings: Sequence[str], most: int | None) -> str:
    groups: list[Group] = []
    if profile.dispatch_count:
        summary = summarize(profile, ranges="range" in groupings, quantities=True, spreads=True)
        groups, _ = ranked_groups(summary, grouping_keys(groupings), most)
    traits = traits_of(profile)
    document = {
        "device": profile.device,
        "partial": profile.partial,
        "warnings": list(profile.warnings),
        "units": {name: own.unit for name, own in traits.items()},
        "groups": [_group(group, traits) for group in groups],
    }
    return json.dumps(document, indent=2)


def _group(group: Group, traits: Mapping[str, Traits]) -> dict[str, Any]:
    described = {
        **group.keys,
        "calls": group.calls,
        "time_percent": group.share,
        "means": {name: group.means.get(name) for name in traits},
        "totals": {name: group.totals.get(name) for name, own in traits.items() if own.adds_up},
    }
    if "kernel_name" not in group.keys:
        return described
    return described | {
        **{size: [group.launch[f"{size}_{axis}"] for axis in "xyz"] for size in ("grid", "workgroup")},
        **{name: group.launch[name] for name in RESOURCES},
        "occupancy": group.occupancy
        and group.occupancy._asdict() | {"limiter": next(iter(group.occupancy.limiters), None)},
        "findings": [{"title": kind.title, "evidence": cases[0][1]} for kind, cases in findings([group])],
    }
