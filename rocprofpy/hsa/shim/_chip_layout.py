"""What the graphics driver knows of one Radeon and the topology does not say."""

import ctypes
import fcntl
import struct
from collections.abc import Callable
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._topology import Node

_DRM_IOCTL_AMDGPU_INFO = 0x40206445
_AMDGPU_INFO_DEV_INFO = 0x16
_REQUEST = struct.Struct("<QII16x")  # drm_amdgpu_info: where the answer goes, its size, the question
_CU_BITMAP = struct.Struct("<56x16I")  # drm_amdgpu_info_device, up to the end of cu_bitmap[4][4]
_USER_QUEUE_MODE = Path("/sys/module/amdgpu/parameters/user_queue")

WgpPlace = tuple[int, int, int]  # shader engine, shader array, workgroup processor


def present_wgps(gpu: Node, device_info: Callable[[], bytes]) -> list[WgpPlace]:
    """The workgroup processors that are not fused off, which differ between two cards of one model."""
    engines, arrays = gpu.engines_per_xcc, gpu.arrays_per_engine
    cus_per_array = gpu.properties["cu_per_simd_array"]
    if gpu.compute_units == engines * arrays * cus_per_array:
        bitmap = [(1 << cus_per_array) - 1] * 16
    else:
        bitmap = list(_CU_BITMAP.unpack(device_info()))
    places = [
        (engine, array, wgp)
        for engine in range(engines)
        for array in range(arrays)
        for wgp in range(16)
        # The bitmap has rows for four engines. Further ones take the spare columns.
        if bitmap[engine % 4 * 4 + engine // 4 * 2 + array] >> 2 * wgp & 3
    ]
    if 2 * len(places) != gpu.compute_units:
        raise RocprofpyError(
            f"The driver places {2 * len(places)} of this GPU's {gpu.compute_units} compute units, "
            "so their counters cannot be read. Upgrade the amdgpu driver."
        )
    return places


def compute_vmids() -> int:
    """The address spaces that the driver gives to compute processes, as a mask. Graphics gets the others."""
    # With user queues alone (mode 2), the driver keeps only the first for itself and shares out the rest.
    shares_all = _USER_QUEUE_MODE.exists() and _USER_QUEUE_MODE.read_text().strip() == "2"
    return 0xFFFF if shares_all else 0xFF00


def read_device_info(render_minor: int) -> bytes:
    path = Path(f"/dev/dri/renderD{render_minor}")
    answer = ctypes.create_string_buffer(_CU_BITMAP.size)
    request = _REQUEST.pack(ctypes.addressof(answer), len(answer), _AMDGPU_INFO_DEV_INFO)
    try:
        with path.open("rb", buffering=0) as render_node:
            fcntl.ioctl(render_node, _DRM_IOCTL_AMDGPU_INFO, request)
    except OSError as error:
        raise RocprofpyError(
            f"{path} does not say which of this GPU's compute units are fused off ({error.strerror}), "
            "so their counters cannot be read. Check your access to it."
        ) from None
    return answer.raw
