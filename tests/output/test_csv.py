import pytest
from support.outputs import csv_column, csv_rows
from support.profiles import FILL, SAXPY, dispatch, full_profile, make_process, make_profile


@pytest.fixture(scope="module")
def files(write):
    return write(full_profile(), "-f csv csv-wide csv-instances csv-legacy")


def lines(path):
    return path.read_bytes().decode().split("\n")[:-1]


def test_kernel_trace(files):
    header, _, second, *others = lines(files["kernel_trace.csv"])
    assert header.replace('"', "") == (
        "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,"
        "Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,"
        "Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z"
    )
    assert (
        second
        == f'"KERNEL_DISPATCH","Agent 1",2,1,100,2,2,"{SAXPY}",14,2000,2100,512,0,4,4,16,256,1,1,1024,1,1'
    )
    assert len(others) == 2


def test_counters_are_summed_and_unknown_ones_are_empty(files):
    rows = csv_rows(files["counter_collection.csv"])
    assert [(row["Dispatch_Id"], row["Counter_Name"], row["Counter_Value"]) for row in rows] == [
        ("1", "SQ_WAVES", "16.000000"),
        ("1", "Ratio", "2.50000000e-01"),
        ("2", "SQ_WAVES", "16.000000"),
        ("2", "Ratio", "1.500000"),
        ("4", "SQ_WAVES", "3.000000"),
        ("4", "Ratio", ""),
    ]


@pytest.mark.parametrize(
    ("value", "text", "legacy"),
    [
        (0.0, "0.00000000e+00", "0"),
        (-2.0, "-2.000000", "-2.0000000000"),
        (2.0**60, "1152921504606846976.000000", "1152921504606846976.0000000000"),
        (float("inf"), "", ""),
    ],
)
def test_extreme_values(write, value, text, legacy):
    files = write(make_profile(make_process([dispatch(1)], {"C": [[value]]})), "-f csv csv-legacy")
    assert csv_column(files["counter_collection.csv"], "Counter_Value") == [text]
    assert csv_column(files["results.csv"], "C") == [legacy]


@pytest.mark.parametrize(
    ("kind", "position", "line"),
    [
        (
            "hip_api",
            0,
            '"Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"',
        ),
        ("hip_api", 5, '"HIP_RUNTIME_API_EXT","hipGraphLaunch",100,100,15,2800,2900'),
        ("hsa_api", 1, '"HSA_CORE_API","hsa_signal_create",100,100,21,310,320'),
        ("marker_api", 2, '"MARKER_CORE_RANGE_API","begin",100,100,32,60,60'),
        ("memory_copy", 1, '"MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE",0,"Agent 0","Agent 1",12,400,600'),
        (
            "memory_allocation",
            1,
            '"MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 1",4096,"0x00007f0000001000",11,110,120',
        ),
        (
            "memory_allocation",
            2,
            '"MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE",,0,"0x00007f0000001000",16,4600,4610',
        ),
    ],
)
def test_traces(files, kind, position, line):
    assert lines(files[f"{kind}_trace.csv"])[position] == line


def test_wide_files(files):
    rows = csv_rows(files["counters_wide.csv"])
    assert [(row["Kernel_Name"], row["SQ_WAVES"], row["Ratio"]) for row in rows] == [
        (FILL, "16.000000", "2.50000000e-01"),
        (SAXPY, "16.000000", "1.500000"),
        (SAXPY, "3.000000", ""),
    ]
    assert csv_column(files["copies_wide.csv"], "Bytes") == ["4096"]


def test_instances(files):
    rows = [row for row in csv_rows(files["counter_instances.csv"]) if row["Dispatch_Id"] == "1"]
    assert [
        (row["Counter_Name"], row["DIMENSION_INSTANCE"], float(row["Counter_Value"])) for row in rows
    ] == [
        ("SQ_WAVES", "0", 10),
        ("SQ_WAVES", "1", 6),
        ("Ratio", "0", 0.25),
    ]


def test_legacy(files, write):
    header, _, second, uncounted, _ = lines(files["results.csv"])
    assert header == (
        "Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,"
        "wave_size,sig,obj,SQ_WAVES,Ratio,DispatchNs,BeginNs,EndNs,CompleteNs,DurationNs"
    )
    assert (
        second == f'1,"{SAXPY}",1,2,,100,100,1024,256,512,0,4,4,16,64,,0x2000,16,1.5000000000,,2000,2100,,100'
    )
    assert ",0x2000,,,,3000," in uncounted
    untraced = write(full_profile(kernel_trace=False), "-f csv-legacy")
    assert csv_column(untraced["results.csv"], "Index") == ["0", "1", "3"]


def test_several_processes_are_told_apart(write):
    (first,) = full_profile().processes
    files = write(
        make_profile(first, make_process([dispatch(1)], {"SQ_WAVES": [[1]], "Ratio": [[1]]}, pid=7)), "-f csv"
    )
    assert csv_column(files["kernel_trace.csv"], "Process_Id") == ["100"] * 4 + ["7"]
    assert csv_column(files["memory_copy_trace.csv"], "Process_Id") == ["100"]
    assert lines(files["hip_api_trace.csv"])[0].count("Process_Id") == 1
