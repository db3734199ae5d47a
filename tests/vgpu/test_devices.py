import os

import pytest
from support.rocm import EXAMPLES, Runtime, conda_runtime, include_folder
from support.virtual import FAULT_STATUS, PROGRAMS, VirtualGpu, counts

from rocprofpy import RocprofpyError
from rocprofpy.vgpu._launch import virtual_machine

PROPERTIES = {
    "gfx90a": "Virtual AMD Instinct MI210, gfx90a:sramecc+:xnack-, 104 CUs",
    "gfx942": "Virtual AMD Instinct MI300X, gfx942:sramecc+:xnack-, 304 CUs",
}


def test_hips_features_on_two_gpus(gpu_on_each_rocm):
    gpu = gpu_on_each_rocm
    lines = gpu.emulate(gpu.build("runtime"), gpus=[gpu.arch] * 2).stdout.splitlines()
    assert [line for line in lines if not line.endswith("passed")] == [PROPERTIES[gpu.arch]] * 2


def test_every_way_to_look_for_the_drivers_files(mi210):
    program = mi210.runtime.hsa_program(PROGRAMS / "find_gpu.c")
    assert mi210.emulate(program, gpus=["gfx90a"] * 2).stdout == ""


def test_each_gpu_has_counters_of_its_own(gpu):
    gpu.profiler.device = f"virtual:{gpu.arch},{gpu.arch},{gpu.arch}"
    result = gpu.profile("--pmc SQ_WAVES FETCH_SIZE", gpu.build("counters"), "each_gpu")
    assert counts(result, "copy(") == [{"SQ_WAVES": 64 << i, "FETCH_SIZE": 32 << i} for i in range(3)]
    assert len({row["Agent_Id"] for row in result.kernels("counter_collection")}) == 3


def test_unlike_gpus_in_one_process(tmp_path):
    gpu = VirtualGpu(conda_runtime("gfx942"), tmp_path)
    gpu.profiler.device = "virtual:gfx90a,gfx942"
    program = gpu.build("counters", flags=["--offload-arch=gfx90a"])
    result = gpu.profiler.run("--pmc SQ_WAVES TCP_TCC_READ_REQ_sum", program, "each_gpu")
    # Twice the data, in lines that are twice as long.
    assert counts(result, "copy(") == [
        {"SQ_WAVES": waves, "TCP_TCC_READ_REQ_sum": 512} for waves in (64, 128)
    ]


def test_a_program_for_the_other_gpu_is_told_both_ways_out(gpu):
    other = "gfx942" if gpu.arch == "gfx90a" else "gfx90a"
    program = conda_runtime(gpu.arch).hip_program(EXAMPLES / "graph.hip")
    assert gpu.emulate(program, gpus=[other], status=FAULT_STATUS).stderr == (
        f"rocprofpy virtual GPU: the program holds GPU code for {gpu.arch} only, and this GPU is {other}: "
        f"run it with --device virtual:{gpu.arch}, or build it with --offload-arch={other}\n"
    )


def test_a_program_for_a_gpu_that_is_not_simulated_is_told_the_flag(mi210):
    program = Runtime("system", "gfx1030").hip_program(EXAMPLES / "graph.hip")
    message = mi210.emulate(program, status=FAULT_STATUS).stderr
    assert message.endswith("for gfx1030 only, and this GPU is gfx90a: build it with --offload-arch=gfx90a\n")


def test_gfx942_on_a_rocm_that_is_too_old(mi210):
    if "HIP_VERSION_MAJOR 5" not in (include_folder() / "hip" / "hip_version.h").read_text():
        pytest.skip("this machine's ROCm is new enough")
    program = Runtime("system", "gfx942").hip_program(EXAMPLES / "graph.hip")
    assert "gfx942 needs ROCm 6" in mi210.emulate(program, gpus=["gfx942"], status=FAULT_STATUS).stderr


@pytest.mark.parametrize(
    ("architectures", "message"),
    [(["gfx1030"], r"choices are gfx90a \(MI210\), gfx942"), (["gfx90a"] * 33, "1 to 32 GPUs, not 33")],
)
def test_a_machine_that_cannot_be_built_is_refused(architectures, message):
    with pytest.raises(RocprofpyError, match=message), virtual_machine(architectures, os.environ):
        pass
