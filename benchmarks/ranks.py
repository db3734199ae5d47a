"""Time and memory of `report` on a job's ranks, beside those on a tenth as many.

Run it as `python benchmarks/ranks.py [--ranks N] [--kernels N]`. It needs clang and HIP, and no GPU. One rank
really runs, on the virtual GPU. The others are copies of its capture, each under a rank of its own.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reports import ROCPROFPY, measure

ROOT = Path(__file__).resolve().parents[1]
LAUNCHES = 3
KERNEL = """
.text
.globl {0}
.p2align 8
.type {0},@function
{0}: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {0}
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr 8
.amdhsa_accum_offset 4
.end_amdhsa_kernel
"""
METADATA = (
    "- {{.name: {0}, .symbol: {0}.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8, "
    ".group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 8, "
    ".vgpr_count: 4, .max_flat_workgroup_size: 256}}\n"
)


def symbols(count: int) -> list[str]:
    return [f"_ZN9framework6native29vectorized_elementwise_kernelILi{n}EfEEvPT0_" for n in range(count)]


def assemble(count: int, folder: Path) -> Path:
    """A code object of so many empty kernels, which a compiler would take minutes over."""
    source = [KERNEL.format(name) for name in symbols(count)]
    source += [".amdgpu_metadata\n---\namdhsa.version: [1, 1]\namdhsa.kernels:\n"]
    source += [*(METADATA.format(name) for name in symbols(count)), "...\n.end_amdgpu_metadata\n"]
    (folder / "kernels.s").write_text("".join(source))
    target = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-mcode-object-version=4"]
    subprocess.run(["clang-19", *target, "kernels.s", "-o", "kernels.hsaco"], cwd=folder, check=True)
    return folder / "kernels.hsaco"


def launch(code: Path, count: int) -> None:
    sys.path.insert(0, str(ROOT / "examples" / "python"))
    from tiny_hip import call

    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    call("hipModuleLoad", ctypes.byref(module), bytes(code))
    for name in symbols(count):
        call("hipModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        for _ in range(LAUNCHES):
            call("hipModuleLaunchKernel", kernel, 1, 1, 1, 64, 1, 1, 0, None, None, None)
    call("hipDeviceSynchronize")


def record(count: int, folder: Path) -> Path:
    program = [sys.executable, __file__, "--kernels", str(count), "--launch", assemble(count, folder)]
    run = [*ROCPROFPY, "run", "--device", "virtual", "--pmc", "SQ_WAVES", "-f", "parquet", "-d", folder]
    subprocess.run([*run, "-o", "one", "--", *program], check=True, capture_output=True)
    return folder / "one_capture"


def copy_as_job(capture: Path, size: int, job: Path) -> Path:
    manifest = json.loads((capture / "capture.json").read_text())
    for rank in range(size):
        copy = shutil.copytree(capture, job / f"rank{rank}_capture", copy_function=os.link)
        (copy / "capture.json").unlink()
        (copy / "capture.json").write_text(json.dumps(manifest | {"rank": rank, "job_size": size}))
    return job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=512)
    parser.add_argument("--kernels", type=int, default=10_000, help=f"each is launched {LAUNCHES} times")
    parser.add_argument("--launch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launch:
        launch(options.launch, options.kernels)
        return
    with tempfile.TemporaryDirectory() as folder:
        capture = record(options.kernels, Path(folder))
        sizes = max(options.ranks // 10, 1), options.ranks
        jobs = [copy_as_job(capture, size, Path(folder, f"job{at}")) for at, size in enumerate(sizes)]
        print(f"{'':24} ranks  wall s   CPU s  CPU/tenth  peak MB")
        for words in ["report"], ["report", "--group-by", "rank"]:
            costs = [measure([*ROCPROFPY, words[0], job, *words[1:]]) for job in jobs]
            for size, cost in zip(sizes, costs, strict=True):
                figures = (
                    f"{cost.wall:7.1f} {cost.cpu:7.1f} {cost.cpu / costs[0].cpu:10.1f} {cost.peak_mb:8.0f}"
                )
                print(f"{' '.join(words):24} {size:5} {figures}", flush=True)


if __name__ == "__main__":
    main()
