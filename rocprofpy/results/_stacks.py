"""Launch stacks: their frames, the column that holds them, and which frames are the user's own."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from posixpath import basename

import msgspec

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._names import base_name
from rocprofpy.results._profile import Profile

# What only passes a launch on: the GPU's runtimes, the languages' and ours.
_RUNTIME_BINARY = re.compile(
    r"(lib(amdhip64|hsa-runtime64|rocprof\w*|roctracer64|c|pthread|stdc\+\+|c\+\+|gcc_s|ffi|[gi]?omp\w*)"
    r"|ld|_ctypes|_cffi_backend)[.-].*|(lib)?python3.*"
)
_RUNTIME_FUNCTION = re.compile(r"__device_stub__|^__libc_|^_start$")
_HIP_CALL = re.compile(r"hip[A-Z]\w+")
_LIBRARY_PATH = re.compile(
    r"^(/usr)?/(lib|lib64|include)/|^/opt/rocm|/(site|dist)-packages/|/lib(64)?/python3[.\dt]*/|^<frozen "
    r"|/include/(hip|c\+\+|thrust|rocprim|hipcub)/|/rocprofpy/api/"
    r"|/(__triton_launcher|hip_utils)\.cpython[^/]*$"
    r"|/lib((roc|hip)(blas|blaslt|fft|rand|solver|sparse)|rccl|MIOpen|torch\w*|c10\w*|kokkos\w+)\.so[^/]*$"
)
_LIBRARY_NAMESPACE = re.compile(r"(std|thrust|rocprim|hipcub|Kokkos|RAJA)::")
_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\([^<>()]*\)( const)?")


class Frame(msgspec.Struct, frozen=True, omit_defaults=True):
    """A call on the way to a launch. Only a native frame has an address, which its binary numbers."""

    function: str | None = None
    file: str | None = None
    line: int | None = None
    binary: str | None = None
    address: int | None = None

    @property
    def name(self) -> str:
        """The function, or else the place in the binary."""
        if self.function or not self.address:
            return self.function or "?"
        return f"{basename(self.binary)}+{self.address:#x}" if self.binary else f"{self.address:#x}"

    @property
    def text(self) -> str:
        """Such as `step(int) (/src/solver.hip:42)`."""
        if self.file:
            return f"{self.name} ({self.file}:{self.line})" if self.line else f"{self.name} ({self.file})"
        return f"{self.name} ({basename(self.binary)})" if self.function and self.binary else self.name


def require_stacks(profile: Profile) -> None:
    if profile.dispatch_count and not any(
        own.dispatches["launch_stack"].count() for own in profile.batches()
    ):
        raise RocprofpyError(
            "These results have no launch stacks. Record them with `rocprofpy run --launch-stacks`, or in "
            "Python with launch_stacks=True."
        )


def stack_text(frames: Sequence[Frame]) -> str:
    """A value of the column launch_stack."""
    return msgspec.json.encode(frames).decode()


def frames_in(stack: str | None) -> list[Frame]:
    """The frames in a value of the column launch_stack, outermost first."""
    return msgspec.json.decode(stack, type=list[Frame]) if stack else []


def program_frames(stack: str | None) -> list[Frame]:
    """The frames of the program and its libraries, and the HIP call that they made."""
    frames = _without_entry(frames_in(stack))
    frames = [own for own in frames if not _is_runtime(own) or _HIP_CALL.fullmatch(own.function or "")]
    # Where HIP is traced, our wrapper has the name of the call inside it.
    with_inner = zip_longest(frames, frames[1:], fillvalue=Frame())
    return [own for own, inner in with_inner if not (own.function == inner.function and _is_runtime(own))]


@lru_cache(maxsize=1 << 16)
def own_stack(stack: str) -> str | None:
    """The stack with only the user's frames. If there are none, it keeps the libraries'."""
    frames = [frame for frame in _without_entry(frames_in(stack)) if not _is_runtime(frame)]
    frames = [frame for frame in frames if not _is_library(frame)] or frames
    # One line can hold several calls, and a library is loaded in many places.
    named = [
        Frame(own.function, own.file, own.line, None if own.file else own.binary) if own.function else own
        for own in frames
    ]
    return stack_text(named) if named else None


@lru_cache(maxsize=1 << 16)
def stack_lines(stack: str) -> str | None:
    """A line for each of the program's frames, innermost first."""
    return "\n".join(frame.text for frame in reversed(program_frames(stack))) or None


def launch_site(frames: Sequence[Frame]) -> str:
    """A stack in few words, innermost first: `step (solver.hip:42) < solve:17 < main:80`."""
    labels, last_file = [], None
    for frame in reversed(frames):
        name = base_name(frame.function) if frame.function and frame.function[0] != "<" else frame.name
        if frame.line and frame.file:
            is_new = frame.file != last_file
            name += f" ({basename(frame.file)}:{frame.line})" if is_new else f":{frame.line}"
        labels.append(name)
        last_file = frame.file
    return " < ".join(labels)


def _without_entry(frames: list[Frame]) -> list[Frame]:
    """Leaves out the program's `_start`, which has no name if the program is stripped."""
    is_entry = len(frames) > 1 and basename(frames[1].binary or "").startswith(("libc.", "libc-"))
    return frames[is_entry:]


def _is_runtime(frame: Frame) -> bool:
    return bool(
        _RUNTIME_BINARY.fullmatch(basename(frame.binary or ""))
        or _RUNTIME_FUNCTION.search(frame.function or "")
    )


@lru_cache(maxsize=1 << 16)
def _is_library(frame: Frame) -> bool:
    if any(_LIBRARY_PATH.search(path) for path in (frame.file, frame.binary) if path):
        return True
    name, removed = frame.function or "", 1
    while removed:
        name, removed = _INNERMOST_BRACKETS.subn("", name)
    return bool(_LIBRARY_NAMESPACE.match(name.rpartition(" ")[2]))
