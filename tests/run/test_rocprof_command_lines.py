"""Command lines of rocprof and rocprofv2 run, and the first one's give its files."""

import csv

import click
import pytest

from rocprofpy import RocprofpyError
from rocprofpy.commands._parsing import Launcher
from rocprofpy.commands._request_options import request_options


@click.command(cls=Launcher)
@request_options
@click.argument("program", nargs=-1)
def parse(request, program):
    assert program == ("./app",)
    return request


def request_of(options):
    return parse.main([*options.split(), "./app"], standalone_mode=False)


def test_rocprofs_files_have_its_names_and_are_never_overwritten(profiler, system_runtime):
    program = [system_runtime.hip_program("hip_scenarios.hip"), "streams"]
    options = ["--stats", "--timestamp", "on", "--basenames", "on", "--hip-trace", "-o", "run.csv"]
    (profiler.folder / "run.csv").write_text("mine")
    assert profiler.command(*options, *program).status == 0
    assert (profiler.folder / "run.csv").read_text() == "mine"
    tables = {}
    for ending in ".csv", ".stats.csv", ".hip_stats.csv":
        with (profiler.folder / f"run-2{ending}").open() as file:
            tables[ending] = list(csv.DictReader(file))
    assert {row["KernelName"] for row in tables[".csv"]} == {row["Name"] for row in tables[".stats.csv"]}
    assert not any("(" in row["Name"] for row in tables[".stats.csv"])
    assert "hipLaunchKernel" in {row["Name"] for row in tables[".hip_stats.csv"]}


def test_an_option_of_the_first_rocprof_chooses_its_default_name(tmp_path):
    (tmp_path / "counters.txt").write_text("pmc: SQ_WAVES")
    assert request_of("--obj-tracking on -t /tmp").prefix == "results"
    request = request_of(f"--timestamp off --basenames off -i {tmp_path}/counters.txt")
    assert (request.prefix, request.output.formats) == ("counters", ("csv-legacy",))
    assert not request.output.truncate_kernels


def test_with_a_format_a_name_that_ends_in_csv_is_a_prefix():
    request = request_of("-f csv -o out.csv")
    assert (request.prefix, request.output.rocprof_names) == ("out.csv", False)


def test_rocprofv2s_options():
    request = request_of(
        "--hip-activity --roctx-trace --basenames -ns --plugin perfetto --output-file-name x"
    )
    assert request.tracing.kinds == ("hip_api", "marker_api", "memory_copy")
    assert (request.output.formats, request.prefix) == (("pftrace",), "x")
    assert (request.tracing.kernels, request.output.truncate_kernels, request.serialize) == (
        True,
        True,
        False,
    )


def test_a_trace_period_repeats_at_its_rate():
    periods = request_of("--trace-period 1s:10ms:30ms").tracing.periods
    assert periods == ((10**9, 10**7, 1), (2 * 10**7, 10**7, 0))


@pytest.mark.parametrize("options", ["--trace-start off", "--plugin ctf", "--trace-period 1:2:3"])
def test_what_has_no_equivalent_is_refused(options):
    with pytest.raises(RocprofpyError, match=options.split()[0]):
        request_of(options)


@pytest.mark.parametrize(
    ("option", "listed"),
    [("--list-basic", {"TCC_HIT"}), ("--list-derived", {"TCC_HIT_sum"}), ("--list-counters", None)],
)
def test_the_listings(cli, option, listed):
    lines = cli(option, "--arch", "gfx90a", "TCC_HIT").stdout.splitlines()
    assert {line.split()[0] for line in lines if line[0] != " "} == (listed or {"TCC_HIT", "TCC_HIT_sum"})
