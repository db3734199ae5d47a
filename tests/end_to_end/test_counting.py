"""Counters, names, resources and times of real dispatches."""

import itertools
import math

import pytest
from support.perfetto import query
from support.profiler import overlapping

GRIDS = [
    ((1, 1, 1), (1, 1, 1)),
    ((4096, 1, 1), (256, 1, 1)),
    ((1000, 1, 1), (256, 1, 1)),
    ((65, 1, 1), (1024, 1, 1)),
    ((64, 48, 1), (16, 16, 1)),
    ((100, 37, 1), (16, 9, 1)),
    ((8, 8, 8), (4, 4, 4)),
    ((21, 13, 11), (8, 5, 4)),
]


def waves(grid, workgroup, width):
    """The workgroups at a grid's far edges hold only the work-items that are left."""
    extents = [
        [min(step, size - at) for at in range(0, size, step)]
        for size, step in zip(grid, workgroup, strict=True)
    ]
    return sum(math.ceil(math.prod(shape) / width) for shape in itertools.product(*extents))


def test_waves_are_exact_for_any_grid(profiler, hsa, runtime):
    numbers = [number for grid, workgroup in GRIDS for number in (*grid, *workgroup)]
    result = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "grids", *numbers))
    assert result.counter() == [waves(*shape, runtime.wave_size) for shape in GRIDS]
    rows = result.rows("counter_collection")
    assert [int(row["Grid_Size"]) for row in rows] == [math.prod(grid) for grid, _ in GRIDS]
    assert [int(row["Dispatch_Id"]) for row in rows] == list(range(1, len(GRIDS) + 1))


def test_a_hip_program_in_the_default_formats(profiler, hip, runtime):
    ended = profiler.command(
        "run", "--device", profiler.device, "--pmc", "SQ_WAVES", "--kernel-trace", "-o", "out", *hip("grids")
    )
    assert (ended.status, ended.stdout) == (0, "")
    shapes = [(10, 256), (7, 100), (15, 144), (24, 125)]
    expected = [blocks * math.ceil(items / runtime.wave_size) for blocks, items in shapes]
    assert ended.counter() == expected
    assert {row["Kernel_Name"] for row in ended.kernels()} == {"count_items(unsigned int*)"}
    assert ended.run_info()["Device"] == profiler.device
    for shown in "count_items", "SQ_WAVES", "out_results.pftrace", "out_capture":
        assert shown in ended.stderr

    launched = len(ended.rows("kernel_trace"))
    [process] = ended.json()
    assert len(process["buffer_records"]["kernel_dispatch"]) == launched
    counted = process["callback_records"]["counter_collection"]
    totals = [sum(record["value"] for record in dispatch["records"]) for dispatch in counted]
    assert [total for total in totals if total in expected] == expected
    slices, errors = query(
        (profiler.folder / "out_results.pftrace").read_bytes(),
        "select name from slice where category = 'kernel_dispatch'",
        "select name from stats where severity in ('error', 'data_loss') and value > 0",
    )
    assert (len(slices), errors) == (launched, [])


def test_kernels_are_traced_when_nothing_is_named(profiler, hsa):
    result = profiler.run("", *hsa("dispatches", "sequence", "empty:1", "busy:2"))
    assert [row["Kernel_Name"] for row in result.kernels()] == ["empty", "busy"]
    assert all(0 < start <= end for start, end in result.intervals())
    assert not (result.folder / "out_counter_collection.csv").exists()


def test_resources(profiler, hip, runtime):
    lds, scratch, registers = profiler.run("", *hip("resources")).kernels()
    assert lds["Kernel_Name"] == "void shapes::through_lds<float, 100>(unsigned int*)"
    assert (lds["LDS_Block_Size"], lds["Scratch_Size"]) == ("1536", "0")  # 400 static and 700 dynamic
    assert 400 <= int(scratch["Scratch_Size"]) <= 512
    if runtime.arch in ("gfx90a", "gfx942"):
        counts = [int(registers[name]) for name in ("VGPR_Count", "Accum_VGPR_Count", "SGPR_Count")]
        assert counts == [152, 24, 48]


def test_four_queues_overlap_when_traced(profiler, hsa):
    result = profiler.run("", *hsa("dispatches", "four_queues", 4, 100_000_000))
    assert result.stdout == "met\n"
    assert overlapping(result.intervals()) == 3
    assert len({row["Queue_Id"] for row in result.kernels()}) == 4


def test_four_queues_never_overlap_when_counted(profiler, hsa):
    result = profiler.run("--pmc SQ_WAVES --kernel-trace", *hsa("dispatches", "four_queues", 2, 20_000))
    assert result.stdout == "alone\n"
    assert overlapping(result.intervals()) == 0
    assert result.counter() == [1, 2, 3, 4]


@pytest.mark.parametrize("options", ["", "--pmc SQ_WAVES --kernel-trace"])
def test_the_program_reads_its_kernels_times_from_its_own_signal(profiler, hsa, options):
    result = profiler.run(options, *hsa("dispatches", "own_timing"))
    kernel, barrier = (tuple(map(int, line.split())) for line in result.stdout.splitlines())
    first, second = result.intervals()
    assert kernel == first
    assert first[1] <= barrier[0] <= barrier[1] <= second[0] < second[1]


@pytest.mark.parametrize("options", ["", "--pmc SQ_WAVES --kernel-trace"])
def test_hip_events_still_time_a_kernel(profiler, hip, options):
    result = profiler.run(options, *hip("events"))
    (start, end), (next_start, _) = result.intervals()
    assert float(result.stdout) * 1e6 >= (end - start) * 0.99
    assert next_start >= end


@pytest.mark.virtual_only
def test_gpus_are_told_apart_when_the_program_sees_them_in_another_order(profiler, hsa):
    profiler.device = "virtual:gfx90a,gfx90a,gfx90a"
    visible = {"ROCR_VISIBLE_DEVICES": "2,0"}
    result = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "every_gpu"), env=visible)
    assert [row["Agent_Id"] for row in result.rows("counter_collection")] == ["Agent 3", "Agent 1"]
    assert result.counter() == [1, 2]
