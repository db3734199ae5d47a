"""AMD's libraries, and llama.cpp. Each program verifies its own results."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.rocm import cached_build

pytestmark = pytest.mark.libraries
PROGRAMS = Path(__file__).with_name("programs")


def build(name, *libraries):
    compiler = ["c++", "-O2", "-D__HIP_PLATFORM_AMD__", "-Wno-deprecated-declarations"]
    return cached_build(compiler, PROGRAMS / f"{name}.cpp", "", after=[*libraries, "-lamdhip64"])


def double_the_virtual_gpu(profiler):
    if arch := profiler.device.partition(":")[2]:
        profiler.device += f",{arch}"


@pytest.mark.usefixtures("_each_gpu")
@pytest.mark.parametrize(
    ("name", "libraries", "sizes"),
    [
        ("rocblas", ["-lrocblas"], [16, 33, 100, 256]),
        ("rocsolver", ["-lrocsolver", "-lrocblas"], [32, 66, 300]),
        ("rocsparse", ["-lrocsparse"], [100, 3000]),
    ],
    ids=["product", "cholesky", "sparse"],
)
def test_linear_algebra(count, name, libraries, sizes):
    result = count(build(name, *libraries), *sizes)
    assert result.stdout == "".join(f"{size}: correct\n" for size in sizes)


@pytest.mark.usefixtures("_each_gpu")
def test_an_rccl_sum_over_two_gpus(count, profiler):
    double_the_virtual_gpu(profiler)
    # RCCL refuses to start on gfx942 without the second.
    settings = {"NCCL_SOCKET_IFNAME": "lo", "HSA_NO_SCRATCH_RECLAIM": "1"}
    result = count(build("rccl", "-lrccl"), 1000, env=settings)
    assert result.stdout.endswith("1000: correct\n")
    sums = [row for row in result.kernels("counter_collection") if "nccl" in row["Kernel_Name"]]
    assert len({row["Agent_Id"] for row in sums}) >= 2


def test_rccls_calls_have_their_bytes_and_their_kernels(profiler):
    profiler.device += "" if profiler.device == "hardware" else ":gfx90a,gfx90a"
    result = profiler.run(
        "--rccl-trace --kernel-trace", build("rccl", "-lrccl"), 1000, env={"NCCL_SOCKET_IFNAME": "lo"}
    )
    calls = result.profile().events("rccl_api")
    sums = calls.filter(name="ncclAllReduce")["result", "bytes"].rows()
    assert sums == [(0, 4000)] * max(len(sums), 2)
    [launcher] = calls.filter(name="ncclGroupEnd")["correlation_id"]
    launchers = [int(row["Correlation_Id"]) for row in result.kernels() if "nccl" in row["Kernel_Name"]]
    assert launchers == [launcher] * len(sums)


@pytest.mark.virtual_only
@pytest.mark.usefixtures("_each_gpu")
def test_amdsmi_finds_each_gpu(profiler):
    double_the_virtual_gpu(profiler)
    ended = profiler.command("emulate", "--device", profiler.device, "--", build("amdsmi", "-lamd_smi"))
    assert (ended.status, ended.stdout) == (0, "2 GPUs\n")


@pytest.mark.parametrize(
    "_each_gpu", ["gfx90a", pytest.param("gfx1100", marks=pytest.mark.virtual_only)], indirect=True
)
@pytest.mark.usefixtures("_each_gpu")
def test_llama_writes_on_the_gpu_what_it_writes_on_the_cpu(count, tmp_path):
    """Debian's build has no kernels for the other GPUs."""
    model = tmp_path / "tiny.gguf"
    subprocess.run([sys.executable, PROGRAMS / "tiny_llama.py", model], check=True)
    command = ["llama-completion", "-m", model, "-p", "a_long_enough_prompt_for_matrices", "-n", "24"]
    command += ["--temp", "0", "-t", "1", "-c", "256", "--no-display-prompt"]
    on_the_cpu = subprocess.run(
        [*command, "--device", "none"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    ).stdout
    result = count(*command, "-ngl", "99")
    assert len(on_the_cpu.strip()) == 24
    assert result.stdout == on_the_cpu
    assert len(result.counter()) > 1000
