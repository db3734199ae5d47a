"""Whose kernel a name stands for, which says who can change it."""

import re

from rocprofpy.analysis._report import Origin

# HIP's own copies and fills, and RCCL, whose kernels wait for other GPUs on few compute units by design.
_RUNTIME = re.compile(r"(void )?(__amd_rocclr_|(nccl|rccl)(Dev)?Kernel|mscclKernel)")
_LIBRARY = re.compile(
    r"(void )?(\(anonymous namespace\)::)?("
    r"(Custom_)?Cijk_|(roc|hip)(blas|blaslt|solver|sparse|fft|rand|prim|cub|wmma)(_|::)"
    r"|(thrust|at|c10|ck|ck_tile|aiter|Tensile|fbgemm_gpu|Eigen)::"
    r"|(MIOpen|miopen|naive_conv_|igemm_|batched_transpose_|SubTensorOp|Op\dd\w*Tensor|fft_rtc_|transpose_rtc_)"
    r"|cupy_)"
)


def origin_of(kernel_name: str) -> Origin:
    return "runtime" if _RUNTIME.match(kernel_name) else "library" if _LIBRARY.match(kernel_name) else "user"


def is_set_up(kernel_name: str) -> bool:
    """Whether HIP runs it once for a process, so that only the first of its sessions has it."""
    return kernel_name == "__amd_rocclr_initHeap"
