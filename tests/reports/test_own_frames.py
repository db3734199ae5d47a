"""Which frames of a launch stack are the user's own."""

import pytest

from rocprofpy.results._stacks import Frame, frames_in, own_stack, stack_text

MINE = Frame("train", "/home/me/train.py", 7)
HIP = Frame("hipLaunchKernel", binary="/opt/conda/lib/libamdhip64.so.7", address=1)
LIBRARIES = [
    Frame("forward", "/venv/lib/python3.12/site-packages/torch/nn/modules/linear.py", 125),
    Frame("run", "/usr/lib/python3.11/threading.py", 975),
    Frame(
        "launchKernel", binary="/home/me/.triton/cache/A/hip_utils.cpython-314-x86_64-linux-gnu.so", address=1
    ),
    Frame("rocblas_sgemm", binary="/sw/rocm/lib/librocblas.so.5.2", address=1),
    Frame("std::pair<int, int> thrust::sort<Mine>(Mine*) const", binary="/home/me/app", address=1),
]


def own(*frames):
    return [frame.function for frame in frames_in(own_stack(stack_text(frames)))]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_counts_only_where_no_frame_is_the_users(library):
    assert own(MINE, library, HIP) == ["train"]
    assert own(library, HIP) == [library.function]


def test_names_that_resemble_a_librarys_are_the_users():
    frames = [
        Frame("std::vector<int> solve<float>(std::string)", binary="/home/me/app", address=1),
        Frame("fly", binary="/home/me/lib/librocket.so", address=1),
        Frame("cast", binary="/home/me/lib/libcfd.so", address=1),
    ]
    assert own(*frames, HIP) == [frame.function for frame in frames]
    assert own(HIP) == []
