"""rocprofpy run"""

from typing import Any

import click

from rocprofpy.commands._common import (
    definition_options,
    device_option,
    program_argument,
)
from rocprofpy.commands._completion import complete_counters, complete_presets
from rocprofpy.commands._output_options import output_options
from rocprofpy.commands._parsing import Launcher, WordList, combined

_NARROWER_TRACES = ("--hip-runtime-trace", "--hip-compiler-trace", "--hsa-core-trace", "--hsa-amd-trace")
_ALWAYS_SO = ("--disable-signal-handlers", "--group-by-queue")  # rocprofv3's, for what we do anyway
_NEEDLESS = (  # rocprofv3's, each with a value that changes no result
    *("--log-level", "--perfetto-backend", "--perfetto-buffer-fill-policy"),
    *("--perfetto-buffer-size", "--perfetto-shmem-size-hint"),
)


@click.command(cls=Launcher, options_metavar="[OPTIONS] --")
@click.option(
    "--pmc",
    cls=WordList,
    shell_complete=complete_counters,
    multiple=True,
    metavar="NAME...",
    help="Counters and metrics, any number.",
)
@click.option(
    "--preset",
    cls=WordList,
    shell_complete=complete_presets,
    multiple=True,
    metavar="NAME...",
    help="The counters for a question: instructions, memory, lds, roofline or full.",
)
@click.option(
    "--device-pmc",
    cls=WordList,
    shell_complete=complete_counters,
    multiple=True,
    metavar="NAME...",
    help="Counters to read over time for the whole GPU, without serializing kernels.",
)
@click.option("--interval", metavar="TIME", help="How often --device-pmc is read.  [default: 10ms]")
@click.option("--kernel-trace", is_flag=True, help="Trace kernels. The default when nothing else is named.")
@click.option("--hip-trace", is_flag=True, help="Trace HIP calls.")
@click.option("--hsa-trace", is_flag=True, help="Trace HSA calls.")
@click.option("--marker-trace", is_flag=True, help="Trace ROCTx marks and ranges, and obey its pauses.")
@click.option("--memory-copy-trace", is_flag=True, help="Trace copies.")
@click.option("--memory-allocation-trace", is_flag=True, help="Trace allocations.")
@click.option("-r", "--runtime-trace", is_flag=True, help="All of these but HSA calls.")
@click.option("-s", "--sys-trace", is_flag=True, help="All of these.")
@combined(*(click.option(name, is_flag=True, hidden=True) for name in _NARROWER_TRACES + _ALWAYS_SO))
@combined(*(click.option(name, hidden=True) for name in _NEEDLESS))
@click.option("-A", "--agent-index", type=click.Choice(["relative"]), hidden=True)
@click.option("--preload", cls=WordList, multiple=True, hidden=True)
@click.option("--selected-regions", is_flag=True, help="Collect nothing until roctxProfilerResume.")
@click.option(
    "-P",
    "--collection-period",
    cls=WordList,
    multiple=True,
    metavar="DELAY:LENGTH:REPEATS...",
    help="Collect only during these periods. 0 repeats is for ever.",
)
@click.option(
    "--collection-period-unit", metavar="UNIT", help="hour, min, sec, msec, usec or nsec.  [default: sec]"
)
@click.option(
    "-i",
    "--input",
    "input_file",
    type=click.Path(),
    metavar="FILE",
    help="A rocprof or rocprofv3 input file.",
)
@click.option(
    "-d", "--output-directory", type=click.Path(), metavar="DIR", help="Where to write.  [default: .]"
)
@click.option(
    "-o", "--output-file", metavar="PREFIX", help="How file names start.  [default: %hostname%/%pid%]"
)
@output_options
@device_option
@definition_options
@click.option("--kernel-include-regex", metavar="REGEX", help="Count only kernels whose names match.")
@click.option("--kernel-exclude-regex", metavar="REGEX", help="Do not count kernels whose names match.")
@click.option(
    "--kernel-iteration-range",
    cls=WordList,
    multiple=True,
    metavar="RANGE...",
    help="Count only these launches of each kernel, from 1, such as [1-2] 5.",
)
@click.option(
    "--dispatch-range", metavar="FIRST:END", help="Count only these dispatches, from 0, END left out."
)
@click.option(
    "--gpu", cls=WordList, multiple=True, metavar="INDEX...", help="Count only on these GPUs, from 0."
)
@click.option("--single-pass", is_flag=True, help="Refuse counters that need the program to run again.")
@click.option("--rotate", is_flag=True, help="Run once, and give each kernel's launches the groups in turn.")
@click.option(
    "--no-serialize", is_flag=True, help="Let counted kernels overlap. Those that do get no counts."
)
@click.option(
    "--require-kernels", is_flag=True, help="Exit with 1 if the program succeeds but no kernel is seen."
)
@click.option("--dry-run", is_flag=True, help="Print the passes and run nothing.")
@click.option("--arch", metavar="ARCH", help="With --dry-run: plan for this GPU, such as gfx942.")
@click.option("--json", "as_json", is_flag=True, help="With --dry-run: print JSON.")
@program_argument
def run(command: tuple[str, ...], **options: Any) -> None:
    """Profile a program.

    Its arguments, input, output and exit status pass through. Our own messages go to stderr.
    """
    from rocprofpy.commands._dry_run import print_plan
    from rocprofpy.commands._request import read_request
    from rocprofpy.commands._run_action import profile_program

    request = read_request(options)
    if options["dry_run"]:
        print_plan(request, options["arch"], options["as_json"])
    else:
        raise SystemExit(profile_program(command, request))
