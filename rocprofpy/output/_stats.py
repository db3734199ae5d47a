"""rocprofv3's statistics: the *_stats.csv files, and the summaries in text."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from rocprofpy.analysis._statistics import KERNELS, ranked, totals
from rocprofpy.output._csv import write_descriptions
from rocprofpy.output._csv_text import quoted
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._stats_choices import DOMAINS, TIME_UNITS
from rocprofpy.results._profile import Profile
from rocprofpy.textfiles._printable import printable

Statistics = dict[str, pl.DataFrame]

_HEADER = ("Name", "Calls", "TotalDurationNs", "AverageNs", "Percentage", "MinNs", "MaxNs", "StdDev")
_FIGURES = ("calls", "total_ns", "mean_ns", "percent", "min_ns", "max_ns", pl.col("variance").sqrt())
_WIDEST_ALIGNED_NAME = 200  # or one long template would pad every row to its width


def write_stats(profile: Profile, statistics: Statistics, files: OutputFiles) -> None:
    write_descriptions(profile, files)
    for kind, table in statistics.items():
        if kind != KERNELS or profile.kernel_trace or len(table):
            _write_csv(table, files, "kernel_stats.csv" if kind == KERNELS else f"{kind}_stats.csv")
    by_domain = totals({kind.upper(): table for kind, table in statistics.items()})
    _write_csv(by_domain, files, "domain_stats.csv")


def _write_csv(table: pl.DataFrame, files: OutputFiles, kind: str) -> None:
    rows = table.select(pl.col("name").fill_null(""), *_FIGURES).iter_rows()
    with files.open(kind) as file:
        file.write((",".join(map(quoted, _HEADER)) + "\n").encode())
        for name, calls, total, mean, percent, least, most, deviation in rows:
            figures = f"{calls},{total},{_real(mean)},{_percent(percent)},{least},{most},{_real(deviation)}"
            file.write(f"{quoted(name)},{figures}\n".encode())


def _real(value: float) -> str:
    return f"{value:.6f}" if value > 0.01 else f"{value:.8e}"


def _percent(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if value >= 1 else f"{value:.4f}" if value > 0.01 else f"{value:.3e}"


def summary_text(
    profile: Profile,
    statistics: Statistics,
    *,
    whole: bool,
    per_domain: bool,
    groups: Sequence[str],
    unit: str,
) -> str:
    tables = {
        domain: statistics[domain.lower()].with_columns(domain=pl.lit(domain))
        for domain in DOMAINS
        if len(statistics.get(domain.lower(), ()))
    }
    chosen = [[domain] for domain in tables if per_domain]
    chosen += [[domain for domain in tables if re.fullmatch(pattern, domain)] for pattern in groups]
    sections = [(f"{' + '.join(domains)} SUMMARY", domains) for domains in chosen]
    if whole:
        sections.append(("SUMMARY", list(tables)))
    lines = []
    for title, domains in sections:
        if domains:
            table = ranked(pl.concat(tables[domain] for domain in domains))
            lines += ["", f"ROCPROFV3 {title}:", "", *_summary_rows(table, unit), ""]
    lines = lines or ["There is nothing to summarize."]
    lines.append(f"Device: {profile.device}. Results: {'partial' if profile.partial else 'complete'}.")
    return "\n".join(lines) + "\n"


def _summary_rows(table: pl.DataFrame, unit: str) -> Iterator[str]:
    names = [printable(name or "") for name in table["name"]]
    name_width = min(max(40, *map(len, names)), _WIDEST_ALIGNED_NAME)
    widths = (name_width, max(12, *map(len, table["domain"])), 15, 15, 15, 13, 15, 15, 15)
    headings = (
        f"NAME,DOMAIN,CALLS,DURATION ({unit}),AVERAGE ({unit}),PERCENT (INC),MIN ({unit}),MAX ({unit}),STDDEV"
    )

    def row(cells: Sequence[object], alignments: str) -> str:
        columns = zip(cells, alignments, widths, strict=True)
        return "| " + " | ".join(f"{cell:{align}{width}}" for cell, align, width in columns) + " |"

    yield row(headings.split(","), "^" * len(widths))
    yield "|" + "|".join("-" * (width + 2) for width in widths) + "|"
    scale = TIME_UNITS[unit]
    for name, figures in zip(names, table.select("domain", *_FIGURES).iter_rows(), strict=True):
        domain, calls, total, mean, percent, least, most, deviation = figures
        total, least, most = (time / scale if scale > 1 else time for time in (total, least, most))
        share = "" if percent is None else f"{percent:f}"
        cells = (
            name,
            domain,
            calls,
            total,
            f"{mean / scale:.3e}",
            share,
            least,
            most,
            f"{deviation / scale:.3e}",
        )
        yield row(cells, "<<>>>>>>>")
