"""The axes along which a counter has several samples, named and numbered as rocprofiler-sdk does."""

from collections.abc import Mapping

XCC = "DIMENSION_XCC"
AID = "DIMENSION_AID"
SHADER_ENGINE = "DIMENSION_SHADER_ENGINE"
AGENT = "DIMENSION_AGENT"
SHADER_ARRAY = "DIMENSION_SHADER_ARRAY"
WGP = "DIMENSION_WGP"
INSTANCE = "DIMENSION_INSTANCE"

DIMENSION_IDS = {XCC: 1, AID: 2, SHADER_ENGINE: 3, AGENT: 4, SHADER_ARRAY: 5, WGP: 6, INSTANCE: 7}

# Early SDK releases called the WGP axis DIMENSION_CU.
DIMENSION_ALIASES = {"DIMENSION_CU": WGP}

FROM_AQLPROFILE = {
    "XCD": XCC,
    "AID": AID,
    "SE": SHADER_ENGINE,
    "SA": SHADER_ARRAY,
    "CU": WGP,
    "WGP": WGP,
    "INSTANCE": INSTANCE,
}

_COUNTER_SHIFT = 48
_COUNTER_LIMIT = 1 << 16
_COORDINATE_BITS = 6
_COORDINATE_LIMIT = 1 << _COORDINATE_BITS


def encode_record_id(counter_id: int, coordinates: Mapping[str, int]) -> int:
    """The SDK's 64-bit id of one sample: the counter in the top 16 bits, then 6 bits a dimension."""
    if not 0 <= counter_id < _COUNTER_LIMIT:
        raise ValueError(f"counter id {counter_id} does not fit the 16 bits of a record id")
    record_id = counter_id << _COUNTER_SHIFT
    for dimension, index in coordinates.items():
        if not 0 <= index < _COORDINATE_LIMIT:
            raise ValueError(f"{dimension} index {index} does not fit the 6 bits of a record id")
        record_id |= index << _shift(dimension)
    return record_id


def _shift(dimension: str) -> int:
    return (DIMENSION_IDS[DIMENSION_ALIASES.get(dimension, dimension)] - 1) * _COORDINATE_BITS
