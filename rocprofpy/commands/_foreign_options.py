"""Options of rocprofv3 and rocprof that we lack, each refused by name with what to do instead."""

_NO_SUCH_TRACE = "`rocprofpy run --help` lists what can be traced."
_NO_THREAD_TRACE = "rocprofpy has no thread trace. --pc-sampling finds the hot instructions."
LISTING_OPTIONS = ("-L", "--list-avail", "--list-basic", "--list-derived", "--list-counters")
PID_OPTIONS = ("-p", "--pid", "--attach")

_BY_NAME = {
    **dict.fromkeys(LISTING_OPTIONS, "Put it first, or use `rocprofpy list-counters`."),
    **dict.fromkeys((*PID_OPTIONS, "--attach-duration-msec"), "Use `rocprofpy attach PID`."),
    "--attachable": "It is an option of `rocprofpy run`, which takes --device virtual too.",
    "--minimum-output-data": "Files are always written.",
    "--output-config": "The capture's capture.json holds the configuration.",
    "--advanced-thread-trace": _NO_THREAD_TRACE,
    **dict.fromkeys(
        ("--spm", "--spm-beta-enabled", "--spm-sample-interval", "--spm-sample-interval-unit"),
        "--device-pmc reads counters over time, as often as every 100 microseconds.",
    ),
    "--verbose": "Name the base counters that you want in --pmc.",
    "--merge-traces": "Use `rocprofpy report` on the folder that holds the runs.",
    "--echo": "Use --dry-run.",
    "--suppress-marker-preload": "ROCTx is replaced only where markers are asked for.",
    "--rocm-root": "Set ROCM_PATH.",
    "-tp": "Use --collection-period.",
    **dict.fromkeys(
        ("--benchmark-mode", "--readlink", "--realpath", "--sdk-soversion", "--sdk-version", "--roc-sys"),
        "It adjusts a part of AMD's tool that rocprofpy does not have. Leave it out.",
    ),
}


def advice_for(option: str) -> str | None:
    if option.startswith("--att") and option not in _BY_NAME:
        return _NO_THREAD_TRACE
    return _BY_NAME.get(option) or (_NO_SUCH_TRACE if option.endswith("-trace") else None)
