"""The options that say what is written, which `run` and `report` share."""

from collections.abc import Sequence

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import compile_pattern, required_words
from rocprofpy.commands._completion import complete_formats
from rocprofpy.commands._parsing import WordList, bundled
from rocprofpy.commands._writing import STREAMS, writers_for
from rocprofpy.output._stats_choices import DOMAINS, TIME_UNITS
from rocprofpy.run._options import OutputOptions


def _read_options(
    output_format: Sequence[str],
    stats: bool,
    summary: bool,
    summary_per_domain: bool,
    summary_groups: Sequence[str],
    summary_output_file: str | None,
    summary_units: str | None,
    mangled_kernels: bool,
    truncate_kernels: bool,
    kernel_rename: bool,
) -> OutputOptions:
    """Checks the options now, so that no run is wasted."""
    formats = required_words("-f", output_format, "format, such as csv")
    writers_for(formats)
    groups = _summary_groups(summary_groups)
    shapes_a_summary = summary_output_file is not None or summary_units is not None
    return OutputOptions(
        formats=formats,
        stats=stats,
        summary=summary or (shapes_a_summary and not groups and not summary_per_domain),
        summary_per_domain=summary_per_domain,
        summary_groups=groups,
        summary_file=_summary_file(summary_output_file),
        summary_unit=summary_units or "nsec",
        mangled_kernels=mangled_kernels,
        truncate_kernels=truncate_kernels,
        kernel_rename=kernel_rename,
    )


output_options = bundled(
    "output",
    _read_options,
    click.option(
        "-f",
        "--output-format",
        cls=WordList,
        shell_complete=complete_formats,
        metavar="FORMAT...",
        help="csv, csv-wide, csv-instances, csv-legacy, json, pftrace, rocpd, parquet, rdf, html, "
        "speedscope, otf2 or a plug-in's.",
    ),
    click.option("--stats", is_flag=True, help="Write calls and times by name to *_stats.csv."),
    click.option("-S", "--summary", is_flag=True, help="Print one table of calls and times."),
    click.option("-D", "--summary-per-domain", is_flag=True, help="Print such a table for each domain."),
    click.option(
        "--summary-groups",
        cls=WordList,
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


def as_words(output: OutputOptions) -> list[str]:
    """The options that would write the same files."""
    switches = ("stats", "mangled_kernels", "truncate_kernels", "kernel_rename")
    words = ["--" + name.replace("_", "-") for name in switches if getattr(output, name)]
    if output.has_summary and output.summary_file not in (None, *STREAMS):
        words += ["--summary-output-file", str(output.summary_file), "-u", output.summary_unit]
        words += ["-S"] if output.summary else []
        words += ["-D"] if output.summary_per_domain else []
        words += ["--summary-groups", *output.summary_groups] if output.summary_groups else []
    return [*words, "-f", *output.formats]


def _summary_groups(given: Sequence[str]) -> tuple[str, ...]:
    patterns = tuple(" ".join(given).split())
    if given and not patterns:
        raise RocprofpyError("--summary-groups needs a regular expression, such as '.*_API'.")
    for pattern in patterns:
        if not any(map(compile_pattern("--summary-groups", pattern).fullmatch, DOMAINS)):
            raise RocprofpyError(f"--summary-groups {pattern!r} matches none of {', '.join(DOMAINS)}.")
    return patterns


def _summary_file(name: str | None) -> str | None:
    if name is None or name.lower() in STREAMS:
        return name and name.lower()
    if not name or "/" in name or name.startswith("."):
        raise RocprofpyError(
            f"--summary-output-file takes stdout, stderr or a plain name such as summary, not {name!r}. "
            "The file goes with the others, which -d and -o place."
        )
    return name.removesuffix(".txt") + ".txt"
