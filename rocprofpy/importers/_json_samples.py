"""The PC samples in rocprofv3's results.json, and ours."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import polars as pl

from rocprofpy.gpus._pc_sampling import HARDWARE_IDS
from rocprofpy.importers._json_shapes import Int63, JsonObject, UInt32
from rocprofpy.importers._pc_samples import TYPES
from rocprofpy.results._pc_samples import PIPES

_Byte = Annotated[int, msgspec.Meta(ge=0, le=255)] | None
_Unsigned = Annotated[int, msgspec.Meta(ge=0)] | None
_SPELLINGS = {"workgroup_id": "workgroup_id "}
_STATES = {"pipes_issuing": "issue", "pipes_stalled": "stall"}


def _shape(name: str, /, **fields: Any) -> Any:
    """An object whose keys may all be missing."""
    declared = [
        (key, kind, msgspec.field(default_factory=kind) if _is_object(kind) else None)
        for key, kind in fields.items()
    ]
    return msgspec.defstruct(name, declared, bases=(JsonObject,), rename=_SPELLINGS)


def _is_object(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, JsonObject)


_Record = _shape(
    "_Record",
    hw_id=_shape("_Ids", **dict.fromkeys(("chiplet", *HARDWARE_IDS), _Byte)),
    pc=_shape("_Address", code_object_id=UInt32 | None, code_object_offset=_Unsigned),
    exec_mask=_Unsigned,
    timestamp=Int63 | None,
    dispatch_id=Int63 | None,
    corr_id=_shape("_Correlation", internal=Int63 | None),
    wrkgrp_id=_shape("_Workgroup", **dict.fromkeys("xyz", UInt32 | None)),
    wave_in_grp=_Byte,
    wave_issued=_Byte,
    inst_type=str | None,
    wave_cnt=_Byte,
    snapshot=_shape(
        "_Snapshot",
        stall_reason=str | None,
        dual_issue_valu=_Byte,
        **{f"arb_state_{state}_{pipe}": _Byte for state in _STATES.values() for pipe in PIPES},
    ),
)
JsonSample = _shape("JsonSample", record=_Record, inst_index=int | None)

_KEYS = {
    "time_ns": "timestamp",
    "exec_mask": "exec_mask",
    "dispatch_id": "dispatch_id",
    "correlation_id": "corr_id.internal",
    "code_object_id": "pc.code_object_id",
    "offset": "pc.code_object_offset",
    "wave_in_group": "wave_in_grp",
    **{f"workgroup_{axis}": f"wrkgrp_id.{axis}" for axis in "xyz"},
    **{name: f"hw_id.{name}" for name in ("chiplet", *HARDWARE_IDS)},
}
_STOCHASTIC_KEYS = {
    "issued": "wave_issued",
    "instruction_type": "inst_type",
    "stall_reason": "snapshot.stall_reason",
    "wave_count": "wave_cnt",
    "dual_issue": "snapshot.dual_issue_valu",
}


def sample_table(
    samples: Sequence[Any], instructions: Sequence[str], comments: Sequence[str], *, is_stochastic: bool
) -> pl.DataFrame:
    records = [sample.record for sample in samples]

    def column(name: str, key: str) -> pl.Series:
        return pl.Series(name, list(map(attrgetter(key), records)), TYPES[name], strict=False)

    keys = _KEYS | (_STOCHASTIC_KEYS if is_stochastic else {})
    table = pl.DataFrame([column(name, key) for name, key in keys.items()])
    for name, state in _STATES.items() if is_stochastic else ():
        bits = [
            column(name, f"snapshot.arb_state_{state}_{pipe}") % 2 * 2**bit for bit, pipe in enumerate(PIPES)
        ]
        table = table.with_columns(sum(bits[1:], bits[0]).cast(TYPES[name]))
    indices = [sample.inst_index if sample.inst_index not in (None, -1) else None for sample in samples]
    count = min(len(instructions), len(comments))
    if any(index is not None and not 0 <= index < count for index in set(indices)):
        raise msgspec.ValidationError("an instruction of its PC samples is not among its strings")
    rows = pl.Series(indices, dtype=pl.UInt32)
    return table.with_columns(
        instruction=pl.Series(instructions, dtype=pl.Categorical).gather(rows),
        comment=pl.Series(comments, dtype=pl.Categorical).gather(rows),
    )


def with_kernel_names(
    samples: pl.DataFrame, entries: Sequence[tuple[int | None, int, str | None]]
) -> pl.DataFrame:
    """Names samples by the kernels that start before them. An entry is a code object, offset and name."""
    schema = {name: TYPES[name] for name in ("code_object_id", "offset")} | {"kernel_name": pl.Categorical()}
    kernels = pl.DataFrame(entries, schema, orient="row", strict=False).drop_nulls().sort("offset")
    places = samples.select("code_object_id", "offset").drop_nulls().unique().sort("offset")
    names = places.join_asof(kernels, on="offset", by="code_object_id", check_sortedness=False)
    return samples.join(names, ["code_object_id", "offset"], "left", maintain_order="left")
