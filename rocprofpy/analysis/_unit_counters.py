"""The counters that measure the work of each unit."""

import re

_COUNTERS_OF_UNITS = {
    "valu": "SQ_INSTS_VALU",
    "matrix": r"SQ_INSTS_VALU_MFMA_MOPS_\w+",
    "salu": "SQ_INSTS_SALU",
    "lds": r"SQC?_LDS_\w+",
    "l1": r"TCP_TOTAL_CACHE_ACCESSES\w*",
    "l2": r"TCC_REQ\w*|(TCC|GL2C)_(HIT|MISS)\w*",  # a Radeon counts requests only as hits and misses
    "memory": "FETCH_SIZE|WRITE_SIZE",
    "issue": "SQ_INSTS",
}


def measures(counter: str, unit: str | None) -> bool:
    return bool(re.fullmatch(_COUNTERS_OF_UNITS.get(unit or "", ""), counter))
