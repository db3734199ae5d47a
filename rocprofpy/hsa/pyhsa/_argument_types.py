"""The types in the lists of signatures. Any other type that is not a pointer is an enum."""

import ctypes
from collections.abc import Mapping
from ctypes import Structure, c_int32, c_uint8, c_uint32, c_uint64, c_void_p
from typing import Any


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class dim3(Structure):
    _fields_ = _fields(c_uint32, "x y z")


class hipChannelFormatDesc(Structure):
    _fields_ = _fields(c_int32, "x y z w f")


class hipExtent(Structure):
    _fields_ = _fields(c_uint64, "width height depth")


class hipPos(Structure):
    _fields_ = _fields(c_uint64, "x y z")


class hipPitchedPtr(Structure):
    _fields_ = (("ptr", c_void_p), *_fields(c_uint64, "pitch xsize ysize"))


class hipMemLocation(Structure):
    _fields_ = _fields(c_int32, "type id")


def _side_in_2d(side: str) -> list[tuple[str, Any]]:
    return [
        *_fields(c_uint64, f"{side}XInBytes {side}Y"),
        (f"{side}MemoryType", c_int32),
        *_fields(c_void_p, f"{side}Host {side}Device {side}Array"),
        (f"{side}Pitch", c_uint64),
    ]


class hip_Memcpy2D(Structure):
    _fields_ = (*_side_in_2d("src"), *_side_in_2d("dst"), *_fields(c_uint64, "WidthInBytes Height"))


def _side_in_3d(side: str) -> list[tuple[str, Any]]:
    return [(f"{side}Array", c_void_p), (f"{side}Pos", hipPos), (f"{side}Ptr", hipPitchedPtr)]


class hipMemcpy3DParms(Structure):
    _fields_ = (*_side_in_3d("src"), *_side_in_3d("dst"), ("extent", hipExtent), ("kind", c_int32))


_STRUCTURES = (dim3, hipChannelFormatDesc, hipExtent, hipPitchedPtr, hipMemLocation)
_TYPES: Mapping[str, Any] = {
    "bool": c_uint8,
    "unsigned char": c_uint8,
    "unsigned short": ctypes.c_uint16,
    "unsigned int": c_uint32,
    "long": ctypes.c_int64,
    "unsigned long": c_uint64,
    "unsigned long long": c_uint64,
    "float": ctypes.c_float,
    "hipHostFn_t": c_void_p,
    "hipStreamCallback_t": c_void_p,
    **{structure.__name__: structure for structure in (*_STRUCTURES, hip_Memcpy2D, hipMemcpy3DParms)},
    # Whoever has one of these can reach the program's memory or its job, so their bytes are not recorded.
    "hipIpcEventHandle_st": c_uint8 * 64,
    "hipIpcMemHandle_st": c_uint8 * 64,
    "ncclUniqueId": c_uint8 * 128,
}


def ctype_of(type_name: str) -> Any:
    return c_void_p if type_name.endswith("*") else _TYPES.get(type_name, c_int32)


def _numbered(names: str, first: int = 0, prefix: str = "") -> dict[int, str]:
    return {number: prefix + name for number, name in enumerate(names.split(), first)}


_RCCL_ELEMENTS = {
    **{"Int8": 1, "Uint8": 1, "Int32": 4, "Uint32": 4, "Int64": 8, "Uint64": 8},
    **{"Float16": 2, "Float32": 4, "Float64": 8, "Bfloat16": 2, "Float8e4m3": 1, "Float8e5m2": 1},
}
# For the enums that name a type of element: its bytes, by value.
ELEMENT_BYTES = {"ncclDataType_t": tuple(_RCCL_ELEMENTS.values())}
# The values of other enums are shown as numbers.
ENUM_NAMES: Mapping[str, Mapping[int, str]] = {
    "hipMemcpyKind": _numbered("HostToHost HostToDevice DeviceToHost DeviceToDevice Default")
    | {1024: "DeviceToDeviceNoCU"},
    "ncclDataType_t": _numbered(" ".join(_RCCL_ELEMENTS), prefix="nccl"),
    "ncclRedOp_t": _numbered("Sum Prod Max Min Avg", prefix="nccl"),
    "ompt_mutex_t": _numbered("lock test_lock nest_lock test_nest_lock critical atomic ordered", 1),
    "ompt_sync_region_t": _numbered(
        """barrier barrier_implicit barrier_explicit barrier_implementation taskwait taskgroup reduction
        barrier_implicit_workshare barrier_implicit_parallel barrier_teams""",
        1,
    ),
    "ompt_target_data_op_t": _numbered("alloc to_device from_device delete associate disassociate", 1)
    | _numbered("alloc_async to_device_async from_device_async delete_async", 17),
    "ompt_target_t": _numbered("target enter_data exit_data update", 1)
    | _numbered("target_nowait enter_data_nowait exit_data_nowait update_nowait", 9),
    "ompt_task_status_t": _numbered(
        "complete yield cancel detach early_fulfill late_fulfill switch taskwait_complete", 1
    ),
    "ompt_thread_t": _numbered("initial worker other unknown", 1),
    "ompt_work_t": _numbered(
        "loop sections single_executor single_other workshare distribute taskloop scope", 1
    )
    | _numbered("loop_static loop_dynamic loop_guided loop_other", 10),
}
