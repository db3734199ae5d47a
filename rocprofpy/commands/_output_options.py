"""The options that say what is written, which `run` and `report` share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import WordList, combined, words_of
from rocprofpy.commands._completion import complete_formats
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._stats_choices import DOMAINS, TIME_UNITS
from rocprofpy.output._writers import find_writers, write_all

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from rocprofpy.results._profile import Profile

_STREAMS = ("stdout", "stderr")

output_options = combined(
    click.option(
        "-f",
        "--output-format",
        cls=WordList,
        multiple=True,
        shell_complete=complete_formats,
        metavar="FORMAT...",
        help="csv, csv-wide, csv-instances, csv-legacy, json, pftrace, rocpd, parquet, rdf, html "
        "or a plug-in's.",
    ),
    click.option("--stats", is_flag=True, help="Write calls and times by name to *_stats.csv."),
    click.option("-S", "--summary", is_flag=True, help="Print one table of calls and times."),
    click.option("-D", "--summary-per-domain", is_flag=True, help="Print such a table for each domain."),
    click.option(
        "--summary-groups",
        cls=WordList,
        multiple=True,
        metavar="REGEX...",
        help="Print one for the domains that each matches, such as 'KERNEL_DISPATCH|MEMORY_COPY'.",
    ),
    click.option(
        "--summary-output-file",
        metavar="NAME",
        help="stdout, stderr, or the NAME in PREFIX_NAME.txt.  [default: stderr]",
    ),
    click.option(
        "-u",
        "--summary-units",
        type=click.Choice(list(TIME_UNITS), case_sensitive=False),
        help="The unit of time in summaries.  [default: nsec]",
    ),
    click.option("-M", "--mangled-kernels", is_flag=True, help="Name kernels by their symbols."),
    click.option(
        "-T", "--truncate-kernels", is_flag=True, help="Name kernels without templates or parameters."
    ),
    click.option("--kernel-rename", is_flag=True, help="Name kernels by the ROCTx range around the launch."),
)


@dataclass(frozen=True)
class OutputRequest:
    writers: Mapping[str, "EntryPoint"]
    stats: bool = False
    summary: bool = False
    summary_per_domain: bool = False
    summary_groups: Sequence[str] = ()
    summary_file: str = "stderr"
    summary_unit: str = "nsec"
    mangled_kernels: bool = False
    truncate_kernels: bool = False
    kernel_rename: bool = False

    @property
    def has_summary(self) -> bool:
        return self.summary or self.summary_per_domain or bool(self.summary_groups)

    def named(self, profile: "Profile") -> "Profile":
        """With kernels named as -M, -T and --kernel-rename ask. `write_outputs` does this by itself."""
        if not (self.mangled_kernels or self.truncate_kernels or self.kernel_rename):
            return profile
        from rocprofpy.results._renaming import rename_kernels

        return rename_kernels(
            profile,
            mangled=self.mangled_kernels,
            truncated=self.truncate_kernels,
            by_range=self.kernel_rename,
        )


def read_output_options(options: dict[str, Any], default_formats: Sequence[str]) -> OutputRequest:
    """Refuses what is wrong now, so that no run is wasted."""
    formats = words_of(options["output_format"])
    if options["output_format"] and not formats:
        raise RocprofpyError("-f needs at least one format, such as csv.")
    groups = _summary_groups(options["summary_groups"])
    shapes_a_summary = options["summary_output_file"] is not None or options["summary_units"] is not None
    return OutputRequest(
        writers=find_writers(formats or default_formats),
        stats=options["stats"],
        summary=options["summary"] or (shapes_a_summary and not groups and not options["summary_per_domain"]),
        summary_per_domain=options["summary_per_domain"],
        summary_groups=groups,
        summary_file=_summary_file(options["summary_output_file"]),
        summary_unit=options["summary_units"] or "nsec",
        mangled_kernels=options["mangled_kernels"],
        truncate_kernels=options["truncate_kernels"],
        kernel_rename=options["kernel_rename"],
    )


def _summary_groups(given: Sequence[str]) -> list[str]:
    patterns = " ".join(given).split()
    if given and not patterns:
        raise RocprofpyError("--summary-groups needs a regular expression, such as '.*_API'.")
    for pattern in patterns:
        try:
            matches = any(re.fullmatch(pattern, domain) for domain in DOMAINS)
        except re.error as error:
            raise RocprofpyError(
                f"--summary-groups {pattern!r} is not a regular expression: {error}."
            ) from None
        if not matches:
            raise RocprofpyError(f"--summary-groups {pattern!r} matches none of {', '.join(DOMAINS)}.")
    return patterns


def _summary_file(name: str | None) -> str:
    if name is None or name.lower() in _STREAMS:
        return (name or "stderr").lower()
    if not name or "/" in name or name.startswith("."):
        raise RocprofpyError(
            f"--summary-output-file takes stdout, stderr or a plain name such as summary, not {name!r}. "
            "The file goes with the others, which -d and -o place."
        )
    return name.removesuffix(".txt") + ".txt"


def write_outputs(profile: "Profile", request: OutputRequest, prefix: Path) -> tuple[list[Path], list[str]]:
    """Returns the files that were written, and a sentence for each output that failed."""
    profile, files = request.named(profile), OutputFiles(prefix)
    failures = write_all(profile, request.writers, files)
    if request.stats or request.has_summary:
        try:
            _write_statistics(profile, request, files)
        except OSError as error:
            failures.append(f"The statistics could not be written: {error}")
    return files.written, failures


def _write_statistics(profile: "Profile", request: OutputRequest, files: OutputFiles) -> None:
    from rocprofpy.analysis._statistics import statistics
    from rocprofpy.output._stats import summary_text, write_stats

    tables = statistics(profile)
    if request.stats:
        write_stats(profile, tables, files)
    if not request.has_summary:
        return
    text = summary_text(
        profile,
        tables,
        whole=request.summary,
        per_domain=request.summary_per_domain,
        groups=request.summary_groups,
        unit=request.summary_unit,
    )
    if request.summary_file in _STREAMS:
        click.echo(text, nl=False, err=request.summary_file == "stderr")
    else:
        with files.open(request.summary_file) as file:
            file.write(text.encode())
