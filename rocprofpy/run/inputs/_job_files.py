"""rocprofv3's input files: a list of jobs in YAML or JSON, keyed by its long options."""

import difflib
import re
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.run._tracing import SWITCHES
from rocprofpy.run.inputs._job import Filters, InputFile, Interval, Job, parse_iteration_ranges, split_names
from rocprofpy.textfiles._yaml_tree import Item, read_tree

_SWITCHES = (
    *(name for name in SWITCHES if name != "kernel_trace"),
    *("selected_regions", "kernel_rename", "summary", "summary_per_domain"),
)
_SUPPORTED = {
    *_SWITCHES,
    "collection_period",
    "collection_period_unit",
    "extra_counters",
    "kernel_exclude_regex",
    "kernel_include_regex",
    "kernel_iteration_range",
    "kernel_trace",
    "mangled_kernels",
    "output_directory",
    "output_file",
    "output_format",
    "pmc",
    "pmc_group_interval",
    "pmc_groups",
    "stats",
    "truncate_kernels",
}
# Going on without one of these would give other data than the author meant.
_REFUSED = re.compile(
    r"(hsa_image|hsa_finalizer|scratch|rccl|kokkos|rocdecode|rocjpeg|ompt|kfd)\w*_trace"
    r"|advanced_thread_trace|att|pc_sampling\w*|preload|pid"
)
# These only adjust presentation, or a feature that has its own switch.
_IGNORED = re.compile(
    r"(summary|perfetto|att)\w*|agent_index|disable_signal_handlers|group_by_queue"
    r"|log_level|minimum_output_data|output_config|suppress_marker_preload|rocm_root|benchmark_mode"
)
_TRUE = ("true", "yes", "on", "y", "t", "1")
_FALSE = ("false", "no", "off", "n", "f", "0", "")
_FORMAT_ALIASES = {"perfetto": "pftrace"}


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
    formats = [name.lower() for name in _words(fields.get("output_format"), "output_format")]
    job = Job(
        groups=tuple(names for names, _ in groups),
        filters=Filters(
            include_regex=_regex(fields, "kernel_include_regex"),
            exclude_regex=_regex(fields, "kernel_exclude_regex"),
            iterations=_iterations(fields.get("kernel_iteration_range")),
        ),
        kernel_trace=_switch(fields, "kernel_trace"),
        rotate_every=_rotation(fields, warnings),
        output_file=_text(fields, "output_file").strip() or None,
        output_directory=_text(fields, "output_directory").strip() or None,
        output_formats=tuple(dict.fromkeys(_FORMAT_ALIASES.get(name, name) for name in formats)),
        truncate_kernels=_switch(fields, "truncate_kernels"),
        mangled_kernels=_switch(fields, "mangled_kernels"),
        stats=_switch(fields, "stats"),
        switches=tuple(key for key in _SWITCHES if _switch(fields, key)),
        collection_period=_words(fields.get("collection_period"), "collection_period"),
        collection_period_unit=_text(fields, "collection_period_unit").strip().lower() or None,
        extra_counters=tuple(map(Path, _scalars(fields.get("extra_counters"), "extra_counters"))),
        group_origins=tuple(place for _, place in groups),
        key_origins={key: value.place for key, value in fields.items()},
    )
    if not job.groups and not job.kernel_trace and not SWITCHES.keys() & job.switches:
        warnings.append(
            f"{item.place}: this job names no counters and no trace. Add 'pmc' or 'kernel_trace'."
        )
    return job


def _reject_or_ignore(key: str, value: Item, warnings: list[str]) -> None:
    if not value.is_list and not value.is_mapping and value.text(key).lower() in _FALSE:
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
    if interval is None:
        return 1
    text = interval.text("pmc_group_interval").strip()
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise interval.error(f"pmc_group_interval must be a whole number from 1, not {text[:40]!r}.")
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
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise fields[key].error(
            f"{key} is not a regular expression: {error}. For any text, write .*"
        ) from None
    return pattern or None


def _switch(fields: dict[str, Item], key: str) -> bool:
    text = _text(fields, key).strip().lower()
    if text not in _TRUE and text not in _FALSE:
        raise fields[key].error(f"{key} must be true or false, not {text[:40]!r}.")
    return text in _TRUE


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
    return split_names(" ".join(_scalars(item, key)))
