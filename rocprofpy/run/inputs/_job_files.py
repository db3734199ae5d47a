"""rocprofv3's input files: a list of jobs in YAML or JSON, keyed by its long options."""

import difflib
import re
from pathlib import Path
from typing import Any

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words, truth
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.run._filters import Filters, Interval, parse_iteration_ranges
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run._sampling_options import SamplingOptions
from rocprofpy.run._switches import SWITCHES
from rocprofpy.run.inputs._job import InputFile, Job
from rocprofpy.textfiles._yaml_tree import Item, read_tree

_OUTPUT_SWITCHES = (
    *("stats", "summary", "summary_per_domain"),
    *("mangled_kernels", "truncate_kernels", "kernel_rename"),
)
_SUPPORTED = {
    *SWITCHES,
    *_OUTPUT_SWITCHES,
    "collection_period",
    "collection_period_unit",
    "extra_counters",
    "kernel_exclude_regex",
    "kernel_include_regex",
    "kernel_iteration_range",
    "output_directory",
    "output_file",
    "output_format",
    "pc_sampling",
    "pc_sampling_beta_enabled",
    "pc_sampling_interval",
    "pc_sampling_method",
    "pc_sampling_unit",
    "pmc",
    "pmc_group_interval",
    "pmc_groups",
    "selected_regions",
}
# Going on without one of these would give other data than the author meant.
_REFUSED = re.compile(
    r"(hsa_image|rocdecode|rocjpeg)\w*_trace"
    r"|advanced_thread_trace|att|preload|pid"
)
# These only adjust presentation, or a feature that has its own switch.
_IGNORED = re.compile(
    r"(summary|perfetto|att)\w*|agent_index|disable_signal_handlers|group_by_queue"
    r"|hsa_finalizer_trace|log_level|minimum_output_data|output_config|suppress_marker_preload|rocm_root|benchmark_mode"
)


def read_jobs(path: Path) -> InputFile:
    root = read_tree(path)
    top = _fields(root, "the file") if root.is_mapping else {}
    if "jobs" not in top or top["jobs"].is_empty:
        raise root.error("there are no jobs. The file needs a 'jobs' list, each with a key such as 'pmc'.")
    warnings = [
        f"{item.place}: '{key}' is ignored, because it is outside 'jobs'."
        for key, item in top.items()
        if key != "jobs"
    ]
    jobs = tuple(_job(item, warnings) for item in top["jobs"].elements("jobs"))
    return InputFile(jobs, tuple(warnings))


def _fields(item: Item, what: str) -> dict[str, Item]:
    fields: dict[str, Item] = {}
    for typed, value in item.fields(what).items():
        key = typed.strip().lower().replace("-", "_")
        if fields.setdefault(key, value) is not value:
            raise value.error(f"{key} is defined twice, here and on line {fields[key].line}. Remove one.")
    return fields


def _job(item: Item, warnings: list[str]) -> Job:
    fields = {key: value for key, value in _fields(item, "a job").items() if not value.is_empty}
    for key, value in fields.items():
        if key not in _SUPPORTED:
            _reject_or_ignore(key, value, warnings)
    groups = _groups(fields)
    formats = _words(fields.get("output_format"), "output_format")
    on: dict[str, Any] = {key: _switch(fields, key) for key in _OUTPUT_SWITCHES}
    job = Job(
        groups=tuple(names for names, _ in groups),
        filters=Filters(
            include_regex=_regex(fields, "kernel_include_regex"),
            exclude_regex=_regex(fields, "kernel_exclude_regex"),
            iterations=_iterations(fields.get("kernel_iteration_range")),
        ),
        rotate_every=_rotation(fields, warnings),
        traces=TraceOptions(
            switches=frozenset(key for key in SWITCHES if _switch(fields, key)),
            selected_regions=_switch(fields, "selected_regions"),
            periods=_words(fields.get("collection_period"), "collection_period"),
            period_unit=_text(fields, "collection_period_unit").strip().lower() or None,
        ),
        sampling=_sampling(fields),
        output=OutputOptions(formats)._replace(**on),
        directory=_text(fields, "output_directory").strip() or None,
        prefix=_text(fields, "output_file").strip() or None,
        extra_counters=tuple(map(Path, _scalars(fields.get("extra_counters"), "extra_counters"))),
        group_origins=tuple(place for _, place in groups),
        key_origins={key: value.place for key, value in fields.items()},
    )
    if not (job.groups or job.traces.switches or any(job.sampling)):
        warnings.append(
            f"{item.place}: this job names no counters and no trace. Add 'pmc' or 'kernel_trace'."
        )
    return job


def _reject_or_ignore(key: str, value: Item, warnings: list[str]) -> None:
    if not value.is_list and not value.is_mapping and truth(value.text(key)) is False:
        return
    if _REFUSED.fullmatch(key):
        raise value.error(f"'{key}' asks for a feature that rocprofpy lacks. Remove it or set it to false.")
    if not _IGNORED.fullmatch(key):
        nearest = difflib.get_close_matches(key[:100], _SUPPORTED, n=1)
        advice = f"Did you mean '{nearest[0]}'?" if nearest else f"Use {', '.join(sorted(_SUPPORTED))}."
        raise value.error(f"a job has no key {key[:100]!r}. {advice}")
    warnings.append(f"{value.place}: '{key}' is ignored, because rocprofpy has no such setting.")


def _groups(fields: dict[str, Item]) -> list[tuple[tuple[str, ...], str]]:
    """Each group's names and place. A list of lists under `pmc` is a pass for each."""
    if "pmc" in fields and "pmc_groups" in fields:
        raise fields["pmc_groups"].error("a job takes 'pmc' or 'pmc_groups', not both. Make it two jobs.")
    key = "pmc" if "pmc" in fields else "pmc_groups"
    if key not in fields:
        return []
    items = fields[key].elements(key)
    if key == "pmc" and not any(item.is_list for item in items):
        items = [fields[key]]
    return [(names, item.place) for item in items if (names := _words(item, key))]


def _rotation(fields: dict[str, Item], warnings: list[str]) -> int | None:
    interval = fields.get("pmc_group_interval")
    if "pmc_groups" not in fields:
        if interval is not None:
            warnings.append(f"{interval.place}: 'pmc_group_interval' is ignored without 'pmc_groups'.")
        return None
    return _whole_number(fields, "pmc_group_interval") or 1


def _sampling(fields: dict[str, Item]) -> SamplingOptions:
    return SamplingOptions(
        enabled=_switch(fields, "pc_sampling") or _switch(fields, "pc_sampling_beta_enabled"),
        method=_text(fields, "pc_sampling_method").strip() or None,
        unit=_text(fields, "pc_sampling_unit").strip() or None,
        interval=_whole_number(fields, "pc_sampling_interval"),
    )


def _whole_number(fields: dict[str, Item], key: str) -> int | None:
    if key not in fields:
        return None
    text = _text(fields, key).strip().removesuffix(".0")
    if not re.fullmatch(r"[1-9][0-9]{0,9}", text):
        raise fields[key].error(f"{key} must be a whole number from 1, not {text[:40]!r}.")
    return int(text)


def _iterations(item: Item | None) -> tuple[Interval, ...]:
    if item is None:
        return ()
    words = _scalars(item, "kernel_iteration_range")
    try:
        return parse_iteration_ranges(words)
    except RocprofpyError as error:
        raise item.error(f"kernel_iteration_range: {error}") from None


def _regex(fields: dict[str, Item], key: str) -> str | None:
    pattern = _text(fields, key)
    try:
        KernelFilter(pattern)
    except RocprofpyError as error:
        raise fields[key].error(f"{key}: {error}") from None
    return pattern or None


def _switch(fields: dict[str, Item], key: str) -> bool:
    text = _text(fields, key).strip() or "false"
    if (value := truth(text)) is None:
        raise fields[key].error(f"{key} must be true or false, not {text[:40]!r}.")
    return value


def _text(fields: dict[str, Item], key: str) -> str:
    return fields[key].text(key) if key in fields else ""


def _scalars(item: Item | None, key: str) -> list[str]:
    """The values of a list, however it nests, or the one value."""
    if item is None or item.is_empty:
        return []
    if not item.is_list:
        return [item.text(f"an entry of {key}")]
    return [text for element in item.elements(key) for text in _scalars(element, key)]


def _words(item: Item | None, key: str) -> tuple[str, ...]:
    return split_words(_scalars(item, key))
