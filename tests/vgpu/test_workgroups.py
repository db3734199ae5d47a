"""Waves that run as teams, and workgroups that run on several threads."""

import pytest
from support.random_kernels import build_random_kernels
from support.rocm import virtual_runtime
from support.virtual import FAULT_STATUS, VirtualGpu

EVERY_MODEL = (
    "SQ_INSTS_VALU SQ_INSTS SQ_LDS_BANK_CONFLICT TCP_TOTAL_CACHE_ACCESSES TCP_TCC_READ_REQ TCC_HIT TCC_MISS"
)


def threads(count):
    return {"ROCPROFPY_VGPU_THREADS": str(count)}


@pytest.mark.parametrize("arch", ["gfx90a", "gfx1100"])
def test_indices_addresses_and_branches_that_waves_share(arch, tmp_path):
    gpu = VirtualGpu(virtual_runtime(arch), tmp_path)
    cases = "indices", "spacings", "repeated_rows", "narrow_values", "waves_part_and_meet"
    ended = gpu.emulate(gpu.build("workgroups"), *cases)
    assert ended.stdout == "".join(f"{case} passed\n" for case in cases)


@pytest.mark.parametrize(
    ("arch", "seed"),
    [("gfx90a", 0), ("gfx942", 1), ("gfx1100", 2), pytest.param("gfx1201", 3, marks=pytest.mark.rocm7)],
)
def test_random_kernels_agree_with_the_host(arch, seed, tmp_path):
    gpu = VirtualGpu(virtual_runtime(arch), tmp_path)
    assert gpu.emulate(build_random_kernels(gpu, seed)).stdout == "random_kernels passed\n"


def test_every_instance_counts_the_same_on_any_number_of_threads(mi210):
    program = mi210.build("workgroups")
    seen = []
    for count in (1, 3):
        options = f"--single-pass -f csv-instances --pmc {EVERY_MODEL}"
        result = mi210.profiler.run(options, program, "threads", env=threads(count))
        helpers, results, _ = result.stdout.splitlines()
        assert helpers == f"{count - 1} helpers"
        rows = result.kernels("counter_instances")
        seen.append((results, [{name: row[name] for name in row if "Process" not in name} for row in rows]))
    assert seen[0] == seen[1]
    assert {row["Counter_Name"] for row in rows if float(row["Counter_Value"])} == set(EVERY_MODEL.split())


@pytest.mark.parametrize("count", [1, 3])
def test_workgroups_that_wait_with_no_sign_of_it_finish(mi210, count):
    ended = mi210.emulate(mi210.build("workgroups"), "hidden_wait", env=threads(count))
    assert ended.stdout == "hidden_wait passed\n"


def test_another_gpu_never_sees_the_end_of_a_line_before_its_start(mi210):
    ended = mi210.emulate(mi210.build("workgroups"), "whole_lines", gpus=["gfx90a", "gfx90a"])
    assert ended.stdout == "whole_lines passed\n"


def test_a_number_of_threads_that_is_none(mi210):
    ended = mi210.emulate(mi210.build("workgroups"), "threads", env=threads("all"), status=FAULT_STATUS)
    assert 'ROCPROFPY_VGPU_THREADS is "all": give a number from 1 to 64' in ended.stderr
