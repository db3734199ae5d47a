"""What a summary can be asked for. Apart from the summaries, so that options are checked without polars."""

DOMAINS = ("HSA_API", "HIP_API", "MARKER_API", "KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION")
TIME_UNITS = {"sec": 10**9, "msec": 10**6, "usec": 10**3, "nsec": 1}
