"""rocprofpy kernels"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import say
from rocprofpy.commands._imports import quick_imports

if TYPE_CHECKING:
    from rocprofpy.analysis._kernel_resources import Kernel

_PROBLEMS_SHOWN = 5
_COLUMNS = {
    "Target": "architecture",
    "Calls": "calls",
    "VGPRs": "vgpr_count",
    "AGPRs": "agpr_count",
    "SGPRs": "sgpr_count",
    "LDS": "lds_bytes",
    "Scratch": "scratch_bytes",
    "V spills": "vgpr_spills",
    "S spills": "sgpr_spills",
    "Workgroup": "workgroup_size",
    "Waves/SIMD": "occupancy",
    "Limited by": "limiter",
    "Kernel": "name",
}
_TEXT_COLUMNS = ("architecture", "limiter", "name")


@click.command()
@click.argument("source", metavar="FILE|RUN", type=Path)
@click.option("--arch", metavar="ARCH", help="Only kernels that run on this architecture, such as gfx942.")
@click.option(
    "--workgroup-size",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Work out occupancy for this size.  [default: the run's commonest, or 256]",
)
@click.option("--all", "unused_too", is_flag=True, help="For a run, also kernels that it never launched.")
@click.option("--kernel", "pattern", metavar="REGEX", help="Only kernels whose name has a match.")
@click.option("--disassemble", is_flag=True, help="Also show their instructions, with their lines of source.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def kernels(
    source: Path,
    arch: str | None,
    workgroup_size: int | None,
    unused_too: bool,
    pattern: str | None,
    disassemble: bool,
    as_json: bool,
) -> None:
    """List kernels with their registers, LDS, scratch, spills and the occupancy that these allow.

    FILE is a code object, an offload bundle, or a program or library that holds some. RUN is a run's output.
    LDS is bytes for each workgroup, and scratch is bytes for each work-item.
    """
    with quick_imports():
        from rocprofpy.analysis._kernel_resources import describe, runs_on
        from rocprofpy.views.terminal._layout import show

    found = _matching(_find(source, unused_too), pattern, source)
    present = sorted({kernel.compiled.architecture or "an unknown GPU" for kernel in found})
    found = [kernel for kernel in found if not arch or runs_on(kernel, arch)]
    rows = [describe(kernel, workgroup_size, arch) for kernel in found]
    if not rows:
        raise RocprofpyError(f"{source} has no kernel for {arch}, only for {', '.join(present)}.")
    if disassemble:
        _show_instructions(source, found, rows, as_json)
    elif as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        show(_table(rows))


def _matching(found: list["Kernel"], pattern: str | None, source: Path) -> list["Kernel"]:
    from rocprofpy.binaries._kernel_filter import KernelFilter
    from rocprofpy.binaries._names import demangle

    if pattern is None:
        return found
    selects = KernelFilter(pattern).selects
    if chosen := [own for own in found if selects(demangle(own.compiled.symbol), own.compiled.symbol)]:
        return chosen
    raise RocprofpyError(f"No kernel of {source} matches {pattern!r}. Leave --kernel out to see them all.")


def _show_instructions(
    source: Path, found: list["Kernel"], rows: list[dict[str, Any]], as_json: bool
) -> None:
    from rocprofpy.analysis._kernel_listings import listings_of_file, listings_of_run
    from rocprofpy.views._disassembly import disassembly_lines, disassembly_rows
    from rocprofpy.views.terminal._layout import show

    listings = listings_of_file(source, found) if found[0].calls is None else listings_of_run(found)
    if not listings:
        raise RocprofpyError(
            f"{source} holds no machine code. Name the program, or a run of rocprofpy's own."
        )
    listed = [(row, listings.get(kernel)) for row, kernel in zip(rows, found, strict=True)]
    if as_json:
        click.echo(
            json.dumps(
                [row | {"instructions": own and disassembly_rows(own)} for row, own in listed], indent=2
            )
        )
    else:
        show(_table(rows))
        for row, own in listed:
            if own:
                show(disassembly_lines(f"{row['name']} for {row['architecture']}", own))
    for note in list(dict.fromkeys(note for own in listings.values() for note in own.notes))[
        :_PROBLEMS_SHOWN
    ]:
        say(note)


def _find(source: Path, unused_too: bool) -> list["Kernel"]:
    from rocprofpy._loading import load
    from rocprofpy.analysis._kernel_resources import Kernel, kernels_of_run
    from rocprofpy.binaries._code_objects import read_kernels
    from rocprofpy.importers._files import may_hold_results

    problems: list[str] = []
    if source.is_file() and not may_hold_results(source):
        found = [Kernel(compiled) for compiled in dict.fromkeys(read_kernels(source, problems))]
        advice = (
            "Give a code object, an offload bundle, a program or library with GPU code, or a run's folder."
        )
    else:
        profile = load([source])
        profile.require_dispatches()
        found = kernels_of_run(profile, problems, unused_too=unused_too or not profile.dispatch_count)
        advice = "The run neither loaded nor launched one."
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(f"In {source}, {problem}.")
    if len(problems) > _PROBLEMS_SHOWN:
        say(f"{len(problems) - _PROBLEMS_SHOWN} more cannot be read.")
    if not found:
        raise RocprofpyError(f"No AMD GPU kernel was found in {source}. {advice}")
    return found


def _table(rows: list[dict[str, Any]]) -> list[str]:
    """The lines of the listing. Names come last and whole, so that grep finds them."""
    from rocprofpy.views.terminal._layout import table

    columns = {title: key for title, key in _COLUMNS.items() if key != "calls" or rows[0][key] is not None}
    cells = []
    for row in rows:
        waves, mark = row["waves_per_simd"], row["code_mark"]
        shown = row | {
            "occupancy": None if waves is None else f"{waves:g} of {row['most_waves_per_simd']}",
            "limiter": ", ".join(row["limiters"]),
            "name": f"{row['name']} #{mark}" if mark else row["name"],
        }
        cells.append(["" if shown[key] is None else str(shown[key]) for key in columns.values()])
    alignments = "".join("<" if key in _TEXT_COLUMNS else ">" for key in columns.values())
    return table([list(columns), *cells], alignments, keep_empty=True)
