"""What a summary can be asked for. Apart from the summaries, so that options are checked without polars."""

from rocprofpy.results._record_kinds import RECORD_KINDS

# rocprofv3's order, and then any further kinds.
_FIRST_DOMAINS = ("HSA_API", "HIP_API", "MARKER_API", "KERNEL_DISPATCH")
DOMAINS = tuple(dict.fromkeys([*_FIRST_DOMAINS, *(kind.stats_domain for kind in RECORD_KINDS.values())]))
TIME_UNITS = {"sec": 10**9, "msec": 10**6, "usec": 10**3, "nsec": 1}
