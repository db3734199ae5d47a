"""Whose a source file is. Only its path decides, so that every machine gives the same answer."""

import os
import re
from collections.abc import Iterable
from enum import IntEnum

from rocprofpy.binaries._names import as_text


class Owner(IntEnum):
    """Inlined code is charged to the innermost call of the first of these that has one."""

    USER = 0
    LIBRARY = 1
    LANGUAGE = 2


_HIPS_OWN = re.compile(r"(.*/|)include/hip/(amd|hcc)_detail/")
_LANGUAGE = re.compile(
    r"(^|/)(include/hip/(amd|hcc)_detail/|lib(64)?/clang/[\d.]+/include/|include/([\w-]+/)?c\+\+/"
    r"|triton/language/|device-libs/(ockl|ocml|irif|opencl)/|DeviceRTL/|openmp/device/"
    r"|(hiprtc_runtime|hipRTC_header|__clang_hip_\w+|clang19_with_hip5)\.h$)"
)
_LIBRARY = re.compile(
    r"^/usr/(local/)?(include|lib|lib64)/|^/opt/rocm[^/]*/(?!share/)|/(site|dist)-packages/"
    r"|/include/(rocprim|hipcub|thrust|rocwmma|rocrand|hiprand|ck|ck_tile|RAJA|ATen|c10)/|/Kokkos_\w+\.hpp$"
)
_TEMPORARY_FOLDER = re.compile(r"^.*/comgr-[\w-]+/(input|include)/")


def shown_path(path: bytes) -> str:
    """A file's name in results. hiprtc's files lose their folder, which is another in each run."""
    return _TEMPORARY_FOLDER.sub("", os.path.normpath(as_text(path)))


def owners_of(paths: Iterable[str]) -> dict[str, Owner]:
    """For the files of one unit. The folder that HIP's own headers came from has only HIP's."""
    paths = list(paths)
    hip = tuple(f"{found[1]}include/hip/hip_" for path in paths if (found := _HIPS_OWN.match(path)))

    def owner(path: str) -> Owner:
        if _LANGUAGE.search(path) or path.startswith(hip):
            return Owner.LANGUAGE
        return Owner.LIBRARY if _LIBRARY.search(path) else Owner.USER

    return {path: owner(path) for path in paths}
