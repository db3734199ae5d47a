import pytest
from support.outputs import csv_column, csv_rows, json_processes, sql
from support.profiles import FILL, SAXPY, SYMBOLS, dispatch, full_profile, make_process, make_profile

from rocprofpy import RocprofpyError
from rocprofpy.output._writers import find_writers


def test_statistics(write):
    files = write(full_profile(), "--stats")
    assert files["kernel_stats.csv"].read_text().splitlines() == [
        '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"',
        f'"{SAXPY}",3,900,300.000000,90.00,100,500,200.000000',
        f'"{FILL}",1,100,100.000000,10.00,100,100,0.00000000e+00',
    ]
    assert [
        (row["Name"], row["Calls"], row["TotalDurationNs"]) for row in csv_rows(files["domain_stats.csv"])
    ] == [
        ("MARKER_API", "4", "6250"),
        ("KERNEL_DISPATCH", "4", "1000"),
        ("HIP_API", "5", "800"),
        ("MEMORY_COPY", "1", "200"),
        ("HSA_API", "2", "50"),
        ("MEMORY_ALLOCATION", "2", "20"),
    ]


def test_the_deviation_of_long_kernels_is_exact_and_unfinished_ones_do_not_count(write):
    hour = 3600 * 10**9
    rows = [dispatch(n, start_ns=0, end_ns=hour + n) for n in (1, 2, 3)] + [dispatch(4, end_ns=None)]
    (row,) = csv_rows(write(make_profile(make_process(rows)), "--stats")["kernel_stats.csv"])
    assert (row["Calls"], row["StdDev"]) == ("3", "1.000000")


@pytest.mark.parametrize(
    ("options", "titles", "rows"),
    [
        ("-S", ["SUMMARY"], 16),
        (
            "--summary-groups .*_COPY|KERNEL.* HIP_API",
            ["KERNEL_DISPATCH + MEMORY_COPY SUMMARY", "HIP_API SUMMARY"],
            8,
        ),
        (
            "-D",
            [
                f"{kind} SUMMARY"
                for kind in (
                    "HSA_API",
                    "HIP_API",
                    "MARKER_API",
                    "KERNEL_DISPATCH",
                    "MEMORY_COPY",
                    "MEMORY_ALLOCATION",
                )
            ],
            16,
        ),
    ],
)
def test_summaries_go_to_stderr(write, capsys, options, titles, rows):
    assert write(full_profile(), options) == {}
    lines = capsys.readouterr().err.splitlines()
    assert [line for line in lines if line.startswith("ROCPROFV3")] == [
        f"ROCPROFV3 {title}:" for title in titles
    ]
    assert sum(line.startswith("| ") for line in lines) == len(titles) + rows


def test_a_summary_in_other_units_on_stdout(write, capsys):
    write(full_profile(), "-u usec --summary-output-file stdout")
    row = next(line for line in capsys.readouterr().out.splitlines() if SAXPY in line)
    cells = [cell.strip() for cell in row.split("|")[2:-1]]
    assert cells == ["KERNEL_DISPATCH", "3", "0.9", "3.000e-01", "10.817308", "0.1", "0.5", "2.000e-01"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("-M", [SYMBOLS[FILL], SYMBOLS[SAXPY], SYMBOLS[SAXPY]]),
        ("-T", ["fill", "saxpy", "saxpy"]),
        ("-M -T", ["fill", "saxpy", "saxpy"]),
        ("--kernel-rename", [FILL, "step", SAXPY]),
        ("--kernel-rename -T", ["fill", "step", "saxpy"]),
    ],
)
def test_kernel_names(write, options, names):
    files = write(full_profile(), f"{options} --stats -f csv json rocpd")
    assert csv_column(files["kernel_trace.csv"], "Kernel_Name")[:3] == names
    assert set(csv_column(files["kernel_stats.csv"], "Name")) == set(names)

    # As in rocprofv3, these two keep the kernel's symbol and give the range beside it.
    (process,) = json_processes(files["results.json"])
    ranges = {entry["key"]: entry["value"] for entry in process["strings"]["correlation_id"]["external"]}
    assert names == [
        ranges.get(record["correlation_id"]["external"])
        or process["kernel_symbols"][record["dispatch_info"]["kernel_id"]]["formatted_kernel_name"]
        for record in process["buffer_records"]["kernel_dispatch"][:3]
    ]
    assert sql(files["results.db"], "select name, region from kernels limit 2") == [
        (names[0], ""),
        (names[2], "step"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-f", "ctf"], "no output format 'ctf'. Choose from csv, "),
        (["-f", ","], "at least one format"),
        (["--summary-groups", "("], "not a regular expression"),
        (["--summary-groups", "KERNELS"], "matches none of HSA_API"),
        (["--summary-output-file", "../x"], "a plain name"),
    ],
)
def test_wrong_options_are_refused(parse, words, message):
    with pytest.raises(RocprofpyError, match=message):
        parse(*words)


def test_formats_may_be_typed_in_any_way(parse):
    assert list(find_writers(parse("-f", "CSV,perfetto", "json", "-f", "csv").formats)) == [
        "csv",
        "pftrace",
        "json",
    ]
