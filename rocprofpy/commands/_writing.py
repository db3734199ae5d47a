"""Writes a profile as the output options ask, for `run` and `report` alike."""

import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all
from rocprofpy.run._options import OutputOptions

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from rocprofpy.results._profile import Profile

Writers = Mapping[str, "EntryPoint"]
STREAMS = ("stdout", "stderr")


@cache
def writers_for(formats: tuple[str, ...]) -> Writers:
    """The writers of these formats. Cached, since a search reads every installed package's metadata."""
    return find_writers(formats) if formats else {}


def renamed(profile: "Profile", output: OutputOptions) -> "Profile":
    """The profile with kernels named as -M, -T and --kernel-rename ask."""
    if not (output.mangled_kernels or output.truncate_kernels or output.kernel_rename):
        return profile
    from rocprofpy.results._renaming import rename_kernels

    return rename_kernels(
        profile,
        mangled=output.mangled_kernels,
        truncated=output.truncate_kernels,
        by_range=output.kernel_rename,
    )


def write_outputs(
    profile: "Profile", output: OutputOptions, prefix: Path, writers: Writers | None = None
) -> tuple[list[Path], list[str]]:
    """Returns the files that were written, and a sentence for each output that failed."""
    profile, files = renamed(profile, output), OutputFiles(prefix)
    failures = write_all(profile, writers or writers_for(output.formats), files)
    if output.stats or output.has_summary:
        try:
            _write_statistics(profile, output, files)
        except OSError as error:
            failures.append(f"The statistics could not be written: {error}")
    if output.rocprof_names:
        return [_with_rocprofs_name(path, prefix) for path in files.written], failures
    return files.written, failures


def _with_rocprofs_name(path: Path, prefix: Path) -> Path:
    from rocprofpy.run._destination import ROCPROF_ENDINGS

    ending = ROCPROF_ENDINGS.get(path.name.removeprefix(prefix.name))
    return path.replace(prefix.with_name(prefix.name + ending)) if ending else path


def _write_statistics(profile: "Profile", output: OutputOptions, files: OutputFiles) -> None:
    from rocprofpy.analysis._statistics import statistics
    from rocprofpy.output._stats import summary_text, write_stats

    tables = statistics(profile)
    if output.stats:
        write_stats(profile, tables, files)
    if not output.has_summary:
        return
    text = summary_text(
        profile,
        tables,
        whole=output.summary,
        per_domain=output.summary_per_domain,
        groups=output.summary_groups,
        unit=output.summary_unit,
    )
    if output.summary_file is None or output.summary_file in STREAMS:
        if stream := getattr(sys, output.summary_file or "stderr"):
            print(text, end="", file=stream, flush=True)
    else:
        with files.open(output.summary_file) as file:
            file.write(text.encode())
