"""Options of rocprofv3 and rocprof that we lack, each refused by name with what to do instead."""

_NO_SUCH_TRACE = "rocprofpy traces kernels, HIP and HSA calls, markers, copies and allocations."
_NO_SAMPLING = "rocprofpy has no PC sampling or thread trace."
_LIST = "Use `rocprofpy list-counters`."

_BY_NAME = {
    "-L": _LIST,
    "--list-avail": _LIST,
    "--list-basic": _LIST,
    "--list-derived": _LIST,
    "--list-counters": _LIST,
    "-p": "rocprofpy has to start the program itself.",
    "--attach": "rocprofpy has to start the program itself.",
    "--pid": "rocprofpy has to start the program itself.",
    "--minimum-output-data": "Files are always written.",
    "--output-config": "The capture's capture.json holds the configuration.",
    "--replay-mode": "Use --rotate for a program that cannot be run again.",
    "--kernel-replay-beta-enabled": "Use --rotate for a program that cannot be run again.",
    "--advanced-thread-trace": _NO_SAMPLING,
    "--basenames": "Use -T.",
    "--timestamp": "Times are always recorded.",
    "--obj-tracking": "Code objects are always recorded.",
    "--parallel-kernels": "Use --no-serialize.",
    "--roctx-trace": "Use --marker-trace.",
    "--roctx-rename": "Use --kernel-rename.",
    "--trace-start": "Use --selected-regions.",
    "--trace-period": "Use --collection-period.",
    "--flush-rate": "Records reach the capture as they are made.",
    "--hip-api": "Use --hip-trace.",
    "--hip-activity": "Use --kernel-trace --memory-copy-trace.",
    "--hsa-api": "Use --hsa-trace.",
    "--plugin": "Use -f.",
    "--verbose": "Name the base counters that you want in --pmc.",
    "--cmd-qts": "Arguments reach the program exactly as given.",
    "-t": "Set TMPDIR.",
    "--hsa-activity": "Use --memory-copy-trace.",
    "--output-file-name": "Use -o.",
    "--merge-traces": "Use `rocprofpy report` on the folder that holds the runs.",
    "--echo": "Use --dry-run.",
    "--suppress-marker-preload": "ROCTx is replaced only where markers are asked for.",
    "--rocm-root": "Set ROCM_PATH.",
    **dict.fromkeys(("--no-serialization", "-ns"), "Use --no-serialize."),
    **dict.fromkeys(("--flush-interval", "-fi"), "Records reach the capture as they are made."),
    "-tp": "Use --collection-period.",
    **dict.fromkeys(
        (
            *("--benchmark-mode", "--readlink", "--realpath", "--sdk-soversion", "--sdk-version"),
            *("--ctx-limit", "--ctx-wait", "--heartbeat", "--tool-version", "--plugin-version"),
            *("--disable-json-data-flows", "--roc-sys"),
        ),
        "It adjusts a part of AMD's tool that rocprofpy does not have. Leave it out.",
    ),
}


def advice_for(option: str) -> str | None:
    if option.startswith(("--pc-sampling", "--att")) and option not in _BY_NAME:
        return _NO_SAMPLING
    return _BY_NAME.get(option) or (_NO_SUCH_TRACE if option.endswith("-trace") else None)
