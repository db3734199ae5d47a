"""rocprof's text and XML input files. Both are lists of settings for one job."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import parse_indices, split_words
from rocprofpy.run._filters import Filters, parse_dispatch_range
from rocprofpy.run.inputs._job import InputFile, Job
from rocprofpy.textfiles._reading import read_text

_FILTER_KEYS = ("range", "gpu", "kernel")
_TRACE_KEYS = ("hip", "hsa", "kfd")
_XML_KEYS = {"name": "pmc", "range": "range", "gpu_index": "gpu", "kernel": "kernel"}


class _Setting(NamedTuple):
    key: str
    value: str
    place: str


def read_text_input(path: Path) -> InputFile:
    return _job_of(path, _text_settings(path))


def read_xml_input(path: Path) -> InputFile:
    return _job_of(path, _xml_settings(path))


def _text_settings(path: Path) -> Iterator[_Setting]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        content = line.partition("#")[0].strip()
        if not content:
            continue
        key, colon, value = content.partition(":")
        key = key.strip().lower()
        if not colon or key not in ("pmc", *_FILTER_KEYS, *_TRACE_KEYS):
            advice = "Start it with pmc:, range:, gpu: or kernel:, or with # to make it a comment."
            if content.startswith(("<", "{", "---", "jobs:")):
                advice = "If the file is XML, JSON or YAML, end its name in .xml, .json or .yaml."
            raise RocprofpyError(f"{path}:{number}: cannot read the line {content[:60]!r}. {advice}")
        yield _Setting(key, value.strip(), f"{path}:{number}")


def _xml_settings(path: Path) -> Iterator[_Setting]:
    from rocprofpy.textfiles._xml_dialect import read_document

    document = read_document(path)
    for _, line in document.includes:
        raise RocprofpyError(f"{path}:{line}: an input file cannot #include. Definitions go with -m or -E.")
    counters = []
    pending = list(reversed(document.tags))
    while pending:
        tag = pending.pop()
        place = f"{path}:{tag.line}"
        if tag.name == "trace":
            yield _Setting("trace", tag.attributes.get("name") or "trace", place)
        elif tag.name != "metric" and not tag.children:
            raise RocprofpyError(f"{place}: an input file holds <metric> tags, not <{tag.name}>.")
        for key, value in tag.attributes.items() if tag.name == "metric" else ():
            if key not in _XML_KEYS:
                raise RocprofpyError(
                    f"{place}: <metric> takes {', '.join(_XML_KEYS)} in an input file, not {key}. "
                    "Definitions go with -m or -E."
                )
            setting = _Setting(_XML_KEYS[key], value.strip(), place)
            if setting.key == "pmc":
                counters.append(setting)
            else:
                yield setting
        pending += reversed(tag.children)
    if counters:  # the whole file is one run of the application
        yield counters[0]._replace(value=" ".join(setting.value for setting in counters))


def _job_of(path: Path, settings: Iterable[_Setting]) -> InputFile:
    groups: list[tuple[str, ...]] = []
    origins: list[str] = []
    last: dict[str, _Setting] = {}
    filters = Filters()
    warnings: list[str] = []
    is_blank = True
    for setting in settings:
        is_blank = False
        if setting.key == "pmc":
            if names := split_words(setting.value):
                groups.append(names)
                origins.append(setting.place)
        elif setting.key in _FILTER_KEYS:
            earlier = last.get(setting.key)
            if earlier and earlier.value not in ("", setting.value):
                warnings.append(
                    f"{setting.place}: this '{setting.key}' replaces the one at {earlier.place}, "
                    "because a filter holds for the whole file."
                )
            last[setting.key] = setting
            filters = _with_filter(filters, setting, warnings)
        elif setting.value:
            warnings.append(
                f"{setting.place}: '{setting.key}' is ignored, because API functions cannot be chosen one by "
                "one. --hip-trace and --hsa-trace record them all."
            )
    if is_blank:
        raise RocprofpyError(f"{path} is empty, or holds only comments. Add a line such as 'pmc: SQ_WAVES'.")
    if not groups:
        warnings.append(f"{path} names no counters. Add a line such as 'pmc: SQ_WAVES' to collect some.")
    key_origins = {key: setting.place for key, setting in last.items()}
    job = Job(tuple(groups), filters, group_origins=tuple(origins), key_origins=key_origins)
    return InputFile((job,), tuple(warnings))


def _with_filter(filters: Filters, setting: _Setting, warnings: list[str]) -> Filters:
    key, value, place = setting
    if key == "kernel":
        return filters._replace(kernel_substrings=_kernel_names(value))
    if key == "gpu":
        return filters._replace(gpus=parse_indices(f"{place}: gpu", split_words(value)))
    start, _, end = (part.strip() for part in value.partition(":"))
    if start and start == end:
        warnings.append(f"{place}: the range {value!r} is empty to rocprof. It is taken as dispatch {start}.")
        value = start
    try:
        return filters._replace(dispatches=parse_dispatch_range(value))
    except RocprofpyError as error:
        raise RocprofpyError(f"{place}: {error}") from None


def _kernel_names(text: str) -> tuple[str, ...]:
    """The names in a list, which is not split inside quotes or the brackets of `gemm<float, 4>(int)`."""
    names: list[list[str]] = [[]]
    depth = 0
    for piece in re.findall(r'"[^"]*"|[^"\s,;<>()]+|.', text, re.DOTALL):
        depth = max(0, depth + (piece in ("<", "(")) - (piece in (">", ")")))
        if depth == 0 and (piece.isspace() or piece in (",", ";")):
            names.append([])
        else:
            names[-1].append(piece.strip('"'))
    return tuple(filter(None, map("".join, names)))
